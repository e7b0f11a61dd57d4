"""The gap statistic: how much tighter the clusters are than those of evenly spread rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.seeding import plus_plus
from kmeans_toolkit.linear import principal_axes
from kmeans_toolkit.selection.sweeping import each_fit

Reference = Literal["pca", "box"]

GAP_RANGE = 20  # the largest k whose gap is worth its time

# Stopping early costs under a standard error. `tol` is relative to one column's variance, so past a
# narrow table it grows with their number.
_TOLERANCE, _NARROW = 1e-3, 8


@dataclass(frozen=True)
class Gap:
    """The gap and its standard error at k = 1, 2, …"""

    values: np.ndarray
    errors: np.ndarray
    expected: np.ndarray  # the mean log cost of the evenly spread tables

    @property
    def pick(self) -> int | None:
        """The first k that the next does not beat by a standard error. None if it rises on."""
        settled = self.values[:-1] >= self.values[1:] - self.errors[1:]
        return int(settled.argmax()) + 1 if settled.any() else None


def measure_gap(
    rows: Rows, fits: Sequence[Fit], seed: int, reference: Reference = "pca", references: int = 10
) -> Gap:
    """Compare the sweep's `fits` with tables drawn evenly from a box around the rows.

    The box lies along the columns, or along the principal axes.
    """
    points = principal_axes(rows.data).scores(rows.data) if reference == "pca" else rows.data
    spans = np.ptp(points, axis=0)[:: -1 if reference == "pca" else 1]

    # Evenly spread rows have many equally good optima, so one start finds their cost.
    search = Search(refine=False, tol=_TOLERANCE * max(len(spans) / _NARROW, 1))

    work = rows.work(len(fits))

    def even_costs(number: int) -> list[float]:
        rng = np.random.default_rng([seed, 0, number])
        even = rng.random((rows.count, len(spans))) * spans
        table = rows.metric.hold(even, rows.given_weights)
        starts = plus_plus(table, len(fits), rng)  # its first k centres are a start for k
        return each_fit(lambda fit: search.settle(table, starts[: fit.k]).inertia, fits, work)

    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log([even_costs(number) for number in range(references)])
        expected, errors = logs.mean(axis=0), logs.std(axis=0) * np.sqrt(1 + 1 / references)
        return Gap(expected - np.log([fit.inertia for fit in fits]), errors, expected)
