"""A whole report, from the command line, beside the same kind of report written by hand."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import nbformat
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


def main() -> None:
    results = {}
    for rows, columns in ((150, 8), (20_000, 8), (1_000_000, 20)):
        with TemporaryDirectory() as folder:
            _table(rows, columns).to_csv(Path(folder, "table.csv"), index=False)
            ours = min(run(folder, "-m", "kmeans_toolkit", "report", "table.csv") for _ in range(2))
            row = {"ours (s)": ours[0], "peak (MB)": ours[1]}
            if rows <= 20_000:
                notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(BY_HAND)])
                notebook.metadata["language_info"] = {"name": "python"}
                nbformat.write(notebook, Path(folder, "hand.ipynb"))
                row["by hand (s)"] = min(
                    run(folder, "-c", EXPORT)[0] for _ in range(1 + (rows < 999))
                )
                row["x"] = row["by hand (s)"] / ours[0]
        results[f"{rows:,} × {columns}"] = row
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
