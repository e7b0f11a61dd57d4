"""How well each cluster comes back when the rows are resampled and clustered afresh."""

from collections.abc import Callable

import numpy as np

from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.threads import each
from kmeans_toolkit.selection.sweeping import SEARCH, sample_of

Refit = Callable[[Rows, int, np.random.Generator], np.ndarray]  # gives centres

RESAMPLES = 20
# The lower ends of Hennig's grades for clusterboot. A doubtful cluster shows a pattern, but which
# rows belong to it is highly doubtful. One below that is not to be trusted.
HIGHLY_STABLE, FAIRLY_STABLE, DOUBTFUL = 0.85, 0.75, 0.6


def _k_means(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    return SEARCH.fit(rows, k, rng).centres


def measure_stability(
    rows: Rows, centres: np.ndarray, seed: int, most_rows: int, refit: Refit = _k_means
) -> np.ndarray:
    """For each cluster, the mean Jaccard overlap with its best match in a bootstrap sample."""
    rows = sample_of(rows, max(most_rows, 30 * len(centres)), np.random.default_rng(seed))[1]
    k, labels = len(centres), rows.labels(centres)

    def overlaps(number: int) -> np.ndarray:
        rng = np.random.default_rng([seed, 1, number])
        drawn, times = np.unique(rng.integers(rows.count, size=rows.count), return_counts=True)
        resample = rows.subset(drawn, rows.weights[drawn] * times)
        again = resample.labels(refit(resample, resample.distinct(k), rng))
        best = jaccard(labels[drawn], again, k, k, rows.weights[drawn]).max(axis=1)
        return np.ma.masked_array(best, np.bincount(labels[drawn], minlength=k) == 0)

    return np.ma.stack(each(overlaps, range(RESAMPLES))).mean(axis=0).filled(0)


def jaccard(
    first: np.ndarray, second: np.ndarray, down: int, across: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """For each cluster of `first` and each of `second`: rows in both over rows in either."""
    both = np.bincount(first * across + second, weights, down * across).reshape(down, across)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return both / np.where(either > 0, either, 1)
