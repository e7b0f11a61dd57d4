"""Time and peak memory of read_table beside pandas.read_csv, each run in a fresh process."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

COLUMNS = 20
REPEATS = 3
RUN = """
import json, sys, time
import pandas
from kmeans_toolkit.tables.reading import read_table
read = {"read_table": read_table, "read_csv": pandas.read_csv}[sys.argv[1]]
start = time.perf_counter()
frame = read(sys.argv[2], **json.loads(sys.argv[3]))
seconds = time.perf_counter() - start
assert all(dtype.kind == "f" for dtype in frame.dtypes)
with open("/proc/self/status") as status:  # Linux; ru_maxrss would include the parent's peak
    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
print(json.dumps([seconds, peak / 1024, len(frame)]))
"""


def write_table(path: Path, rows: int, is_messy: bool) -> dict[str, object]:
    """Write a file, and return the options that pandas needs in order to read it."""
    rng = np.random.default_rng(0)
    values = rng.normal(100, 50, (rows, COLUMNS)).round(4)
    if is_messy:
        values[rng.random(values.shape) < 0.01] = np.nan
    text = pd.DataFrame(values).add_prefix("measure_").to_csv(index=False, na_rep="?")
    if is_messy:
        text = "Export of measures\n\n" + text.replace(",", ";").replace(".", ",")
    path.write_text(text)
    return {"sep": ";", "decimal": ",", "skiprows": 2, "na_values": "?"} if is_messy else {}


def measure(reader: str, path: Path, rows: int, options: dict[str, object]) -> str:
    """The best of a few runs, as two table cells."""
    command = [sys.executable, "-c", RUN, reader, str(path), json.dumps(options)]
    seconds, peak, read = min(json.loads(subprocess.check_output(command)) for _ in range(REPEATS))
    assert read == rows
    return f"{seconds:.2f} s | {peak:,.0f} MB"


def main(sizes: tuple[int, ...] = (100_000, 1_000_000)) -> None:
    print("| File | Rows | `read_table` | Peak | `pandas.read_csv` | Peak |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for kind, is_messy in (("Clean", False), ("Messy (pandas is told the format)", True)):
            for rows in sizes:
                hints = write_table(path, rows, is_messy)
                ours = measure("read_table", path, rows, {})
                print(f"| {kind} | {rows:,} | {ours} | {measure('read_csv', path, rows, hints)} |")


if __name__ == "__main__":
    main()
