"""k-means on sparse text, where a plain start would leave Lloyd's algorithm stuck."""

from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.metrics import KullbackLeibler
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.selection.choice import Choice, choose
from kmeans_toolkit.selection.stability import jaccard

SMOOTHING = 0.5
DIRECTIONS = 50
_SEARCH = Search(most_swaps=10, tol=0)


def embed(counts: sparse.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Each document's place along the main directions of TF-IDF (latent semantic analysis)."""
    seed = rng.integers(2**31)
    with one_blas_thread():
        places, scales, _ = randomized_svd(_tf_idf(counts), DIRECTIONS, n_iter=4, random_state=seed)
    return (places * scales).round(9)  # rounding keeps equal documents equal


def choose_topics(
    places: np.ndarray, k_max: int | Literal["auto"], rng: np.random.Generator
) -> Choice:
    """How many topics there are. Among few documents, all but the first directions are noise."""
    return choose(to_rows(normalize(places[:, : max(len(places) // 6, 3)])), k_max, rng)


def fit_topics(
    counts: sparse.csr_array, places: np.ndarray, k: int, metric: str, rng: np.random.Generator
) -> tuple[Rows, Fit]:
    """The best of a few fits, each started from k-means on the first directions of `places`."""
    if metric == "kl":
        rows = to_rows(counts, KullbackLeibler(SMOOTHING))
    else:
        rows = to_rows(_tf_idf(counts), metric)
    fits = []
    for width in sorted({min(k, DIRECTIONS), min(2 * k, DIRECTIONS), DIRECTIONS}):
        sketch = to_rows(normalize(places[:, :width]))
        if sketch.distinct(k) == k:
            labels = _cross_assign(rows, Search(most_swaps=10).fit(sketch, k, rng).labels, k, rng)
            fits.append(_SEARCH.settle(rows, rows.metric.centres(rows, labels, k)))
    return rows, min(fits or [_SEARCH.fit(rows, k, rng)], key=lambda fit: fit.inertia)


def distinct(counts: sparse.csr_array, enough: int) -> int:
    """How many documents differ in their mix of words, counting no further than `enough`."""
    return to_rows(counts, "kl").distinct(enough)


def _tf_idf(counts: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def _cross_assign(rows: Rows, labels: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Place each quarter of the documents by the centres of the other three, a few times over.

    A document's rare words are in its own centre only because it is there, which pins it in place.
    """
    for _ in range(4):
        before = labels
        for part in np.array_split(rng.permutation(rows.count), 4):
            others, moved = np.delete(np.arange(rows.count), part), labels.copy()
            if len(np.unique(labels[others])) == k:
                centres = rows.metric.centres(rows.subset(others), labels[others], k)
                moved[part] = rows.nearest(centres, part).labels
                labels = moved
        if np.mean(labels != before) < 0.002:
            break
    return labels


def repeatability(
    counts: sparse.csr_array, labels: np.ndarray, k: int, metric: str, rng: np.random.Generator
) -> np.ndarray:
    """Each cluster's mean Jaccard overlap with its best match when a sample is clustered afresh."""
    overlaps = np.zeros((3, k))
    for overlap in overlaps:
        some = rng.permutation(len(labels))[: min(len(labels) * 3 // 4, 10_000)]
        groups = distinct(counts[some], k)
        again = fit_topics(counts[some], embed(counts[some], rng), groups, metric, rng)[1].labels
        overlap[:] = jaccard(labels[some], again, k, k).max(axis=1)
    return overlaps.mean(axis=0)
