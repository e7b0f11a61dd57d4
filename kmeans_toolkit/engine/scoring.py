"""Low-precision distances from a tile of sixteen rows to every centre, with an error bound.

A score stands for the squared distance less the row's squared length. It comes from float32 or,
in wide tables, from int16 copies of the rows, which multiply twice as fast.
"""

from typing import Any

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.distances import add_drift
from kmeans_toolkit.engine.simd import (
    PAIR_WIDTH,
    SIMD_WIDTH,
    add_pair_products,
    broadcast,
    integer_sum,
    load,
    maximum,
    minimum,
    sqrt,
    store,
    to_floats,
    where_less,
)

GROUP = 4  # centres scored at once
_GROUPS_OF_CODES = 2 if PAIR_WIDTH == 16 else 1  # as many as the registers hold
WINNER, MARGIN, CUTOFF, LENGTH = range(
    4
)  # rows of the `nearest` array, which has a column for each row
_TINY, _HUGE = 1e-32, 1e36  # squared lengths that float32 holds safely
_CODE_LENGTH = 32_000.0  # of a row in int16, so that no product of two overflows int32


@helper
def _rounding(columns: int) -> float:
    """float32's worst error in a squared distance, as a share of the two squared lengths."""
    return (2 * columns + 24) * 2.0**-24


@helper
def coding_error(columns: int) -> float:
    """int16's worst error in a score, as a share of the product of the two lengths."""
    return 2.1 * np.sqrt(columns) / _CODE_LENGTH


@kernel
def encode(data: np.ndarray, origin: np.ndarray, codes: np.ndarray, lengths: np.ndarray) -> None:
    """Each row, less the origin, as its length and its direction in int16."""
    for row in range(len(data)):
        square = 0.0
        for column in range(len(origin)):
            square += (data[row, column] - origin[column]) ** 2
        lengths[row] = np.sqrt(square)
        scale = _CODE_LENGTH / np.sqrt(max(square, 1e-200))
        for column in range(len(origin)):
            codes[row, column] = np.int32(np.rint((data[row, column] - origin[column]) * scale))


@helper
def bracket_costs(
    rows: Any, row: int, centres: Any, clusters: np.ndarray, count: int, costs: np.ndarray
) -> None:
    """The least and the most that a row can cost in the first `count` of these clusters.

    `rows` and `centres` are codes with their lengths. `clusters` must be valid, and the two rows of
    `costs` have room, up to a whole group.
    """
    (row_codes, row_lengths), (codes, lengths) = rows, centres
    columns, length = 2 * codes.shape[1], np.float64(row_lengths[row])
    for first in range(0, count, GROUP):
        a = b = c = d = broadcast(np.int32(0))
        for pair in range(0, codes.shape[1], SIMD_WIDTH):
            values = load(row_codes, row, pair)
            a = add_pair_products(a, values, load(codes, clusters[first], pair))
            b = add_pair_products(b, values, load(codes, clusters[first + 1], pair))
            c = add_pair_products(c, values, load(codes, clusters[first + 2], pair))
            d = add_pair_products(d, values, load(codes, clusters[first + 3], pair))
        costs[0, first], costs[0, first + 1] = integer_sum(a), integer_sum(b)
        costs[0, first + 2], costs[0, first + 3] = integer_sum(c), integer_sum(d)
    for place in range(count):
        other = np.float64(lengths[np.uintp(clusters[place])])
        squares, product = length**2 + other**2, length * other
        cost = squares - product * costs[0, place] * (2 / _CODE_LENGTH**2)
        slack = coding_error(columns) * product + _rounding(columns) * squares + _TINY
        costs[0, place], costs[1, place] = cost - slack if cost > slack else 0.0, cost + slack


@helper
def sharpen(
    scores: np.ndarray, nearest: np.ndarray, cluster: int, position: int, cost: float
) -> None:
    """Tighten a score, and its row's cutoff, with the exact cost."""
    length, rounding = nearest[LENGTH, position], 2.0**-20
    scores[cluster, position] = cost * (1 - rounding) - length
    cutoff = cost * (1 + rounding) - length * (1 - rounding) + _TINY
    if cutoff < nearest[CUTOFF, position]:
        nearest[CUTOFF, position] = cutoff


@kernel
def pack_centres(
    centres: np.ndarray,
    known: np.ndarray,
    origin: np.ndarray,
    packed: np.ndarray,
    drift: np.ndarray,
) -> float:
    """Lay the centres out for `score`, and return their largest squared length.

    Their moves since `known` are added to `drift`, and `known` is brought up to date.
    A row's score is its dot product with `packed[cluster, :-1]`, plus `packed[cluster, -1]`.
    """
    k, columns = centres.shape
    moves = np.empty(k)
    largest = 0.0
    for cluster in range(k):
        length = move = 0.0
        for column in range(columns):
            value = centres[cluster, column]
            move += (value - known[cluster, column]) ** 2
            known[cluster, column] = value
            length += (value - origin[column]) ** 2
            packed[cluster, column] = -2 * (value - origin[column])
        packed[cluster, columns] = length * (1 - _rounding(columns))
        moves[cluster] = np.sqrt(move)
        largest = max(largest, length)
    for padding in range(k, len(packed)):
        packed[padding, columns] = np.inf
    add_drift(drift, moves)
    return largest


@helper
def score(tile: np.ndarray, packed: np.ndarray, scores: np.ndarray, nearest: np.ndarray) -> None:
    columns, length = len(tile), broadcast(np.float32(0))
    for column in range(columns):
        length = length + load(tile, column, 0) * load(tile, column, 0)
    store(length, nearest, LENGTH, 0)
    for first in range(0, len(packed), GROUP):
        a, b = broadcast(packed[first, columns]), broadcast(packed[first + 1, columns])
        c, d = broadcast(packed[first + 2, columns]), broadcast(packed[first + 3, columns])
        for column in range(columns):
            values = load(tile, column, 0)
            a = a + values * broadcast(packed[first, column])
            b = b + values * broadcast(packed[first + 1, column])
            c = c + values * broadcast(packed[first + 2, column])
            d = d + values * broadcast(packed[first + 3, column])
        store(a, scores, first, 0)
        store(b, scores, first + 1, 0)
        store(c, scores, first + 2, 0)
        store(d, scores, first + 3, 0)


@helper
def _add_to_group(sums: Any, values: Any, codes: np.ndarray, first: int, pair: int) -> Any:
    return (
        add_pair_products(sums[0], values, broadcast(codes[first, pair])),
        add_pair_products(sums[1], values, broadcast(codes[first + 1, pair])),
        add_pair_products(sums[2], values, broadcast(codes[first + 2, pair])),
        add_pair_products(sums[3], values, broadcast(codes[first + 3, pair])),
    )


@helper
def _store_group(sums: Any, scores: np.ndarray, first: int) -> None:
    for member in range(GROUP):
        store(to_floats(sums[member]), scores, first + member, 0)


@helper
def score_codes(
    tile: np.ndarray,
    codes: np.ndarray,
    lengths: np.ndarray,
    packed: np.ndarray,
    scores: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """As `score`, from pairs of int16. `nearest[LENGTH]` must hold the rows' unsquared lengths.

    `codes` and `scores` have room for one group more than `packed`.
    """
    columns = packed.shape[1] - 1
    row_lengths = load(nearest, LENGTH, 0)
    store(row_lengths * row_lengths, nearest, LENGTH, 0)
    unit, error = (
        broadcast(np.float32(-2 / _CODE_LENGTH**2)),
        broadcast(np.float32(coding_error(columns))),
    )
    zero = broadcast(np.int32(0))
    for first in range(0, len(packed), GROUP * _GROUPS_OF_CODES):
        sums = more_sums = (zero, zero, zero, zero)
        for pair in range(len(tile)):
            values = load(tile, pair, 0)
            sums = _add_to_group(sums, values, codes, first, pair)
            if _GROUPS_OF_CODES > 1:
                more_sums = _add_to_group(more_sums, values, codes, first + GROUP, pair)
        _store_group(sums, scores, first)
        _store_group(more_sums, scores, first + GROUP)
    for cluster in range(len(packed)):
        product = (
            (load(scores, cluster, 0) * unit - error) * row_lengths * broadcast(lengths[cluster])
        )
        store(product + broadcast(packed[cluster, columns]), scores, cluster, 0)


@helper
def _slack(length: Any, columns: int) -> Any:
    return broadcast(np.float32(_rounding(columns))) * length + broadcast(np.float32(_TINY))


@helper
def least_distance(scored: Any, length: Any, columns: int) -> Any:
    """A lower bound on the distances behind these scores, of rows of this squared length."""
    return sqrt(maximum(scored + length - _slack(length, columns), broadcast(np.float32(0))))


@helper
def find_nearest(
    scores: np.ndarray, k: int, columns: int, largest: float, error: float, nearest: np.ndarray
) -> None:
    """Each row's nearest centre, and a lower bound on its margin: not positive if in doubt."""
    zero, one = broadcast(np.float32(0)), broadcast(np.float32(1))
    best = second = broadcast(np.float32(np.inf))
    winner = number = zero
    length = load(nearest, LENGTH, 0)
    for cluster in range(k):
        scored = load(scores, cluster, 0)
        winner = where_less(scored, best, number, winner)
        second = minimum(second, maximum(scored, best))
        best = minimum(scored, best)
        number = number + one
    rounding = broadcast(np.float32(_rounding(columns)))
    slack = _slack(length, columns)
    farthest = best + length + slack
    winner_length = minimum(
        broadcast(np.float32(largest)), broadcast(np.float32(4)) * (length + farthest)
    )
    farthest = farthest + (rounding + rounding) * winner_length
    if error:
        farthest = farthest + broadcast(np.float32(2 * error)) * sqrt(length) * sqrt(winner_length)
    margin = least_distance(second, length, columns) - sqrt(farthest)
    limit = broadcast(np.float32(_HUGE if largest < _HUGE and _rounding(columns) < 0.1 else -1))
    unknown = broadcast(np.float32(np.nan))
    store(winner, nearest, WINNER, 0)
    store(where_less(length, limit, margin, unknown), nearest, MARGIN, 0)
    store(where_less(length, limit, farthest - length + slack, unknown), nearest, CUTOFF, 0)
