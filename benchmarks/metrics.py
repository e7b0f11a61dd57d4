"""Each metric beside the same loop in NumPy and SciPy, and categories beside the kmodes package."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from kmodes.kmodes import KModes
from kmodes.kprototypes import KPrototypes
from scipy.spatial.distance import cdist
from scipy.special import rel_entr

import kmeans_toolkit as kt
from benchmarks.measuring import mixture, race, show
from kmeans_toolkit.engine.metrics import Prototypes

K, ITERATIONS = 10, 30


def _shares(X: np.ndarray) -> np.ndarray:
    return X / X.sum(axis=1, keepdims=True)


def _overlap(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    shared = np.minimum(rows[:, :1], centres[:, 0]) * np.minimum(rows[:, 1:], centres[:, 1])
    return 1 - shared / (rows.prod(axis=1)[:, None] + centres.prod(axis=1) - shared)


def _divergence(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.column_stack([rel_entr(rows, centre).sum(axis=1) for centre in centres])


# How rows are prepared, the distance, and the centre.
LOOPS: dict[str, tuple[Callable, Callable, Callable]] = {
    "euclidean": (np.asarray, partial(cdist, metric="sqeuclidean"), np.mean),
    "cosine": (
        lambda X: X / np.linalg.norm(X, axis=1)[:, None],
        partial(cdist, metric="cosine"),
        np.mean,
    ),
    "manhattan": (np.asarray, partial(cdist, metric="cityblock"), np.median),
    "kl": (_shares, _divergence, np.mean),
    "emd": (lambda X: _shares(X).cumsum(axis=1), partial(cdist, metric="cityblock"), np.median),
    "iou": (np.asarray, _overlap, np.median),
}


def numpy_loop(X: np.ndarray, metric: str, iterations: int) -> float:
    prepare, distance, centre = LOOPS[metric]
    rows = prepare(X)
    centres = rows[:K]
    for _ in range(iterations):
        labels = distance(rows, centres).argmin(axis=1)
        centres = np.array([centre(rows[labels == j], axis=0) for j in range(K)])
    return distance(rows, centres).min(axis=1).sum()


def _compare_metric(metric: str, rows: int) -> dict[str, float]:
    X = np.exp(mixture(rows, 2 if metric == "iou" else 20, K) / 3)
    model = kt.KMeans(K, metric=metric, init=X[:K], tol=0, max_iter=ITERATIONS).fit(X)
    loop = partial(numpy_loop, X, metric, model.n_iter_)
    return race({"ours": partial(model.fit, X), "peer": loop}) | {
        "cost ratio": model.inertia_ / loop()
    }


def _compare_categories(rows: int, numbers: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    groups = rng.integers(5, size=rows)
    answers = rng.integers(4, size=(5, 10))[groups]
    answers = np.where(
        rng.random(answers.shape) < 0.4, rng.integers(4, size=answers.shape), answers
    )
    X = np.hstack(
        [rng.normal(size=(5, numbers))[groups] + rng.normal(size=(rows, numbers)), answers]
    )
    ours = kt.KMeans(5, metric=Prototypes(10), random_state=0)
    peer = (
        KPrototypes(5, gamma=1.0, n_init=1, random_state=0)
        if numbers
        else KModes(5, random_state=0)
    )
    fit = partial(peer.fit, X, categorical=list(range(numbers, numbers + 10)))
    times = race({"ours": partial(ours.fit, X), "peer": fit})
    return times | {"cost ratio": ours.inertia_ / peer.cost_}


def main() -> None:
    results = {
        f"{metric}, {rows:,} rows": _compare_metric(metric, rows)
        for metric in LOOPS
        for rows in (2_000, 200_000)
    }
    for name, numbers in (("k-modes", 0), ("k-prototypes", 4)):
        for rows in (1_000, 20_000):
            results[f"{name}, {rows:,} rows"] = _compare_categories(rows, numbers)
    frame = pd.DataFrame(results).T
    show("Other distances, in seconds", frame.assign(x=frame["peer"] / frame["ours"]))
