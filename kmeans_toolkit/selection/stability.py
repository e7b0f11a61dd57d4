"""How well each cluster comes back when the rows are resampled and clustered afresh."""

from collections.abc import Callable

import numpy as np

from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.selection.coordinates import turned
from kmeans_toolkit.selection.sweeping import SEARCH, each_fit, sample_of

Refit = Callable[[Rows, int, np.random.Generator], np.ndarray]  # gives centres
Recluster = Callable[[np.ndarray, np.ndarray, np.random.Generator], np.ndarray]  # gives labels

RESAMPLES = 20
# The lower ends of Hennig's grades for clusterboot. A doubtful cluster shows a pattern, but which
# rows belong to it is highly doubtful. One below that is not to be trusted.
HIGHLY_STABLE, FAIRLY_STABLE, DOUBTFUL = 0.85, 0.75, 0.6


def _k_means(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    return SEARCH.fit(rows, k, rng).centres


def measure_stability(
    rows: Rows, labels: np.ndarray, k: int, seed: int, most_rows: int, refit: Refit = _k_means
) -> np.ndarray:
    """For each cluster, the mean Jaccard overlap with its best match in a bootstrap sample."""
    chosen, rows = sample_of(rows, max(most_rows, 30 * k), np.random.default_rng(seed))
    rows = turned(rows)

    def recluster(drawn: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        resample = rows.subset(drawn, weights)
        return resample.labels(refit(resample, resample.distinct(k), rng))

    work = rows.work(k) if refit is _k_means else np.inf
    return bootstrap(labels[chosen], rows.weights, k, recluster, seed, work)


def bootstrap(
    labels: np.ndarray, weights: np.ndarray, k: int, recluster: Recluster, seed: int, work: float
) -> np.ndarray:
    """Hennig's bootstrap. `recluster` gets the numbers and weights of a resample's rows.

    For `work`, see `each_fit`.
    """

    def overlaps(number: int) -> np.ndarray:
        rng = np.random.default_rng([seed, 1, number])
        drawn, times = np.unique(rng.integers(len(labels), size=len(labels)), return_counts=True)
        again = recluster(drawn, weights[drawn] * times, rng)
        best = jaccard(labels[drawn], again, k, k, weights[drawn]).max(axis=1)
        return np.ma.masked_array(best, np.bincount(labels[drawn], minlength=k) == 0)

    return np.ma.stack(each_fit(overlaps, range(RESAMPLES), work)).mean(axis=0).filled(0)


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The share of rows that lie in their cluster's best match, whichever way round is lower."""
    both = contingency(first, second, first.max() + 1, second.max() + 1)
    return float(min(both.max(axis=0).sum(), both.max(axis=1).sum()) / len(first))


def jaccard(
    first: np.ndarray, second: np.ndarray, down: int, across: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each cluster of `first` and each of `second`: rows in both over rows in either."""
    both = contingency(first, second, down, across, weights)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return both / np.where(either > 0, either, 1)


def contingency(
    first: np.ndarray, second: np.ndarray, down: int, across: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each cluster of `first` and each of `second`: the rows in both."""
    return np.bincount(first * across + second, weights, down * across).reshape(down, across)
