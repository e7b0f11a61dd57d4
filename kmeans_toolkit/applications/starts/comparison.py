"""How much the start matters: every way of starting, run many times on the same rows."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.fitting import choose_for
from kmeans_toolkit.analysis.problem import set_up
from kmeans_toolkit.analysis.steps import CellCounts, preparation_steps
from kmeans_toolkit.applications.starts.tracing import AS_GOOD, PLAIN, Trace, excess, follow
from kmeans_toolkit.applications.starts.view import view_of
from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows, to_start
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.seeding import STARTS, is_random
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options
from kmeans_toolkit.saving import PathLike, saving_folder, write_summary
from kmeans_toolkit.selection.sweeping import sample_of

REFINED = "refined (default)"
_REFINED_RUNS = 10  # at most: each costs many plain runs, and they seldom differ


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare_inits` found. A notebook shows its summary."""

    runs: pd.DataFrame  # init, inertia, n_iter, seconds, and excess: the share above the best
    best: Fit
    worst: Trace  # the plain run that ended highest
    table_rows: int  # before any sampling
    name: str = "table"
    preparation: tuple[str, ...] = ()  # what was done to the table

    @property
    def headline(self) -> str:
        reached, refined = self.runs["excess"] <= AS_GOOD, self.runs["init"] == REFINED
        plain, ours = (f"{r.sum():,} of {len(r):,}" for r in (reached[~refined], reached[refined]))
        return (
            f"Plain k-means reached the best clustering found in {plain} runs. "
            f"The refined fit, which is the default, reached it in {ours}."
        )

    def to_frame(self) -> pd.DataFrame:
        """For each start: its final costs, how often it reaches the best, and at what price.

        Returns
        -------
        DataFrame
            Indexed by start.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> found = kt.compare_inits([[0], [1], [8], [9]], 2, inits=["random"], runs=5)
        >>> found.to_frame()["best"].tolist()
        [1.0, 1.0]
        """
        frame = self.runs.groupby("init", sort=False).agg(
            runs=("inertia", "size"),
            best=("inertia", "min"),
            median=("inertia", "median"),
            worst=("inertia", "max"),
            reached=("excess", lambda shares: (shares <= AS_GOOD).mean()),
            iterations=("n_iter", "mean"),
            seconds=("seconds", "median"),
        )
        return frame.assign(restarts=frame["reached"].map(restarts_needed))

    def expected_excess(self, restarts: np.ndarray) -> pd.DataFrame:
        """For each start, the mean excess of the best of so many runs."""
        curves = {}
        for name, shares in self.runs.groupby("init", sort=False)["excess"]:
            none_better = np.linspace(1, 0, len(shares) + 1) ** restarts[:, None]
            curves[name] = -np.diff(none_better) @ np.sort(shares)
        return pd.DataFrame(curves, index=restarts)

    def sensitive_run(self) -> Trace:
        """The worst run if moving one centre's start can mend it, and otherwise the best run."""
        worst = self.worst
        if (worst.basins.excess <= AS_GOOD).any():
            return worst
        return follow(worst.rows, self.best.centres, worst.view)

    def save(self, folder: PathLike) -> None:
        """Write summary.json into a folder that lacks one.

        Parameters
        ----------
        folder : str or path
            Made if need be.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> found = kt.compare_inits([[0], [1], [8], [9]], 2, inits=["random"], runs=5)
        >>> found.save("starts")
        """
        with saving_folder(folder) as draft:
            starts = json.loads(self.to_frame().to_json(orient="index", double_precision=15))
            findings = {"headline": self.headline, "k": self.best.k, "inertia": self.best.inertia}
            write_summary(draft, **findings, starts=starts)

    def __repr__(self) -> str:
        return self.to_frame().to_string()

    def _repr_html_(self) -> str:
        from kmeans_toolkit.applications.starts.summaries import of_comparison

        return of_comparison(self)


def restarts_needed(chance: float) -> float:
    """Runs for a 95% chance that one of them reaches the best: infinity if none ever did."""
    if not chance:
        return math.inf
    return 1.0 if chance >= 0.95 else float(math.ceil(math.log(0.05) / math.log1p(-chance)))


def compare_inits(
    X: Any,
    k: int,
    *,
    inits: Sequence[str] = tuple(STARTS),
    runs: int = 50,
    metric: Any = "euclidean",
    sample_weight: Any = None,
    random_state: Any = 0,
) -> Comparison:
    """Run plain Lloyd many times from each start, beside the default, refined fit.

    "The best" is the lowest cost that any of the runs found.

    Parameters
    ----------
    X : array or DataFrame
        Numbers, which are taken as they are.
    k : int
        The number of clusters.
    inits : sequence of str
        The starts, named as for `KMeans`. By default, all of them.
    runs : int
        How many runs to make from each start.
    metric : str or Metric
        The distance, as for `KMeans`.
    sample_weight : array, optional
        How much each row counts.
    random_state : int or Generator
        Fixes the random draws.

    Returns
    -------
    Comparison
        `runs` has a row for each run, and `to_frame()` one for each start.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> kt.compare_inits(flowers, 3, inits=["random"], runs=5).to_frame()["runs"].tolist()
    [5, 5]
    """
    rows, names = to_rows(X, metric, sample_weight), list(getattr(X, "columns", ()))
    return compare(rows, k, runs, random_state, names, [inits] if isinstance(inits, str) else inits)


def compare_on_table(
    source: Any, *, runs: int = 50, most_rows: int | None = 10_000, **options: Any
) -> Comparison:
    """Compare the starts on a table that is prepared as `analyze` prepares it.

    Parameters
    ----------
    source : path, str, DataFrame or array
        Any table that `kt.analyze` takes.
    runs : int
        How many runs to make from each start.
    most_rows : int or None
        A longer table is replaced by a weighted sample of about this many rows.
    **options
        Those of `kt.Options`. Unless k is given, it is chosen as `kt.analyze` chooses it.

    Returns
    -------
    Comparison
        `runs` has a row for each run, and `to_frame()` one for each start.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.starts.compare_on_table("iris", k=3, runs=5).best.k
    3
    """
    parsed = Options.parse(options)
    parsed.refuse_analysis_only("A comparison of starts")
    problem = set_up(source, parsed)
    k = parsed.fixed_k or choose_for(problem, learn=False).useful_k
    names = problem.preparation.features
    found = compare(problem.rows, k, runs, parsed.seed, names, most_rows=most_rows)
    counts = CellCounts.of(problem.preparation, problem.table.frame, problem.prepared)
    steps = preparation_steps(problem.preparation, counts)
    return replace(found, name=problem.table.name, preparation=tuple(steps))


def compare(
    rows: Rows,
    k: int,
    runs: int,
    random_state: Any,
    names: Sequence[object] = (),
    inits: Sequence[str] = tuple(STARTS),
    most_rows: int | None = None,
) -> Comparison:
    k, runs, rng = to_count("k", k), to_count("runs", runs), to_generator(random_state)
    if not len(inits) or not all(isinstance(name, str) for name in inits):
        raise InputError(f"inits must name some starts. Choose from {', '.join(STARTS)}.")
    starts = {name: to_start(name) for name in inits}
    table_rows = rows.count
    if most_rows:
        rows = sample_of(rows, to_count("most_rows", most_rows), rng)[1]
    best = Search().fit(rows, k, rng)  # untimed, since it also loads the kernels
    records, highest, worst_start = [], -np.inf, best.centres
    for name, start in [*starts.items(), (REFINED, None)]:
        times = min(runs, _REFINED_RUNS) if start is None else runs if is_random(start) else 1
        for _ in range(times):
            began = time.perf_counter()
            if start:
                fit = PLAIN.settle(rows, centres := start(rows, k, rng))
                if fit.inertia > highest:
                    highest, worst_start = fit.inertia, centres
            else:
                fit = Search().fit(rows, k, rng)
            # Refinement runs Lloyd many times, so it has no count of iterations to compare.
            n_iter = fit.n_iter if start else np.nan
            records.append((name, fit.inertia, n_iter, time.perf_counter() - began))
            best = min(best, fit, key=lambda candidate: candidate.inertia)
    frame = pd.DataFrame(records, columns=["init", "inertia", "n_iter", "seconds"])
    frame["excess"] = excess(frame["inertia"], best.inertia, rows)
    worst = follow(rows, worst_start, view_of(rows, names), best_known=best.inertia)
    return Comparison(frame, best, worst, table_rows)
