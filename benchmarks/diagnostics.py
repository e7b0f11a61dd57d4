"""The criteria for k, beside the same work in scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

import kmeans_toolkit as kt
from benchmarks.measuring import mixture, race, show


def sweep(X: np.ndarray) -> list[KMeans]:
    return [KMeans(k, n_init=1, random_state=0).fit(X) for k in range(1, 11)]


def gap(X: np.ndarray) -> np.ndarray:
    rng, spans = np.random.default_rng(0), np.ptp(PCA().fit_transform(X), axis=0)
    tables = [X, *(rng.random(X.shape) * spans for _ in range(10))]
    logs = np.log([[fit.inertia_ for fit in sweep(table)] for table in tables])
    return logs[1:].mean(axis=0) - logs[0]


def peer_silhouettes(X: np.ndarray, labelings: list[np.ndarray]) -> list[float]:
    return [silhouette_score(X, labels) for labels in labelings]


def main() -> None:
    contests = {}
    for rows in (1_000, 20_000):
        X = mixture(rows, 10, 5)
        labelings = [fit.labels_ for fit in sweep(X)[1:]]
        contests[f"silhouettes, k=2…10, {rows:,} × 10"] = (
            partial(kt.silhouettes, X, labelings),
            partial(peer_silhouettes, X, labelings),
        )
        contests[f"gap, k=1…10, 10 references, {rows:,} × 10"] = (
            partial(kt.criteria.gap_statistic, X),
            partial(gap, X),
        )
    X = mixture(1_000_000, 20, 6)
    contests["choose_k against one sweep, 1,000,000 × 20"] = (
        partial(kt.choose_k, X),
        partial(sweep, X),
    )
    times = {
        name: race({"ours": ours, "scikit-learn": peer}) for name, (ours, peer) in contests.items()
    }
    frame = pd.DataFrame(times).T
    show("Diagnostics, in seconds", frame.assign(**{"x": frame["scikit-learn"] / frame["ours"]}))
