"""What the benchmarks share: timing side by side, test data, and printing tables."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_SETTLE = 0.05  # seconds in which a peer's worker threads stop spinning


def timed(job: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """A job's result, and its time as in a race."""
    latest = {}
    seconds = race({"job": lambda: latest.update(result=job(*arguments, **options))})["job"]
    return latest["result"], seconds


def in_a_fresh_process(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """A job's result, and the peak megabytes of the process that ran it. Linux only."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result(), pool.submit(_peak_megabytes).result()


def _peak_megabytes() -> float:
    status = Path("/proc/self/status").read_text()  # ru_maxrss would include the parent's peak
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def race(runners: Mapping[str, Callable[[], object]], budget: float = 1.0) -> dict[str, float]:
    """Each runner's best time in seconds, over two or more runs, for about `budget` seconds."""
    best = {}
    for name, run in runners.items():
        time.sleep(_SETTLE)
        times: list[float] = []
        while len(times) < 2 or (sum(times) < budget and len(times) < 200):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
            if times[0] > 4 * budget and name != "ours":  # long enough that warming up is nothing
                break
        best[name] = min(times)
    return best


def mixture(rows: int, columns: int, k: int, seed: int = 0) -> np.ndarray:
    """Overlapping Gaussian clusters: near centres lie about four standard deviations apart."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(k, columns))
    apart = np.linalg.norm(centres[:, None] - centres, axis=2) + np.diag(np.full(k, np.inf))
    centres *= 4 / np.median(apart.min(axis=1))
    table = rng.normal(size=(rows, columns))
    table += centres[rng.integers(k, size=rows)]
    return table


def labelled_sets(data: Path) -> Iterator[tuple[pd.Series, np.ndarray, np.ndarray]]:
    """The index entry, rows and labels of each set in a folder; see docs/performance.md."""
    for _, entry in pd.read_csv(data / "index.tsv", sep="\t").iterrows():
        frame = pd.read_csv(data / f"{entry['name']}.csv.gz")
        labels = frame.pop("label").to_numpy()
        yield entry, np.ascontiguousarray(frame, dtype=float), labels


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean()))


def show(title: str, frame: pd.DataFrame) -> None:
    """Print a Markdown table."""

    def cell(value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return "" if np.isnan(value) else f"{value:.3g}" if abs(value) < 1000 else f"{value:,.0f}"

    lines = [[frame.index.name or "", *frame.columns], ["---"] * (frame.shape[1] + 1)]
    lines += [list(map(cell, row)) for row in frame.itertuples(name=None)]
    print(f"\n## {title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines), flush=True)
