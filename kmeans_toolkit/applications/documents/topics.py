"""k-means on sparse text, where a plain start would leave Lloyd's algorithm stuck."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from kmeans_toolkit.engine.euclidean import cluster_sums
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.metrics import Cosine, KullbackLeibler
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.selection.choice import Choice, choose
from kmeans_toolkit.selection.stability import measure_stability

SMOOTHING = 0.5  # of a centre is spread evenly, or one rare word would decide a document's topic
DIRECTIONS = 50
_DOCUMENTS_PER_DIRECTION, _FEWEST_DIRECTIONS = 6, 3
_STABILITY_ROWS = 3_000
_SEARCH = Search(most_swaps=10, tol=0)
_PARTS, _ROUNDS = 4, 4  # of `_cross_assign`
_SETTLED = 0.002  # the share of documents that may still move in its last round


@dataclass(frozen=True)
class Comparison:
    """A way to compare documents: the rows that it makes of word counts, and how a page says so."""

    rows: Callable[[sparse.csr_array], Rows]
    description: str


COMPARISONS = {
    "kl": Comparison(
        lambda counts: to_rows(counts, KullbackLeibler(SMOOTHING)),
        "Each document’s word distribution was compared by Kullback-Leibler divergence with each "
        "group’s, which was mixed half and half with an even spread.",
    ),
    "cosine": Comparison(
        lambda counts: to_rows(_tf_idf(counts), Cosine()),
        "Documents were compared by the cosine of their TF-IDF weights.",
    ),
}


def embed(
    counts: sparse.csr_array, rng: np.random.Generator, width: int = DIRECTIONS
) -> np.ndarray:
    """Each document's place along the main directions of TF-IDF (latent semantic analysis)."""
    seed, weights = rng.integers(2**31), _tf_idf(counts)
    with one_blas_thread():  # single precision finds the directions nearly three times as fast
        axes = randomized_svd(weights.astype(np.float32), width, n_iter=4, random_state=seed)[2]
    return weights @ axes.T


def choose_topics(
    places: np.ndarray, k_max: int | Literal["auto"], rng: np.random.Generator
) -> Choice:
    """How many topics there are. Among few documents, all but the first directions are noise."""
    width = max(len(places) // _DOCUMENTS_PER_DIRECTION, _FEWEST_DIRECTIONS)
    return choose(to_rows(normalize(places[:, :width])), k_max, rng)


def fit_topics(
    counts: sparse.csr_array, places: np.ndarray, k: int, by: Comparison, rng: np.random.Generator
) -> tuple[Rows, Fit]:
    """The best of a few fits, each started from k-means on the first directions of `places`."""
    rows = by.rows(counts)
    widths = sorted({min(k, DIRECTIONS), min(2 * k, DIRECTIONS), DIRECTIONS})
    return rows, _best_fit(rows, [places[:, :width] for width in widths], k, rng)


def _best_fit(rows: Rows, embeddings: list[np.ndarray], k: int, rng: np.random.Generator) -> Fit:
    fits = []
    for places in embeddings:
        sketch = to_rows(normalize(places), weights=rows.given_weights)
        if sketch.distinct(k) == k:
            labels = _cross_assign(rows, Search(most_swaps=10).fit(sketch, k, rng).labels, k, rng)
            fits.append(_SEARCH.settle(rows, rows.metric.centres(rows, labels, k)))
    return min(fits or [_SEARCH.fit(rows, k, rng)], key=lambda fit: fit.inertia)


def distinct(counts: sparse.csr_array, enough: int) -> int:
    """How many documents differ in their mix of words, counting no further than `enough`."""
    return to_rows(counts, KullbackLeibler()).distinct(enough)


def _tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def _cross_assign(rows: Rows, labels: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Place each quarter of the documents by the centres of the other three, a few times over.

    A document's rare words are in its own centre only because it is there, which pins it in place.
    """
    quarters, labels = np.array_split(rng.permutation(rows.count), _PARTS), labels.copy()
    held = [(numbers, rows.subset(numbers)) for numbers in quarters if len(numbers)]
    sums = [cluster_sums(part, labels[numbers], k) for numbers, part in held]
    for _ in range(_ROUNDS):
        before = labels.copy()
        for at, (numbers, part) in enumerate(held):
            masses = np.bincount(np.delete(labels, numbers), np.delete(rows.weights, numbers), k)
            if masses.all():
                means = sum(sums[:at] + sums[at + 1 :]) / masses[:, None]
                labels[numbers] = part.labels(rows.metric.project(means))
            if (labels[numbers] != before[numbers]).any():
                sums[at] = cluster_sums(part, labels[numbers], k)
        if np.mean(labels != before) < _SETTLED:
            break
    return labels


def topic_stability(rows: Rows, centres: np.ndarray, seed: int) -> np.ndarray:
    """Each cluster's stability under the same bootstrap as a table's, and so on the same scale."""
    return measure_stability(
        rows, rows.labels(centres), len(centres), seed, _STABILITY_ROWS, _refit
    )


def _refit(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """Centres from one fresh start. Rows no longer hold counts, but still show the words used."""
    places = embed(sparse.csr_array(rows.data).sign(), rng, min(k, DIRECTIONS))
    return _best_fit(rows, [places], k, rng).centres
