"""One run of Lloyd's algorithm, step by step, and where other starts would have led."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from kmeans_toolkit.applications.starts.view import View, view_of
from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows, to_start
from kmeans_toolkit.engine.lloyd import Fit, Run, lloyd, too_few_rows
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search

PLAIN = Search(refine=False, tol=0)
AS_GOOD = 0.002  # a cost within this share of the best counts as the best
_MAP_SIDE = 24


@dataclass(frozen=True, eq=False)
class Step:
    """The state after rows were assigned to centres, or after centres moved to their rows."""

    kind: Literal["assign", "update"]
    centres: np.ndarray
    labels: np.ndarray
    inertia: float


@dataclass(frozen=True, eq=False)
class Basins:
    """How a run ends when one centre starts elsewhere, and the others where they did."""

    centre: int
    places: np.ndarray  # on the trace's view
    excess: np.ndarray  # each final cost's share above the best known


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """What `trace` recorded. A notebook shows its steps."""

    start: np.ndarray
    steps: tuple[Step, ...]
    fit: Fit
    rows: Rows
    view: View
    best_known: float = np.inf

    def to_frame(self) -> pd.DataFrame:
        """Each step's kind, its cost, and how many rows it gave another cluster.

        Returns
        -------
        DataFrame
            Indexed by step, from 1.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> kt.trace([[0], [1], [8]], 2, init=[[0], [8]]).to_frame()["kind"].tolist()
        ['assign', 'update', 'assign']
        """
        before = [np.full(self.rows.count, -1), *(step.labels for step in self.steps)]
        records = [
            (step.kind, step.inertia, np.count_nonzero(step.labels != labels))
            for step, labels in zip(self.steps, before, strict=False)
        ]
        index = pd.RangeIndex(1, len(records) + 1, name="step")
        return pd.DataFrame(records, index, ["kind", "inertia", "rows_moved"])

    @cached_property
    def basins(self) -> Basins:
        """Rerun with the least useful centre started from each point of a grid over the view."""
        rows, found = self.rows, self.rows.nearest(self.fit.centres)
        centre = int(np.bincount(found.labels, found.runner_up - found.cost).argmin())
        if rows.metric.squared:
            places = self.view.grid(_MAP_SIDE, self.start).reshape(-1, 2)
            positions = self.view.lift(places)
        else:  # not every point of the plane can be a centre, but every row can
            positions = rows.take(self.view.shown[:: len(self.view.shown) // _MAP_SIDE**2 + 1])
            places = self.view.flatten(positions)
        moving = np.arange(self.fit.k)[:, None] == centre
        starts = (np.where(moving, position, self.start) for position in positions)
        costs = np.array([PLAIN.settle(rows, start).inertia for start in starts])
        refined = Search().fit(rows, self.fit.k, np.random.default_rng(0)).inertia
        best = min(costs.min(), refined, self.fit.inertia, self.best_known)
        return Basins(centre, places, excess(costs, best, rows))

    def __repr__(self) -> str:
        return f"Trace(k={self.fit.k}, steps={len(self.steps)}, inertia={self.fit.inertia:.6g})"

    def _repr_html_(self) -> str:
        from kmeans_toolkit.applications.starts.summaries import of_trace

        return of_trace(self)


def trace(
    X: Any, k: int, init: Any = "k-means++", *, max_iter: int = 300, random_state: Any = 0
) -> Trace:
    """Run Lloyd's algorithm once, without refinement, and record every step.

    Parameters
    ----------
    X : array or DataFrame
        Numbers, which are taken as they are.
    k : int
        The number of clusters.
    init : str or array
        Any start that `KMeans` takes.
    max_iter : int
        The most iterations.
    random_state : int or Generator
        Fixes the random draws.

    Returns
    -------
    Trace
        The `steps` and the final `fit`. `to_frame()` lists the steps.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> run = kt.trace([[0], [1], [8], [9]], 2, init=[[0], [1]])
    >>> float(run.fit.inertia)
    1.0
    """
    rows, k = to_rows(X), to_count("k", k)
    if (distinct := rows.distinct(k)) < k:
        raise too_few_rows(k, distinct)
    start = to_start(init)(rows, k, to_generator(random_state))
    view = view_of(rows, list(getattr(X, "columns", ())))
    return follow(rows, start, view, to_count("max_iter", max_iter))


def follow(
    rows: Rows, start: np.ndarray, view: View, max_iter: int = 300, best_known: float = np.inf
) -> Trace:
    steps: list[Step] = []

    def record(centres: np.ndarray, run: Run) -> None:
        labels, updated = run.labels.astype(np.min_scalar_type(-len(centres) - 1)), run.update()
        after = rows.total(rows.own_costs(updated, run.labels))
        steps.append(Step("assign", centres, labels, run.inertia()))
        steps.append(Step("update", updated, labels, after))

    fit = lloyd(rows.run(), start, max_iter, watch=record)
    return Trace(start, tuple(steps[:-1]), fit, rows, view, best_known)  # it ends on assigning


def excess(costs: Any, best: float, rows: Rows) -> Any:
    """The share by which costs exceed the best, even if that is zero but for rounding."""
    negligible = 1e-9 * rows.variance * rows.weights.sum()
    return (costs - best) / (max(best, negligible) or 1)


def cost_name(rows: Rows) -> str:
    return "SSE" if rows.metric.squared else "cost"
