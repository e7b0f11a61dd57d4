"""Lloyd's algorithm from one start, to one result, beside its peers; then seeding and predict."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import faiss
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.datasets import load_digits, load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d

import kmeans_toolkit as kt
from benchmarks.measuring import geometric_mean, mixture, race, show
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.seeding import plus_plus

MIXTURES = (
    (1_000, 2, 2),
    (1_000, 16, 5),
    (10_000, 10, 8),
    (100_000, 2, 100),
    (1_000_000, 3, 16),
    (200_000, 20, 10),
    (100_000, 50, 50),
    (50_000, 384, 64),
    (20_000, 768, 256),
    (5_000_000, 4, 8),
)
ITERATIONS = 100


def tables() -> Iterator[tuple[str, np.ndarray, int]]:
    photo = load_sample_image("china.jpg")
    rng = np.random.default_rng(0)
    patches = extract_patches_2d(photo, (8, 8), max_patches=50_000, random_state=0)
    yield "digits", load_digits().data, 10
    # Whole-number colours tie, and each library breaks ties its own way.
    yield "photo's pixels", photo.reshape(-1, 3) + rng.random((photo.size // 3, 3)), 64
    yield "photo's patches", patches.reshape(len(patches), -1).astype(float), 32
    for rows, columns, k in MIXTURES:
        yield "mixture", mixture(rows, columns, k), k


def _faiss(X: np.ndarray, start: np.ndarray, iterations: int) -> float:
    model = faiss.Kmeans(
        X.shape[1],
        len(start),
        niter=iterations,
        max_points_per_centroid=len(X),
        min_points_per_centroid=1,
    )
    return model.train(X, init_centroids=start)


def compare(X: np.ndarray, k: int) -> dict[str, float]:
    start = X[np.random.default_rng(1).choice(len(X), k, replace=False)]
    settings = {"n_clusters": k, "init": start, "n_init": 1, "tol": 0, "max_iter": ITERATIONS}
    ours, theirs = kt.KMeans(**settings).fit(X), KMeans(**settings)  # the race fits theirs
    peers: dict[str, Callable[[], object]] = {
        "Lloyd": partial(theirs.fit, X),
        "Elkan": partial(KMeans(**settings, algorithm="elkan").fit, X),
    }
    if find_spec("sklearnex"):
        from sklearnex.cluster import KMeans as Intel

        peers["intelex"] = partial(Intel(**settings).fit, X)
    if X.dtype == np.float32:
        peers["faiss"] = partial(_faiss, X, start, ours.n_iter_)
    times = race({"ours": partial(kt.KMeans(**settings).fit, X)} | peers)
    rng = np.random.default_rng(0)
    seeding = race(
        {"ours": lambda: plus_plus(to_rows(X), k, rng), "peer": lambda: kmeans_plusplus(X, k)}, 0.3
    )
    predict = race({"ours": partial(ours.predict, X), "peer": partial(theirs.predict, X)}, 0.3)
    plain = race({"plain": partial(kt.KMeans(**settings, algorithm="lloyd").fit, X)}, 0.3)["plain"]
    return {
        "iterations": ours.n_iter_,
        "SSE differs by": abs(ours.inertia_ / theirs.inertia_ - 1),
        "skipped": ours.skipped_,
        **{f"{name} (ms)": 1000 * seconds for name, seconds in times.items()},
        "x fastest peer": min(times[name] for name in peers) / times["ours"],
        "x our plain Lloyd": plain / times["ours"],
        "x seeding": seeding["peer"] / seeding["ours"],
        "x predict": predict["peer"] / predict["ours"],
    }


def main() -> None:
    results = {}
    for name, X, k in tables():
        for dtype in ("float64", "float32"):
            case = f"{name}, {len(X):,} × {X.shape[1]}, k={k}, {dtype}"
            results[case] = row = compare(np.ascontiguousarray(X, dtype), k)
            summary = f"{row['ours (ms)']:.3g} ms, {row['x fastest peer']:.2f} x the fastest peer"
            print(f"{case}: {summary}", file=sys.stderr, flush=True)
    frame = pd.DataFrame(results).T
    ratios = frame.filter(regex="^x ")
    frame.loc["geometric mean"] = ratios.apply(geometric_mean)
    show("Lloyd from the same start", frame)
