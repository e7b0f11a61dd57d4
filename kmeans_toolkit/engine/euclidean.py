"""Rows under Euclidean distance. Dense ones are assigned by the kernel in `screening.py`."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from kmeans_toolkit.engine.codes import NO_CODES, Codes, capped_costs
from kmeans_toolkit.engine.compiling import kernel, read_only
from kmeans_toolkit.engine.distances import own_costs, pairwise
from kmeans_toolkit.engine.elkan import add_travel, no_bounds
from kmeans_toolkit.engine.rows import LocalRun, Matrix, Metric, Nearest, Rows
from kmeans_toolkit.engine.scoring import GROUP, SPARE_CENTRES, pack_centres
from kmeans_toolkit.engine.screening import assign_blocks
from kmeans_toolkit.engine.simd import PAIR_WIDTH
from kmeans_toolkit.engine.threads import over_ranges
from kmeans_toolkit.engine.totals import choose_origin, merge_blocks

_WIDE, _WORTH_ENCODING = 32, 10_000_000  # columns; multiplications in a pass
_VERY_WIDE = 128  # columns from which it pays to bound one distance at a time
_LEAST_BLOCK, _MOST_BLOCKS = 512, 32  # rows; enough blocks to share evenly between cores
_NO_BOUNDS = no_bounds(0, 0)
_NO_WEIGHTS = read_only(np.empty(0))


class Euclidean(Metric):
    """Squared straight-line distance, with means as centres."""

    name = "euclidean"
    exact_centre = squared = takes_sparse = built_in = True
    factor = 1.0  # the cost of a squared length of one

    @property
    def straight_line(self) -> bool:
        return self.squared

    def distance(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        costs = pairwise(rows, centres)
        return costs if self.factor == 1 else self.factor * costs

    def centres(self, rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
        return self.project(cluster_means(rows, labels, k))

    def hold(self, data: Matrix, weights: np.ndarray | None = None) -> Rows:
        return (EuclideanRows if isinstance(data, np.ndarray) else SparseRows)(data, weights, self)


def cluster_sums(rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
    data, sums = rows.data, np.zeros((k, rows.columns))
    labels = labels.astype(np.int32, copy=False)
    if rows.is_sparse:
        _add_sparse_rows(data.indptr, data.indices, data.data, rows.weights, labels, sums)
    else:
        _add_rows(data, rows.weights, labels, sums)
    return sums


def cluster_means(rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
    return cluster_sums(rows, labels, k) / np.bincount(labels, rows.weights, k)[:, None]


class SparseRows(Rows):
    metric: Euclidean

    @cached_property
    def _lengths(self) -> np.ndarray:
        return self.data.power(2).sum(axis=1)[:, None]

    def measure(self, centres: np.ndarray) -> Callable[[Any], np.ndarray]:
        slopes, lengths = np.ascontiguousarray(-2 * centres.T), (centres**2).sum(axis=1)

        def costs(which: Any) -> np.ndarray:
            squares = self.data[which] @ slopes + lengths + self._lengths[which]
            return self.metric.factor * np.maximum(squares, 0)

        return costs


class EuclideanRows(Rows):
    metric: Euclidean
    codes = NO_CODES

    def encode(self) -> None:
        """Keep an int16 copy for screening. It changes a pass's speed, and never its result."""
        if self.codes is NO_CODES and PAIR_WIDTH:
            some = np.sort(self.data[:: self.count // 100 + 1], axis=0)
            self.codes = Codes.of(self.data, some[len(some) // 2].copy(), self.count)

    def blocks(self, k: int) -> tuple[int, int]:
        """The size and number of blocks. The machine has no say, so sums round alike on all."""
        most = max(2**31 // (k * self.columns), 1)  # a block is never long enough to hold up Ctrl-C
        wanted = self.count / max(_LEAST_BLOCK, 64 * k)  # so that merging totals costs little
        blocks = 2 ** int(math.log2(min(max(wanted, 1), _MOST_BLOCKS)))
        size = max(min(-(-self.count // blocks), most), 16 * k)
        return size, -(-self.count // size)

    @cached_property
    def variance(self) -> float:
        size, blocks = self.blocks(1)
        moments = np.zeros((blocks, 2, self.columns))
        anchor = self.take(int(self.weights.argmax()))

        def add(first: int, last: int) -> None:
            _add_moments(self.data, self.weights, anchor, size, first, last, moments)

        over_ranges(add, blocks, self.data.size / 2 + 2 * self.count)
        mean, mean_square = moments.sum(axis=0) / self.weights.sum()
        return max(float((mean_square - mean**2).mean()), 0.0)

    def run(self, bounded: bool = True) -> EuclideanRun:
        return EuclideanRun(self, bounded)

    def _assign_once(self, centres: np.ndarray) -> EuclideanRun:
        run = EuclideanRun(self, bounded=True)
        run.start(centres, keep_totals=False)
        run.scan(centres)
        return run

    def labels(self, centres: np.ndarray) -> np.ndarray:
        return self._assign_once(centres).labels

    def nearest(self, centres: np.ndarray, only: np.ndarray | None = None) -> Nearest:
        """As for any rows, except that `runner_up` is a lower bound, good to float32."""
        if only is not None:
            return super().nearest(centres, only)
        # Without the codes: the search acts on the bound, and another thread may have made them.
        run = EuclideanRows(self.data, None, self.metric)._assign_once(centres)
        cost = run.costs()
        second = np.sqrt(cost)
        second += run.expiry * self.metric.factor**0.5
        np.square(second, out=second)
        if len(unsure := np.flatnonzero(run.expiry == 0)):  # float32 could not bound these
            second[unsure] = super().nearest(centres, unsure).runner_up
        return Nearest(run.labels, cost, second)

    def costs_under(self, centres: np.ndarray, caps: np.ndarray, k: int) -> np.ndarray:
        if self.columns < _VERY_WIDE or self.data.size * k <= _WORTH_ENCODING or not PAIR_WIDTH:
            return self.costs(centres)
        self.encode()
        coded = Codes.of(centres, self.codes.origin, len(centres)).arrays
        table, caps = np.empty((len(centres), self.count)), caps / self.metric.factor

        def measure(start: int, stop: int) -> None:
            capped_costs(self.data, self.codes.arrays, centres, coded, caps, start, stop, table)

        over_ranges(measure, self.count, self.work(len(centres)) / 4)
        return self.metric.factor * table

    def own_costs(self, centres: np.ndarray, labels: np.ndarray) -> np.ndarray:
        costs = np.empty(self.count)
        measure = partial(own_costs, self.data, centres, labels, costs)
        over_ranges(measure, self.count, self.data.size / 2 + 2 * self.count)
        return costs if self.metric.factor == 1 else self.metric.factor * costs


class EuclideanRun(LocalRun):
    """Keeps each row's margin and each cluster's running totals from one pass to the next."""

    rows: EuclideanRows

    def start(self, centres: np.ndarray, keep_totals: bool = True) -> None:
        rows, (k, columns) = self.rows, centres.shape
        self.centres = np.array(centres, np.float64, order="C")
        self.labels, self.counts = np.empty(rows.count, np.int32), np.empty(k)
        self.labels.fill(k)
        self.expiry, self._drift = np.zeros(rows.count), np.zeros(k + 1)
        self._origin = np.empty(columns, rows.data.dtype)
        choose_origin(self.centres, self._origin)
        self._packed = np.zeros((-(-k // GROUP), GROUP * (columns + 1)), np.float32)
        self._block_rows, self._blocks = rows.blocks(k)
        self._weights = rows.weights if rows.weighted else _NO_WEIGHTS
        self._totals = np.zeros((self._blocks * k * keep_totals, columns + 2))
        self._peaks = np.zeros((k, 2))
        self._row_work = 4 + columns / 3 + k * (columns + 6) / 40  # rough nanoseconds
        self._due: float = rows.count  # the last pass's distances, in whole rows
        self._bounds, self._travel = _NO_BOUNDS

    def scan(self, centres: np.ndarray) -> int:
        """Give each row its nearest centre, and return how many moved."""
        if not self.bounded:
            self.expiry.fill(0)
        rows, origin, wide = self.rows, self._origin, None
        if rows.codes is not NO_CODES:
            origin, wide = rows.codes.origin, self._wide_state(centres)
        largest = pack_centres(centres, self.centres, origin, self._packed, self._drift)
        assign = partial(
            assign_blocks, rows.data, self._weights, self._origin, self.centres, self._packed,
            largest, self._drift, self.labels, self.expiry, self._totals, wide, self._block_rows,
        )  # fmt: skip
        work = rows.count + self._bounds.size + self._due * self._row_work
        moved = measured = 0
        for part_moved, part_measured in over_ranges(assign, self._blocks, work):
            moved += part_moved
            measured += part_measured
        self._due = measured / len(centres)
        return moved

    def _wide_state(self, centres: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        """The codes of the rows and these centres, and Elkan's travel and bounds."""
        rows, k = self.rows, len(centres)
        if len(self._bounds):
            add_travel(self._travel, self.centres, centres)
        elif self.passes and self.bounded and rows.columns >= max(k, _VERY_WIDE):
            # With no more centres than columns, they take about the room of float32 rows.
            self._bounds, self._travel = no_bounds(rows.count, k)
        coded = Codes.of(centres, rows.codes.origin, k + SPARE_CENTRES)
        return (rows.codes.arrays, coded.arrays), self._travel, self._bounds

    def assign(self, centres: np.ndarray) -> int:
        if not self.passes:
            self.start(centres)
        if self.rows.columns >= _WIDE and self._due * centres.size > _WORTH_ENCODING:
            self.rows.encode()
        moved = self.scan(centres)
        self.passes += 1
        self.scanned += self._due
        if not self._merge():  # the running totals have lost their precision
            self.start(centres)
            self.scan(centres)
            self._merge()
        return moved

    def _merge(self) -> bool:
        self._means = np.empty(self.centres.shape)
        return merge_blocks(self._totals, self._origin, self._peaks, self._means, self.counts)

    def update(self) -> np.ndarray:
        return self.rows.metric.project(self._means)


@kernel
def _add_rows(data: np.ndarray, weights: np.ndarray, labels: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(data)):
        cluster, weight = np.uint32(labels[row]), weights[row]
        for column in range(data.shape[1]):
            sums[cluster, column] += weight * data[row, column]


@kernel
def _add_sparse_rows(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(labels)):
        for cell in range(starts[row], starts[row + 1]):
            sums[labels[row], columns[cell]] += weights[row] * values[cell]


@kernel
def _add_moments(
    data: np.ndarray,
    weights: np.ndarray,
    anchor: np.ndarray,
    block_rows: int,
    first_block: int,
    last_block: int,
    moments: np.ndarray,
) -> None:
    for block in range(first_block, last_block):
        sums, squares = np.zeros(len(anchor)), np.zeros(len(anchor))
        for row in range(block * block_rows, min((block + 1) * block_rows, len(data))):
            weight = weights[np.uintp(row)]
            for column in range(len(anchor)):
                value = data[np.uintp(row), column] - anchor[column]
                sums[column] += weight * value
                squares[column] += weight * value * value
        for column in range(len(anchor)):
            moments[block, 0, column], moments[block, 1, column] = sums[column], squares[column]
