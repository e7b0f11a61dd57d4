"""A fit beside MLlib's, and whole reports with a small driver."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet

import kmeans_toolkit as kt
from benchmarks.measuring import mixture, show
from kmeans_toolkit.spark.session import connect

K = 10
FILE_ROWS = 750_000
CLUSTER, DRIVER_HEAP = "local-cluster[2,1,2048]", "512m"


def write_table(folder: Path, rows: int, columns: int) -> None:
    """Parquet files that share one set of clusters."""
    folder.mkdir()
    base, rng = mixture(min(rows, FILE_ROWS), columns, K), np.random.default_rng(1)
    for number, start in enumerate(range(0, rows, FILE_ROWS)):
        part = base[: rows - start] + 0.1 * rng.random((min(rows - start, len(base)), columns))
        table = pa.table({f"x{at}": column for at, column in enumerate(part.T)})
        path = folder / f"{number}.parquet"
        pyarrow.parquet.write_table(table, path, 125_000, use_dictionary=False, compression=None)


def against_mllib(folder: Path) -> pd.DataFrame:
    """Both start from the files, and pay for their own caching."""
    from pyspark.ml.clustering import KMeans
    from pyspark.ml.feature import VectorAssembler

    def ours(frame):
        model = kt.KMeans(K, random_state=0).fit(frame)
        return model.inertia_, model.n_iter_

    def mllib(frame):
        vectors = VectorAssembler(inputCols=frame.columns, outputCol="features").transform(frame)
        summary = KMeans(k=K, seed=0).fit(vectors.select("features")).summary
        return summary.trainingCost, summary.numIter

    os.environ.setdefault("SPARK_DRIVER_MEMORY", "4g")  # so that MLlib's cache fits
    spark, results = connect("local[*]"), {}
    frame = spark.read.parquet(str(folder))
    for name, fit in {"kmeans-toolkit": ours, "MLlib": mllib}.items():
        fit(frame.sample(2_000 / frame.count(), 0))  # compiles kernels, and starts workers
        start = time.perf_counter()
        cost, iterations = fit(frame)
        seconds = time.perf_counter() - start
        results[name] = {"seconds": seconds, "SSE": f"{cost:,.0f}", "iterations": iterations}
    spark.stop()
    table = pd.DataFrame.from_dict(results, orient="index")
    return table.assign(**{"times ours": table["seconds"] / table["seconds"].iloc[0]})


def driver_megabytes(command: psutil.Process) -> tuple[float, float]:
    """The memory of the report's kernel and of the JVM that it started, without the executors."""
    python = jvm = 0
    with suppress(psutil.Error):
        for kernel in command.children():
            python += kernel.memory_info().rss
            jvm += sum(child.memory_info().rss for child in kernel.children())
    return python / 1e6, jvm / 1e6


def report(folder: Path) -> dict[str, object]:
    out = folder.with_suffix(".report")
    words = ["-m", "kmeans_toolkit", "report", str(folder), f"--spark={CLUSTER}", f"--out={out}"]
    environment = os.environ | {"SPARK_DRIVER_MEMORY": DRIVER_HEAP}
    start, peaks = time.perf_counter(), np.zeros(2)
    with TemporaryFile("w+") as log:
        command = psutil.Popen(
            [sys.executable, *words], env=environment, stdout=subprocess.DEVNULL, stderr=log
        )
        while command.poll() is None:
            peaks = np.maximum(peaks, driver_megabytes(command))
            time.sleep(0.2)
        log.seek(0)
        steps = log.read()
    print(steps, file=sys.stderr)
    if command.returncode:
        raise SystemExit("The report failed.")
    passes = re.findall(r"([\d,]+) partitions?, exchanging ([\d,]+) bytes", steps)
    return {
        "table MB": sum(path.stat().st_size for path in folder.iterdir()) / 1e6,
        "seconds": time.perf_counter() - start,
        "k": json.loads((out / "summary.json").read_bytes())["k"],
        "driver Python MB": peaks[0],
        "driver JVM MB": peaks[1],
        "passes": len(passes),
        "partitions": passes[-1][0],
        "bytes a pass": passes[-1][1],
    }


def main() -> None:
    rows, reports = 3_000_000, {}
    with TemporaryDirectory() as scratch:
        write_table(wide := Path(scratch, "wide"), rows, 20)
        show(f"A fit on {rows:,} × 20, k={K}", against_mllib(wide))
        for count in (rows, 10 * rows):
            write_table(folder := Path(scratch, str(count)), count, 12)
            reports[f"{count:,}"] = report(folder)
    title = f"Whole reports on 12 columns, on {CLUSTER} with a driver heap of {DRIVER_HEAP}"
    show(title, pd.DataFrame.from_dict(reports, orient="index").rename_axis("rows"))
