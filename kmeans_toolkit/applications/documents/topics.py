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
from kmeans_toolkit.selection.stability import measure_stability

SMOOTHING = 0.5
DIRECTIONS = 50
_STABILITY_ROWS = 3_000
_SEARCH = Search(most_swaps=10, tol=0)


def embed(
    counts: sparse.csr_array, rng: np.random.Generator, width: int = DIRECTIONS
) -> np.ndarray:
    """Each document's place along the main directions of TF-IDF (latent semantic analysis)."""
    seed = rng.integers(2**31)
    with one_blas_thread():
        places, scales, _ = randomized_svd(_tf_idf(counts), width, n_iter=4, random_state=seed)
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
    widths = sorted({min(k, DIRECTIONS), min(2 * k, DIRECTIONS), DIRECTIONS})
    return rows, _best_fit(rows, [places[:, :width] for width in widths], k, rng)


def _best_fit(rows: Rows, embeddings: list[np.ndarray], k: int, rng: np.random.Generator) -> Fit:
    fits = []
    for places in embeddings:
        sketch = to_rows(normalize(places), weights=rows.weights if rows.weighted else None)
        if sketch.distinct(k) == k:
            labels = _cross_assign(rows, Search(most_swaps=10).fit(sketch, k, rng).labels, k, rng)
            fits.append(_SEARCH.settle(rows, rows.metric.centres(rows, labels, k)))
    return min(fits or [_SEARCH.fit(rows, k, rng)], key=lambda fit: fit.inertia)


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


def topic_stability(rows: Rows, centres: np.ndarray, seed: int) -> np.ndarray:
    """Each cluster's stability under the same bootstrap as a table's, and so on the same scale."""
    return measure_stability(rows, centres, seed, _STABILITY_ROWS, _refit)


def _refit(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    """Centres from one fresh start. Rows no longer hold counts, but still show the words used."""
    places = embed(sparse.csr_array(rows.data).sign(), rng, min(k, DIRECTIONS))
    return _best_fit(rows, [places], k, rng).centres
