"""Exact distances, in float64, from rows to centres."""

from enum import IntEnum

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel, read_only
from kmeans_toolkit.engine.simd import (
    SIMD_WIDTH,
    SQUARE,
    absolute,
    broadcast,
    load,
    maximum,
    minimum,
    store,
    transpose_rows,
    where_less,
)


class Form(IntEnum):
    SQUARED = 0
    ABSOLUTE = 1
    OVERLAP = 2


def pairwise(
    rows: np.ndarray,
    centres: np.ndarray,
    form: Form = Form.SQUARED,
    categorical: int = 0,
    mismatch: float = 1.0,
) -> np.ndarray:
    """A rows × centres table. Each of the last `categorical` columns adds `mismatch` or nothing."""
    out = np.empty((len(centres), len(rows)))
    centres = read_only(centres.astype(np.float64, copy=False))
    _pairwise(read_only(rows), centres, int(form), categorical, float(mismatch), out)
    return out.T


@helper
def gather(
    data: np.ndarray, picked: np.ndarray, first: int, origin: np.ndarray, tile: np.ndarray
) -> None:
    """Lay sixteen picked rows, less the origin, side by side: one column to a row of `tile`."""
    columns = len(origin)
    if columns < SQUARE:
        for column in range(columns):
            offset = origin[column]
            for position in range(SIMD_WIDTH):
                tile[column, position] = (
                    data[np.uintp(picked[np.uintp(first + position)]), column] - offset
                )
        return
    for position in range(0, SIMD_WIDTH, SQUARE):
        transpose_rows(data, picked, first + position, origin, tile, position)


@helper
def squared_distance(data: np.ndarray, row: int, centres: np.ndarray, cluster: int) -> float:
    total = 0.0
    for column in range(data.shape[1]):
        difference = data[np.uintp(row), column] - centres[np.uintp(cluster), column]
        total += difference * difference
    return total


@kernel
def _pairwise(
    data: np.ndarray,
    centres: np.ndarray,
    form: int,
    categorical: int,
    mismatch: float,
    out: np.ndarray,
) -> None:
    rows, columns = data.shape
    numeric = columns - categorical
    tile = np.empty((columns + 1, SIMD_WIDTH))
    picked = np.empty(SIMD_WIDTH, np.intp)
    origin = np.zeros(columns, data.dtype)
    zero = broadcast(0.0)
    for first in range(0, rows, SIMD_WIDTH):
        for position in range(SIMD_WIDTH):
            picked[position] = min(first + position, rows - 1)
        gather(data, picked, np.intp(0), origin, tile)
        for cluster in range(len(centres)):
            total = zero
            if form == Form.SQUARED.value:
                for column in range(numeric):
                    difference = load(tile, column, 0) - broadcast(centres[cluster, column])
                    total = total + difference * difference
            elif form == Form.ABSOLUTE.value:
                for column in range(numeric):
                    total = total + absolute(
                        load(tile, column, 0) - broadcast(centres[cluster, column])
                    )
            else:
                width, height = load(tile, 0, 0), load(tile, 1, 0)
                anchor_width, anchor_height = (
                    broadcast(centres[cluster, 0]),
                    broadcast(centres[cluster, 1]),
                )
                shared = minimum(width, anchor_width) * minimum(height, anchor_height)
                union = width * height + anchor_width * anchor_height - shared
                total = maximum(broadcast(1.0) - shared / union, zero)
            for column in range(numeric, columns):
                apart = absolute(load(tile, column, 0) - broadcast(centres[cluster, column]))
                total = total + where_less(zero, apart, broadcast(mismatch), zero)
            if first + SIMD_WIDTH <= rows:
                store(total, out, cluster, first)
            else:
                store(total, tile, columns, 0)
                for position in range(rows - first):
                    out[cluster, first + position] = tile[columns, position]


@kernel
def two_nearest(
    costs: np.ndarray, labels: np.ndarray, best: np.ndarray, second: np.ndarray
) -> None:
    """From a centres × rows table, each row's nearest centre and its two lowest costs."""
    for row in range(costs.shape[1]):
        labels[row], best[row], second[row] = 0, np.inf, np.inf
    for cluster in range(costs.shape[0]):
        for row in range(costs.shape[1]):
            cost, lowest = costs[cluster, row], best[row]
            labels[row] = cluster if cost < lowest else labels[row]
            second[row] = min(second[row], max(cost, lowest))
            best[row] = min(cost, lowest)


@kernel
def own_costs(
    data: np.ndarray,
    centres: np.ndarray,
    labels: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Some rows' squared distances to their own centres."""
    for row in range(start, stop):
        out[np.uintp(row)] = squared_distance(data, row, centres, labels[np.uintp(row)])


@kernel
def add_drift(drift: np.ndarray, moves: np.ndarray) -> None:
    """Add to each cluster the most by which these moves of the centres can cut a row's margin.

    A row's margin is the distance to its second-nearest centre less that to its nearest. By the
    triangle inequality it shrinks by at most its own centre's move plus the longest other move.
    """
    longest = runner_up = 0.0
    for move in moves:
        runner_up = max(runner_up, min(move, longest))
        longest = max(longest, move)
    for cluster in range(len(moves)):
        drift[cluster] += moves[cluster] + (runner_up if moves[cluster] == longest else longest)
        drift[cluster] *= 1 + 1e-15  # rounded up, or one huge move would swallow later small ones
