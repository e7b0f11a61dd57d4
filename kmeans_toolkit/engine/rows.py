"""Weighted rows under a metric, and a run of Lloyd's algorithm on them that suits any metric."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kmeans_toolkit.engine.compiling import read_only
from kmeans_toolkit.engine.distances import add_drift, two_nearest
from kmeans_toolkit.engine.threads import over_ranges
from kmeans_toolkit.errors import InputError

Matrix = Any  # a dense array or a SciPy CSR array
_TABLE_CELLS = 65_536  # distances held at once, so that memory never grows as rows × k


def by_blocks(per_row: Callable[[np.ndarray], np.ndarray], data: np.ndarray) -> np.ndarray:
    """`per_row(data)`, with no temporary array the size of the data."""
    blocks = np.array_split(data, data.size // _TABLE_CELLS + 1)
    return np.concatenate([per_row(block) for block in blocks])


class Metric:
    """A distance, and the centre that minimises it. A subclass needs only those two methods."""

    name = "custom"
    triangle = False  # whether the triangle inequality holds, so that distances can be skipped
    exact_centre = False  # whether `centre` truly minimises, so that the cost never rises
    squared = False  # whether `distance` is the square of a length
    takes_sparse = False
    built_in = False  # what any other metric returns is checked
    needs_raw_values = False  # whether centring the columns would change what it measures
    takes_negatives = True
    compares_shapes = False  # whether a row's size has no say, so that centres have no units
    compares_histograms = False  # whether each row is read as shares of its total
    median_centres = False  # such centres jump between tied values
    categorical = 0  # how many of the last columns hold the codes of categories

    @property
    def label(self) -> str:
        """Its name in a sentence."""
        return self.name

    @property
    def straight_line(self) -> bool:
        """Whether it is the squared straight-line distance, on which variances add up."""
        return False

    def distance(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """The distance from each row to each centre, as a rows × centres array."""
        raise NotImplementedError

    def centre(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The point with the least weighted distance from these rows."""
        raise NotImplementedError

    def prepare(self, data: Matrix) -> Matrix:
        """Rows in the form that `distance` takes. Refuses rows that the metric cannot take."""
        return data

    def restore(self, centres: np.ndarray) -> np.ndarray:
        """Centres in the form that the caller's rows had."""
        return centres

    def points(self, data: Matrix) -> Matrix:
        """A Euclidean embedding of prepared rows, which roughly keeps this metric's neighbours."""
        return data

    def project(self, means: np.ndarray) -> np.ndarray:
        """The nearest valid centres to these means, such as unit vectors for the cosine."""
        return means

    def centres(self, rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
        labels = np.where(rows.weights > 0, labels, k)
        groups = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum())[:k]
        found = np.array([self.centre(rows.data[g], rows.weights[g]) for g in groups], dtype=float)
        if found.shape != (k, rows.columns) or not np.isfinite(found).all():
            raise InputError(
                f"The metric's centre() gave shape {found.shape[1:]}, or NaN or infinity. "
                f"Return one finite number for each of the {rows.columns} columns."
            )
        return found

    def hold(self, data: Matrix, weights: np.ndarray | None = None) -> Rows:
        """Wrap prepared rows in the `Rows` class that is fastest for this metric."""
        return Rows(data, weights, self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


@dataclass(frozen=True)
class Nearest:
    labels: np.ndarray
    cost: np.ndarray
    runner_up: np.ndarray  # the cost of the second-nearest centre


class Rows:
    """Prepared rows with their weights and metric. A cost is a distance, squared if Euclidean."""

    precision: type = np.float64  # rows that are equal at this precision count as one

    def __init__(self, data: Matrix, weights: np.ndarray | None, metric: Metric) -> None:
        self.is_sparse = not isinstance(data, np.ndarray)
        self.data: Matrix = data if self.is_sparse else read_only(data)
        self.count, self.columns = data.shape
        self.metric = metric
        self._weights = weights

    @cached_property
    def weights(self) -> np.ndarray:
        return read_only(np.ones(self.count) if self._weights is None else self._weights)

    @property
    def weighted(self) -> bool:
        return self._weights is not None

    @property
    def given_weights(self) -> np.ndarray | None:
        """The weights, or None if the caller gave none."""
        return self.weights if self.weighted else None

    @cached_property
    def variance(self) -> float:
        """The mean of the columns' variances, which `tol` is relative to."""
        shares = self.weights / self.weights.sum()
        if self.is_sparse:
            return float((shares @ self.data.power(2) - (shares @ self.data) ** 2).mean())
        mean = np.einsum("i,ij->j", shares, self.data)
        squares = by_blocks(lambda block: ((block - mean) ** 2).sum(axis=1), self.data)
        return float(np.einsum("i,i->", shares, squares)) / self.columns

    def part(self, which: Any) -> Matrix:
        """The rows with these numbers, or in this slice."""
        if self.is_sparse or isinstance(which, slice):
            return self.data[which]
        return self.data.take(which, axis=0)  # several times faster than indexing

    def take(self, numbers: Any) -> np.ndarray:
        """Some rows, as centres."""
        rows = self.data[numbers]
        return (rows.toarray() if self.is_sparse else rows).astype(np.float64)

    def subset(self, numbers: np.ndarray, weights: np.ndarray | None = None) -> Rows:
        if weights is None and self.weighted:
            weights = self.weights[numbers]
        return self.metric.hold(self.part(numbers), weights)

    def total(self, costs: np.ndarray) -> float:
        if not self.weighted:
            return float(np.add.reduce(costs))
        return float(np.einsum("i,i->", costs, self.weights))  # BLAS would round by thread count

    def distinct(self, enough: float = np.inf) -> int:
        """How many different rows have weight, counting no further than `enough`."""
        seen: set[bytes] = set()
        numbers, step = np.flatnonzero(self.weights), 32
        while len(numbers) and len(seen) < enough:
            step = min(2 * step, _TABLE_CELLS // self.columns + 1)
            block = self.take(numbers[:step]).astype(self.precision) + 0.0  # -0.0 becomes 0.0
            seen.update(block.view(f"V{block[0].nbytes}").ravel().tolist())
            numbers = numbers[step:]
        return int(min(len(seen), enough))

    def work(self, k: int) -> float:
        """Rough nanoseconds to find the distance from every row to k centres."""
        return (k + 4) * (self.data.size / 8 + self.count)

    def measure(self, centres: np.ndarray) -> Callable[[Any], np.ndarray]:
        """A function from some row numbers, or a slice, to those rows' costs for these centres."""
        distance = self.metric.distance if self.metric.built_in else self._checked_distance
        return lambda which: distance(self.part(which), centres)

    def _checked_distance(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        costs = np.asarray(self.metric.distance(rows, centres))
        if costs.shape != (shape := (rows.shape[0], len(centres))):
            raise InputError(
                f"The metric's distance() gave shape {costs.shape}. Return rows × centres: {shape}."
            )
        if not (least := costs.min()) >= -1e-6 * max(costs.max(), 1):  # allow for rounding
            raise InputError(f"The metric's distance() gave {least:g}. Return numbers from 0 up.")
        return np.maximum(costs, 0)

    def scan(
        self,
        centres: np.ndarray,
        use: Callable[[slice, np.ndarray], None],
        only: np.ndarray | None = None,
    ) -> None:
        """Hand `use` the centres × rows table of costs of all rows, or `only` some, in parts."""
        count = self.count if only is None else len(only)
        step = max(_TABLE_CELLS // len(centres), 256)
        measure = self.measure(centres)

        def parts(first: int, last: int) -> None:
            for start in range(first * step, last * step, step):
                part = slice(start, min(start + step, count))
                costs = measure(part if only is None else only[part])
                use(part, np.ascontiguousarray(costs.T, dtype=np.float64))

        over_ranges(parts, -(-count // step), self.work(len(centres)) * count / self.count)

    def costs(self, centres: np.ndarray) -> np.ndarray:
        """The whole centres × rows table."""
        table = np.empty((len(centres), self.count))
        self.scan(centres, lambda part, costs: np.copyto(table[:, part], costs))
        return table

    def costs_under(self, centres: np.ndarray, caps: np.ndarray, k: int) -> np.ndarray:
        """As `costs`, except that a cost above its row's cap may be given as infinite.

        `k` is the size of the fit that follows, which can share the price of an int16 copy.
        """
        return self.costs(centres)

    def nearest(self, centres: np.ndarray, only: np.ndarray | None = None) -> Nearest:
        count = self.count if only is None else len(only)
        labels, best, second = np.empty(count, np.int32), np.empty(count), np.empty(count)
        self.scan(centres, lambda p, costs: two_nearest(costs, labels[p], best[p], second[p]), only)
        return Nearest(labels, best, second)

    def labels(self, centres: np.ndarray) -> np.ndarray:
        return self.nearest(centres).labels

    def own_costs(self, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Each row's cost in the cluster that `labels` gives it."""
        own = np.empty(self.count)

        def pick(part: slice, costs: np.ndarray) -> None:
            own[part] = costs[labels[part], np.arange(costs.shape[1])]

        self.scan(centres, pick)
        return own

    def run(self, bounded: bool = True) -> LocalRun:
        return AnyMetricRun(self, bounded and self.metric.triangle)


class LocalRun:
    """The base of the `lloyd.Run` classes whose rows are in memory."""

    centres: np.ndarray
    labels: np.ndarray
    counts: np.ndarray

    def __init__(self, rows: Rows, bounded: bool) -> None:
        self.rows, self.bounded = rows, bounded
        self.cost_can_rise = not rows.metric.exact_centre
        self.passes, self.scanned = 0, 0.0

    @property
    def skipped(self) -> float:
        return 1 - self.scanned / (self.passes * self.rows.count)

    def assign(self, centres: np.ndarray) -> int:
        raise NotImplementedError

    def update(self) -> np.ndarray:
        raise NotImplementedError

    def costs(self) -> np.ndarray:
        return self.rows.own_costs(self.centres, self.labels)

    def inertia(self) -> float:
        return self.rows.total(self.costs())

    def farthest(self, count: int) -> np.ndarray:
        costs = np.where(self.rows.weights > 0, self.costs(), 0)
        count = min(count, len(costs))
        worst = np.flatnonzero((costs >= np.partition(costs, -count)[-count]) & (costs > 0))
        return self.rows.take(worst[np.argsort(-costs[worst], kind="stable")[:count]])

    def distinct_rows(self) -> int:
        return self.rows.distinct(len(self.centres))


class AnyMetricRun(LocalRun):
    """Skips rows by Hamerly's bound, where the metric obeys the triangle inequality."""

    def assign(self, centres: np.ndarray) -> int:
        rows, k, due = self.rows, len(centres), None
        if not self.passes:
            self.labels = np.full(rows.count, k, np.int32)
            self._drift, self._expiry = np.zeros(k), np.zeros(rows.count)
        elif self.bounded:
            moves = np.diagonal(rows.metric.distance(centres, self.centres))
            add_drift(self._drift, moves * (1 + 1e-9))
            due = np.flatnonzero(self._expiry <= self._drift[self.labels])
        self.centres, self._found = centres, rows.nearest(centres, due)
        found, where = self._found, slice(None) if due is None else due
        moved = np.count_nonzero(rows.weights[where][found.labels != self.labels[where]])
        self.labels[where] = found.labels
        if self.bounded:
            margin = found.runner_up - found.cost * (1 + 1e-9)
            self._expiry[where] = margin + self._drift[found.labels]
        self.counts = np.bincount(self.labels, rows.weights > 0 if rows.weighted else None, k)
        self.passes += 1
        self.scanned += len(found.labels)
        return int(moved)

    def update(self) -> np.ndarray:
        return self.rows.metric.centres(self.rows, self.labels, len(self.centres))

    def costs(self) -> np.ndarray:
        whole = len(self._found.cost) == self.rows.count
        return self._found.cost if whole else super().costs()
