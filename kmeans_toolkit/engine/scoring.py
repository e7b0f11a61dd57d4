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
    absolute,
    add_pair_products,
    broadcast,
    floats,
    integer_sum,
    load,
    load_one,
    maximum,
    minimum,
    sqrt,
    store,
    to_floats,
    where_less,
)

GROUP = 4  # centres scored at once
_GROUPS_OF_CODES = 2 if PAIR_WIDTH == 16 else 1  # as many as the registers hold
SPARE_CENTRES = 2 * GROUP  # room that the last groups may overrun
# Rows of the `nearest` array, which has a column for each row of a tile.
WINNER, MARGIN, CUTOFF, LENGTH = range(4)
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
    """Each row, less the origin, as a direction in int16, its length and one over the code's."""
    for row in range(len(data)):
        square, code_square = 0.0, 0.0
        for column in range(len(origin)):
            square += (data[row, column] - origin[column]) ** 2
        scale = _CODE_LENGTH / np.sqrt(max(square, 1e-200))
        for column in range(len(origin)):
            code = np.rint((data[row, column] - origin[column]) * scale)
            codes[row, column] = np.int32(code)
            code_square += code * code
        lengths[row, 0], lengths[row, 1] = np.sqrt(square), 1 / np.sqrt(max(code_square, 1.0))


@kernel
def room_to_bracket(k: int) -> tuple[np.ndarray, np.ndarray]:
    """`clusters` that list all k, and `costs`, for `bracket_costs`."""
    clusters = np.zeros(k + 2 * SIMD_WIDTH, np.intp)
    for cluster in range(k):
        clusters[cluster] = cluster
    return clusters, np.zeros((2, len(clusters)), np.float32)


@helper
def bracket_costs(
    rows: Any, row: int, centres: Any, clusters: np.ndarray, count: int, costs: np.ndarray
) -> None:
    """The least and the most that a row can cost in the first `count` of these clusters.

    `rows` and `centres` are codes with their lengths. The two bounds go to the first two rows of
    `costs`. Coding turns a direction by a small angle, which changes a cosine in proportion to the
    sine: so the bracket is tightest where it matters, on near centres.
    """
    (row_codes, row_lengths), (codes, lengths) = rows, centres
    for first in range(0, count, GROUP):
        a = b = c = d = broadcast(np.int32(0))
        for pair in range(0, codes.shape[1], SIMD_WIDTH):
            values = load(row_codes, row, pair)
            a = add_pair_products(a, values, load(codes, clusters[first], pair))
            b = add_pair_products(b, values, load(codes, clusters[first + 1], pair))
            c = add_pair_products(c, values, load(codes, clusters[first + 2], pair))
            d = add_pair_products(d, values, load(codes, clusters[first + 3], pair))
        sums = integer_sum(a), integer_sum(b), integer_sum(c), integer_sum(d)
        for member in range(GROUP):
            place = np.uintp(first + member)
            cluster = np.uintp(clusters[place])
            costs[0, place] = np.float32(sums[member]) * lengths[cluster, 1]
            costs[1, place] = lengths[cluster, 0]
    length, unit = load_one(row_lengths, row, 0), load_one(row_lengths, row, 1)
    zero, one, rounding = (
        floats(0),
        floats(1),
        floats(_rounding(0)),
    )  # the sums themselves are exact
    error = floats(coding_error(2 * codes.shape[1]))
    for first in range(0, count, SIMD_WIDTH):
        cosine, other = load(costs, 0, first) * unit, load(costs, 1, first)
        squares, product = length * length + other * other, length * other
        sine = sqrt(absolute(one - cosine * cosine) + rounding)
        cost = squares - (product + product) * cosine
        slack = error * product * (sine + error) + rounding * squares + floats(_TINY)
        slack = where_less(squares, floats(_HUGE), slack, floats(np.inf))
        store(maximum(cost - slack, zero), costs, 0, first)
        store(cost + slack, costs, 1, first)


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
    A row of `packed` interleaves a group of centres: each one's constant, then its slopes.
    """
    k, columns = centres.shape
    moves = np.empty(k)
    largest = 0.0
    for cluster in range(k):
        group, member = divmod(cluster, GROUP)
        length = move = 0.0
        for column in range(columns):
            value = centres[cluster, column]
            move += (value - known[cluster, column]) ** 2
            known[cluster, column] = value
            length += (value - origin[column]) ** 2
            packed[group, GROUP * (column + 1) + member] = -2 * (value - origin[column])
        packed[group, member] = length * (1 - _rounding(columns))
        moves[cluster] = np.sqrt(move)
        largest = max(largest, length)
    add_drift(drift, moves)
    return largest


@helper
def score(tile: np.ndarray, packed: np.ndarray, scores: np.ndarray, nearest: np.ndarray) -> None:
    """Fill `scores`, and `nearest[LENGTH]` with the rows' squared lengths."""
    length = other_half = floats(0)  # two sums, so that neither waits for the other
    for column in range(1, len(tile), 2):
        length = length + load(tile, column - 1, 0) * load(tile, column - 1, 0)
        other_half = other_half + load(tile, column, 0) * load(tile, column, 0)
    if len(tile) % 2:
        length = length + load(tile, len(tile) - 1, 0) * load(tile, len(tile) - 1, 0)
    store(length + other_half, nearest, LENGTH, 0)
    for group in range(len(packed)):
        a, b = load_one(packed, group, 0), load_one(packed, group, 1)
        c, d = load_one(packed, group, 2), load_one(packed, group, 3)
        for column in range(len(tile)):
            values, slopes = load(tile, column, 0), GROUP * (column + 1)
            a = a + values * load_one(packed, group, slopes)
            b = b + values * load_one(packed, group, slopes + 1)
            c = c + values * load_one(packed, group, slopes + 2)
            d = d + values * load_one(packed, group, slopes + 3)
        store(a, scores, GROUP * group, 0)
        store(b, scores, GROUP * group + 1, 0)
        store(c, scores, GROUP * group + 2, 0)
        store(d, scores, GROUP * group + 3, 0)


@helper
def _add_to_group(sums: Any, values: Any, codes: np.ndarray, first: int, pair: int) -> Any:
    return (
        add_pair_products(sums[0], values, load_one(codes, first, pair)),
        add_pair_products(sums[1], values, load_one(codes, first + 1, pair)),
        add_pair_products(sums[2], values, load_one(codes, first + 2, pair)),
        add_pair_products(sums[3], values, load_one(codes, first + 3, pair)),
    )


@helper
def _store_group(sums: Any, scores: np.ndarray, first: int) -> None:
    store(to_floats(sums[0]), scores, first, 0)
    store(to_floats(sums[1]), scores, first + 1, 0)
    store(to_floats(sums[2]), scores, first + 2, 0)
    store(to_floats(sums[3]), scores, first + 3, 0)


@helper
def score_codes(
    tile: np.ndarray, centres: Any, k: int, columns: int, scores: np.ndarray, nearest: np.ndarray
) -> None:
    """As `score`, from pairs of int16. `nearest[LENGTH]` must hold the rows' unsquared lengths.

    The coded `centres` and `scores` have room for `SPARE_CENTRES` beyond k.
    """
    (codes, lengths), row_lengths = centres, load(nearest, LENGTH, 0)
    store(row_lengths * row_lengths, nearest, LENGTH, 0)
    zero = broadcast(np.int32(0))
    for first in range(0, k, GROUP * _GROUPS_OF_CODES):
        sums = more_sums = (zero, zero, zero, zero)
        for pair in range(len(tile)):
            values = load(tile, pair, 0)
            sums = _add_to_group(sums, values, codes, first, pair)
            if _GROUPS_OF_CODES > 1:
                more_sums = _add_to_group(more_sums, values, codes, first + GROUP, pair)
        _store_group(sums, scores, first)
        if _GROUPS_OF_CODES > 1:
            _store_group(more_sums, scores, first + GROUP)
    slope = floats(-2 / _CODE_LENGTH**2) * row_lengths
    error = floats(coding_error(columns)) * row_lengths
    rounded_down = floats(1 - _rounding(columns))
    for cluster in range(k):
        length = load_one(lengths, cluster, 0)
        per_length = load(scores, cluster, 0) * slope - error + rounded_down * length
        store(per_length * length, scores, cluster, 0)


@helper
def _slack(length: Any, columns: int) -> Any:
    return floats(_rounding(columns)) * length + floats(_TINY)


@helper
def least_distance(scored: Any, length: Any, columns: int) -> Any:
    """A lower bound on the distances behind these scores, of rows of this squared length."""
    return sqrt(maximum(scored + length - _slack(length, columns), floats(0)))


@helper
def find_nearest(
    scores: np.ndarray, k: int, columns: int, largest: float, error: float, nearest: np.ndarray
) -> None:
    """Each row's nearest centre, and a lower bound on its margin: not positive if in doubt."""
    zero, one = floats(0), floats(1)
    best = second = floats(np.inf)
    winner = number = zero
    length = load(nearest, LENGTH, 0)
    for cluster in range(k):
        scored = load(scores, cluster, 0)
        winner = where_less(scored, best, number, winner)
        second = minimum(second, maximum(scored, best))
        best = minimum(scored, best)
        number = number + one
    rounding = floats(_rounding(columns))
    slack = _slack(length, columns)
    farthest = best + length + slack
    winner_length = minimum(floats(largest), floats(4) * (length + farthest))
    farthest = farthest + (rounding + rounding) * winner_length
    if error:
        farthest = farthest + floats(2 * error) * sqrt(length) * sqrt(winner_length)
    margin = least_distance(second, length, columns) - sqrt(farthest)
    limit = floats(_HUGE if largest < _HUGE and _rounding(columns) < 0.1 else -1)
    unknown = floats(np.nan)
    store(winner, nearest, WINNER, 0)
    store(where_less(length, limit, margin, unknown), nearest, MARGIN, 0)
    store(where_less(length, limit, farthest - length + slack, unknown), nearest, CUTOFF, 0)
