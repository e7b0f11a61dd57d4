"""A whole report, from the command line, beside the same kind of report written by hand."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import nbformat
import numpy as np
import pandas as pd
import psutil

import kmeans_toolkit as kt
from benchmarks.measuring import mixture, race, show

BY_HAND = """
import matplotlib.pyplot as plt, numpy as np, pandas as pd, seaborn as sns
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

table = pd.read_csv("table.csv")
X, ks, rng = scale(table), range(1, 11), np.random.default_rng(0)
fits = [KMeans(k, n_init=10, random_state=0).fit(X) for k in ks]
scores = [silhouette_score(X, fit.labels_) for fit in fits[1:]]
evens = [rng.uniform(X.min(axis=0), X.max(axis=0), X.shape) for _ in range(20)]
expected = np.log([[KMeans(k, n_init=1).fit(e).inertia_ for k in ks] for e in evens]).mean(axis=0)
costs, labels = [fit.inertia_ for fit in fits], fits[1 + np.argmax(scores)].labels_
for curve in (costs, scores, expected - np.log(costs)):
    plt.figure().gca().plot(curve)
plt.figure().gca().scatter(*PCA(2).fit_transform(X).T, c=labels)
sns.pairplot(table.iloc[:, :5].assign(cluster=labels), hue="cluster")
table.groupby(labels).mean()
"""
EXPORT = (
    "import nbconvert, papermill; papermill.execute_notebook('hand.ipynb', 'out.ipynb', "
    "kernel_name='python3'); nbconvert.HTMLExporter().from_filename('out.ipynb')"
)


def run(folder: str, *arguments: str) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the process and its children together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *arguments],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, peak / 1e6


def _table(rows: int, columns: int) -> pd.DataFrame:
    names = [f"{letter}_value" for letter in "abcdefghijklmnopqrst"[:columns]]
    return pd.DataFrame(mixture(rows, columns, 4).round(4), columns=names)


def _genes() -> pd.DataFrame:
    """200 samples of four kinds, each of which differs in a twentieth of 20,000 genes."""
    rng, count = np.random.default_rng(1), 20_000
    shifts = rng.normal(size=(4, count)) * (rng.random(count) < 0.05)
    levels = rng.normal(8, 1, count) + shifts[rng.integers(4, size=200)]
    levels += rng.normal(size=levels.shape) * rng.uniform(0.3, 1.5, count)
    samples = pd.Index([f"S{number}" for number in range(200)], name="sample")
    return pd.DataFrame(levels.round(3), samples).add_prefix("GENE").reset_index()


def _embeddings() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    vectors = 0.6 * rng.normal(size=(36, 400))[rng.integers(36, size=50_000)]
    vectors += rng.normal(size=vectors.shape)
    return pd.DataFrame((vectors / 20).astype(np.float32)).add_prefix("dim_")


SHAPES = {
    "200 × 8": (lambda: _table(200, 8), "csv"),
    "20,000 × 8": (lambda: _table(20_000, 8), "csv"),
    "1,000,000 × 20": (lambda: _table(1_000_000, 20), "csv"),
    "200 × 20,000": (_genes, "csv"),
    "50,000 × 400": (_embeddings, "parquet"),
}


def whole_report(table: pd.DataFrame, kind: str) -> dict[str, float]:
    """The floor is a process that imports the usual libraries and reads the file with pandas."""
    name, reading = f"table.{kind}", f"import pandas; pandas.read_{kind}('table.{kind}')"
    with TemporaryDirectory() as folder:

        def best(*arguments: str) -> tuple[float, float]:
            return min(run(folder, *arguments) for _ in range(2))

        getattr(table, f"to_{kind}")(Path(folder, name), index=False)
        seconds, peak = best("-m", "kmeans_toolkit", "report", name)
        floor = best("-c", f"import numba, seaborn, sklearn.cluster; {reading}")[0]
        row = {
            "ours (s)": seconds,
            "peak (MB)": peak,
            "floor (s)": floor,
            "floors": seconds / floor,
        }
        row["inspect (s)"] = best("-m", "kmeans_toolkit", "inspect", name)[0]
        row["pandas (s)"] = best("-c", reading)[0]
        if table.size <= 160_000:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(BY_HAND)])
            notebook.metadata["language_info"] = {"name": "python"}
            nbformat.write(notebook, Path(folder, "hand.ipynb"))
            row["by hand (s)"] = run(folder, "-c", EXPORT)[0]
            row["x"] = row["by hand (s)"] / seconds
    return row


def main() -> None:
    results = {shape: whole_report(make(), kind) for shape, (make, kind) in SHAPES.items()}
    show("A whole report", pd.DataFrame(results).T)

    panel = kt.explore(_table(20_000, 8))
    moves = {
        f"explorer, to k={k}, 20,000 × 8": race(
            {"ours": lambda k=k: setattr(panel.k, "value", k + (panel.k.value == k))}
        )["ours"]
        for k in (3, 9)
    }
    starts = {
        name: min(run(".", *arguments)[0] for _ in range(3))
        for name, arguments in (
            ("import", ("-c", "import kmeans_toolkit")),
            ("--help", ("-m", "kmeans_toolkit", "--help")),
        )
    }
    with TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        for name in ("first report, which compiles", "second report"):
            starts[name] = run(folder, "-m", "kmeans_toolkit", "report", "customers")[0]
    show("Waiting times", pd.Series(moves | starts).to_frame("seconds"))
