"""Each cluster's running totals, which only the rows that move change.

`totals` has k rows for each block of the table: a cluster's weighted sums, less an origin, then its
weight and its count. Blocks are merged in order, so the thread count changes no sum.
"""

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.simd import prefetch

_ORIGIN_SAMPLE = 15  # centres, which are enough for rough quartiles
_LEAST_REMAINDER = 1e-5  # of its peak, below which a running total has lost too many digits


@helper
def _add_to_totals(
    data: np.ndarray, row: int, origin: np.ndarray, weight: float, totals: np.ndarray, slot: int
) -> None:
    columns, place = data.shape[1], np.uintp(slot)
    for column in range(columns):
        totals[place, column] += weight * (data[np.uintp(row), column] - np.float64(origin[column]))
    totals[place, columns] += weight
    totals[place, columns + 1] += 1.0 if weight > 0 else -1.0


@helper
def move_totals(
    data: np.ndarray,
    weights: np.ndarray,
    origin: np.ndarray,
    movers: np.ndarray,
    count: int,
    k: int,
    totals: np.ndarray,
    block: int,
) -> int:
    """Carry rows between clusters' totals, and return how many had weight.

    `movers` lists each one's number, old cluster (k for none) and new cluster.
    """
    moved = 0
    for number in range(count):
        prefetch(data, movers[min(number + 2, count - 1), 0])
        row, old, new = movers[number, 0], movers[number, 1], movers[number, 2]
        weight = weights[np.uintp(row)] if len(weights) else 1.0
        if weight > 0:
            moved += 1
            _add_to_totals(data, row, origin, weight, totals, block * k + new)
            if old < k:
                _add_to_totals(data, row, origin, -weight, totals, block * k + old)
    return moved


@kernel
def choose_origin(centres: np.ndarray, origin: np.ndarray) -> None:
    """A point to measure from: zero, except in columns whose offset would swamp their spread."""
    count = min(len(centres), _ORIGIN_SAMPLE)
    ordered, last = np.empty(count), count - 1
    for column in range(len(origin)):
        for number in range(count):  # an insertion sort, as numba's own takes a second to compile
            value, place = centres[number * len(centres) // count, column], number
            while place and ordered[place - 1] > value:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place] = value
        middle, spread = ordered[last // 2], ordered[last - last // 4] - ordered[last // 4]
        origin[column] = middle if abs(middle) > 2 * spread else 0


@kernel
def merge_blocks(
    totals: np.ndarray, origin: np.ndarray, peaks: np.ndarray, means: np.ndarray, counts: np.ndarray
) -> bool:
    """Add the blocks' totals in order, into `means` and `counts`.

    Returns False when a cluster has lost so much weight or so far a row that its running totals
    are mostly rounding, and must be summed afresh.
    """
    k, columns = means.shape
    merged = np.zeros((k, columns + 2))
    for first in range(0, len(totals), k):
        for cluster in range(k):
            for column in range(columns + 2):
                merged[cluster, column] += totals[np.uintp(first + cluster), column]
    is_precise = True
    for cluster in range(k):
        weight, counts[cluster] = merged[cluster, columns], merged[cluster, columns + 1]
        size = 0.0
        for column in range(columns):
            size += abs(merged[cluster, column])
            means[cluster, column] = origin[column] + merged[cluster, column] / weight
        peaks[cluster, 0] = max(peaks[cluster, 0], size)
        peaks[cluster, 1] = max(peaks[cluster, 1], weight)
        if (
            size < _LEAST_REMAINDER * peaks[cluster, 0]
            or weight < _LEAST_REMAINDER * peaks[cluster, 1]
        ):
            is_precise = False
    return is_precise
