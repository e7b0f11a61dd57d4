"""Time and peak memory of read_table beside pandas.read_csv, each in a fresh process."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

import kmeans_toolkit as kt
from benchmarks.measuring import in_a_fresh_process, race, show


def write_table(path: Path, rows: int, is_messy: bool) -> dict[str, Any]:
    """Write a file, and return the options that pandas needs in order to read it."""
    rng = np.random.default_rng(0)
    values = rng.normal(100, 50, (rows, 20)).round(4)
    if is_messy:
        values[rng.random(values.shape) < 0.01] = np.nan
    text = pd.DataFrame(values).add_prefix("measure_").to_csv(index=False, na_rep="?")
    if is_messy:
        text = "Export of measures\n\n" + text.replace(",", ";").replace(".", ",")
    path.write_text(text)
    return {"sep": ";", "decimal": ",", "skiprows": 2, "na_values": "?"} if is_messy else {}


def seconds_to_read(path: Path, hints: dict[str, Any] | None) -> float:
    def read() -> None:
        frame = kt.read_table(path) if hints is None else pd.read_csv(path, **hints)
        assert (frame.dtypes == "float64").all()

    return race({"ours": read}, 2)["ours"]


def main() -> None:
    results = {}
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for kind in ("clean", "messy"):
            for rows in (100_000, 1_000_000):
                hints = write_table(path, rows, kind == "messy")
                ours, peer = (in_a_fresh_process(seconds_to_read, path, h) for h in (None, hints))
                results[f"{kind}, {rows:,} × 20"] = (*ours, *peer, peer[0] / ours[0])
    heads = ["ours (s)", "peak (MB)", "pandas (s)", "its peak (MB)", "x"]
    show("Reading a CSV file; pandas is told the format", pd.DataFrame(results, heads).T)
