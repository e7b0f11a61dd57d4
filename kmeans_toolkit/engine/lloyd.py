"""Lloyd's algorithm: the one loop, for every metric, in memory and on Spark."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from kmeans_toolkit.errors import TooFewRows
from kmeans_toolkit.wording import counted


@dataclass(frozen=True)
class Fit:
    """A clustering with k centres, none of whose clusters is empty."""

    centres: np.ndarray
    labels: np.ndarray
    inertia: float
    n_iter: int
    converged: bool
    skipped: float  # the share of row-to-centre distances that were never computed

    @property
    def k(self) -> int:
        return len(self.centres)


class Run(Protocol):
    """The state of one run: the rows' labels, and any bounds that let it skip some of them."""

    labels: np.ndarray
    counts: np.ndarray  # each cluster's rows of positive weight
    cost_can_rise: bool

    @property
    def skipped(self) -> float: ...

    def assign(self, centres: np.ndarray) -> int:
        """Give each row its nearest centre, and return how many rows changed cluster."""

    def update(self) -> np.ndarray:
        """The centre of each cluster's rows."""

    def inertia(self) -> float: ...

    def farthest(self, count: int) -> np.ndarray:
        """Up to `count` rows, farthest from their centres first, and none that lies on one."""

    def distinct_rows(self) -> int: ...


def too_few_rows(k: int, distinct: int) -> TooFewRows:
    if distinct >= k:
        return TooFewRows(
            f"The rows differ too little to make k={k} clusters. Rescale, or lower k."
        )
    return TooFewRows(
        f"Cannot make k={k} clusters from {counted(distinct, 'distinct row')}. "
        f"Choose k of at most {distinct:,}."
    )


def lloyd(
    run: Run,
    centres: np.ndarray,
    max_iter: int = 300,
    least_shift: float = 0.0,
    watch: Callable[[np.ndarray, Run], None] | None = None,
) -> Fit:
    """Alternate updates and assignments until no row moves, or the centres barely do.

    `least_shift` bounds the sum of the centres' squared moves. `watch` sees every assignment.
    """
    best, best_inertia = centres, np.inf
    n_iter, shift, last_repair = 0, np.inf, np.inf
    while True:
        centres, moved, repaired = _assign_to_all(run, centres)
        if watch:
            watch(centres, run)
        if run.cost_can_rise and (inertia := run.inertia()) <= best_inertia:
            best, best_inertia = centres, inertia
        settled = shift <= least_shift
        if repaired:  # go on, unless rounding alone keeps emptying a cluster
            settled, last_repair = (inertia := run.inertia()) >= last_repair, inertia
        if settled or not moved or n_iter == max_iter:
            break
        updated = run.update()
        if least_shift:
            moves = updated - centres
            shift = float(np.einsum("ij,ij->", moves, moves))
        centres = updated
        n_iter += 1
    if not moved and not settled:  # as in scikit-learn, the pass that finds nothing to do counts
        n_iter = min(n_iter + 1, max_iter)
    if run.cost_can_rise and best is not centres:
        run.assign(centres := best)
    return Fit(centres, run.labels, run.inertia(), n_iter, settled or not moved, run.skipped)


def _assign_to_all(run: Run, centres: np.ndarray) -> tuple[np.ndarray, int, bool]:
    """Assign the rows, moving any centre that gets none onto a row far from its own centre."""
    k = len(centres)
    moved = run.assign(centres)
    for repairs in range(k + 1):  # each repair gives one more distinct row a centre of its own
        if np.count_nonzero(run.counts) == k:
            return centres, moved, repairs > 0
        empty = np.flatnonzero(run.counts == 0)
        far_rows = run.farthest(len(empty))
        if not len(far_rows):
            break
        centres = centres.copy()
        centres[empty[: len(far_rows)]] = far_rows
        moved += run.assign(centres)
    raise too_few_rows(k, run.distinct_rows())
