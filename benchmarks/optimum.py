"""How often, and how soon, a default fit finds the best known clustering."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from bkmeans import BKMeans
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris

import kmeans_toolkit as kt
from benchmarks.measuring import labelled_sets, show

SEEDS = range(20)
MAKERS = {
    "ours": lambda k, seed: kt.KMeans(k, random_state=seed),
    "scikit-learn": lambda k, seed: KMeans(k, n_init=10, random_state=seed),
    "bkmeans": lambda k, seed: BKMeans(n_clusters=k, random_state=seed),
}
# The published least SSE of iris at k = 2 to 10.
IRIS = (
    152.347952,
    78.851441,
    57.228473,
    46.446182,
    39.039987,
    34.29823,
    29.988944,
    27.786092,
    25.834055,
)


def _sets(data: Path | None) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    labels = rng.integers(36, size=6000)
    yield (
        "a generated 6 × 6 grid",
        5.0 * np.column_stack(divmod(labels, 6)) + rng.normal(size=(6000, 2)),
        labels,
    )
    for entry, X, labels in labelled_sets(data) if data else ():
        if entry["name"].removeprefix("sipu_").rstrip("1234") in ("s", "a", "unbalance", "birch"):
            yield entry["name"], X, labels


def _runs(X: np.ndarray, k: int) -> dict[str, tuple[np.ndarray, float]]:
    runs = {}
    for name, make in MAKERS.items():
        make(k, 0).fit(X[: 20 * k])
        time.sleep(0.05)
        start = time.perf_counter()
        costs = np.array([make(k, seed).fit(X).inertia_ for seed in SEEDS])
        runs[name] = costs, (time.perf_counter() - start) / len(SEEDS)
    return runs


def main(data: Path | None = None) -> None:
    results = {}
    for name, X, labels in _sets(data):
        truth = pd.DataFrame(X).groupby(labels).mean().to_numpy()
        runs = _runs(X, len(truth))
        from_truth = KMeans(len(truth), init=truth, tol=0).fit(X).inertia_
        best = min(from_truth, *(costs.min() for costs, _ in runs.values()))
        row = {f"{who}: hits": (costs <= 1.002 * best).sum() for who, (costs, _) in runs.items()}
        row |= {f"{who} (ms)": 1000 * seconds for who, (_, seconds) in runs.items()}
        row["x faster peer"] = min(runs["scikit-learn"][1], runs["bkmeans"][1]) / runs["ours"][1]
        results[name] = row
    show(f"Runs of {len(SEEDS)} within 0.2% of the best known SSE", pd.DataFrame(results).T)

    runs_by_k = [(_runs(load_iris().data, k), best) for k, best in enumerate(IRIS, 2)]
    rows = {
        who: {
            "hits (%)": 100
            * np.mean([runs[who][0] <= best * (1 + 1e-6) for runs, best in runs_by_k]),
            "ms": 1000 * np.mean([runs[who][1] for runs, _ in runs_by_k]),
        }
        for who in MAKERS
    }
    show("Runs that reach the least SSE of iris, k=2 to 10", pd.DataFrame(rows).T)
