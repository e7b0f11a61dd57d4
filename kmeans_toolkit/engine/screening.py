"""The Euclidean assignment step: skip, screen, recheck.

1. A row's margin is the distance to its second-nearest centre less that to its nearest. While it
   exceeds the centres' drift, the row cannot have changed cluster, and is skipped. This is
   Hamerly's algorithm, with his two bounds kept as one number. In wide tables, `elkan.py` first
   renews the margins that it can.
2. The others are scored against every centre in low precision, sixteen rows at a time.
3. Where the scores' worst rounding could hide the winner, the rivals are compared in float64.

So the labels are those of exact arithmetic, whichever of the three settles a row.
"""

from typing import Any

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.distances import gather
from kmeans_toolkit.engine.elkan import FARTHEST, record_bounds, renew_by_bounds, renew_by_rivals
from kmeans_toolkit.engine.scoring import (
    CUTOFF,
    LENGTH,
    MARGIN,
    SPARE_CENTRES,
    WINNER,
    coding_error,
    find_nearest,
    room_to_bracket,
    score,
    score_codes,
    sharpen,
)
from kmeans_toolkit.engine.simd import (
    SIMD_WIDTH,
    floats,
    less_bits,
    load,
    prefetch,
    scatter,
    trailing_zeros,
)
from kmeans_toolkit.engine.totals import move_totals

_BATCH = 2048  # rows tested for skipping at once
_WHOLE_TILE = (1 << SIMD_WIDTH) - 1  # a bit for each row


@helper
def _list_unskipped(
    expiry: np.ndarray,
    drift: np.ndarray,
    labels: np.ndarray,
    start: int,
    stop: int,
    picked: np.ndarray,
) -> int:
    """List the rows that cannot be skipped, and return their number."""
    count = 0
    for first in range(start, stop, 64):
        # Bits in a register: a write whose address hangs on a test would stall the next reads.
        due = np.intp(0)
        for bit in range(min(64, stop - first)):
            row = np.uintp(first + bit)
            due |= np.intp(expiry[row] <= drift[np.uint32(labels[row])]) << bit
        while due:
            picked[np.uintp(count)] = first + trailing_zeros(due)
            count += 1
            due &= due - 1
    return count


@helper
def _recheck(
    data: np.ndarray,
    row: int,
    centres: np.ndarray,
    scores: np.ndarray,
    nearest: np.ndarray,
    position: int,
) -> int:
    """The nearest centre in float64, among those that the scores do not rule out.

    Distances that differ by no more than the centres' own rounding are a tie, which the first
    centre wins. Ties then break alike wherever the data's origin lies.
    """
    winner, to_beat, cutoff = 0, np.inf, nearest[CUTOFF, position]
    for cluster in range(len(centres)):
        if scores[cluster, position] > cutoff:
            continue
        cost = noise = 0.0
        for column in range(data.shape[1]):
            difference = data[row, column] - centres[cluster, column]
            cost += difference * difference
            noise += abs(difference * centres[cluster, column])
        sharpen(scores, nearest, cluster, position, cost)
        if cost == 0:  # a centre put on a row must get it, however near the others are
            return cluster
        noise = noise * 2.0**-51 + cost * 2.0**-42
        if cost + noise < to_beat:
            winner, to_beat = cluster, cost - noise
    return winner


@helper
def _settle_doubts(
    data: np.ndarray,
    picked: np.ndarray,
    first: int,
    centres: np.ndarray,
    scores: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Recheck the rows of a tile that have no sure margin."""
    doubts = waiting = _WHOLE_TILE ^ less_bits(floats(0), load(nearest, MARGIN, 0))
    while waiting:
        prefetch(data, picked[first + trailing_zeros(waiting)])
        waiting &= waiting - 1
    while doubts:
        position = trailing_zeros(doubts)
        doubts &= doubts - 1
        winner = _recheck(data, picked[first + position], centres, scores, nearest, position)
        nearest[WINNER, position], nearest[MARGIN, position] = winner, 0


@kernel
def assign_blocks(
    data: np.ndarray,
    weights: np.ndarray,
    origin: np.ndarray,
    centres: np.ndarray,
    packed: np.ndarray,
    largest: float,
    drift: np.ndarray,
    labels: np.ndarray,
    expiry: np.ndarray,
    totals: np.ndarray,
    wide: Any,
    block_rows: int,
    first_block: int,
    last_block: int,
) -> tuple[int, int]:
    """Give rows their nearest centre. Returns how many moved, and how many distances that took.

    `weights` is empty if all are one. `expiry` is the drift at which a row must be looked at again.
    `totals` may be empty. `wide` has the codes of the rows and centres, then Elkan's travel and
    bounds, which may be empty too. If it is None, none of their code is compiled.
    """
    k, columns = centres.shape
    picked, movers = np.empty(_BATCH + 2 * SIMD_WIDTH, np.intp), np.empty((_BATCH, 3), np.intp)
    scores = np.empty((k + SPARE_CENTRES, SIMD_WIDTH), np.float32)
    nearest = np.empty((4, SIMD_WIDTH), np.float32)
    expiries, moves = np.empty((1, SIMD_WIDTH)), np.empty((2, SIMD_WIDTH), np.int32)
    tile, error = np.empty((columns, SIMD_WIDTH), np.float32), 0.0
    if wide is not None:
        codes, travel, bounds = wide
        (row_codes, row_lengths), coded_centres = codes
        code_tile = np.empty(((columns + 1) // 2, SIMD_WIDTH), np.int32)
        no_offset, error = np.zeros(len(code_tile), np.int32), coding_error(columns)
        rivals, costs = room_to_bracket(k)
        renews = len(bounds) and travel.max() < FARTHEST
    moved = measured = 0
    for block in range(first_block, last_block):
        stop = min((block + 1) * block_rows, len(data))
        for start in range(block * block_rows, stop, _BATCH):
            count = _list_unskipped(expiry, drift, labels, start, min(start + _BATCH, stop), picked)
            if wide is not None:  # noqa: SIM102 (numba prunes only a plain test)
                if renews:
                    count = renew_by_bounds(picked, count, travel, bounds, drift, labels, expiry)
                    count, distances = renew_by_rivals(
                        picked, count, codes, k, travel, bounds,
                        drift, labels, expiry, rivals, costs,
                    )  # fmt: skip
                    measured += distances
            measured += count * k
            for padding in range(count, count + 2 * SIMD_WIDTH):  # the last tile, and its prefetch
                picked[padding] = picked[max(count - 1, 0)]
            moving = 0
            for first in range(0, count, SIMD_WIDTH):
                if wide is None:
                    gather(data, picked, first, origin, tile)
                    for position in range(first + SIMD_WIDTH, first + 2 * SIMD_WIDTH):
                        prefetch(data, picked[np.uintp(position)])
                    score(tile, packed, scores, nearest)
                else:
                    gather(row_codes, picked, first, no_offset, code_tile)
                    for position in range(SIMD_WIDTH):
                        nearest[LENGTH, position] = row_lengths[picked[first + position], 0]
                        prefetch(row_codes, picked[first + position + SIMD_WIDTH])
                    score_codes(code_tile, coded_centres, k, columns, scores, nearest)
                find_nearest(scores, k, columns, largest, error, nearest)
                _settle_doubts(data, picked, first, centres, scores, nearest)
                changed = np.intp(0)  # a bit for each row
                for position in range(SIMD_WIDTH):
                    old = labels[np.uintp(picked[np.uintp(first + position)])]
                    new = np.int32(nearest[WINNER, position])
                    expiries[0, position] = nearest[MARGIN, position] + drift[np.uint32(new)]
                    moves[0, position], moves[1, position] = old, new
                    changed |= np.intp(old != new) << position
                scatter(load(expiries, 0, 0), expiry, picked, first)
                if changed:
                    scatter(load(moves, 1, 0), labels, picked, first)
                if wide is not None:  # noqa: SIM102
                    if len(bounds):
                        record_bounds(
                            scores, nearest, labels, picked, first, k, columns, travel, bounds
                        )
                changed &= (1 << min(count - first, SIMD_WIDTH)) - 1
                while changed and len(totals):
                    mover, slot = np.uintp(trailing_zeros(changed)), np.uintp(moving)
                    changed &= changed - 1
                    movers[slot, 0] = picked[np.uintp(first) + mover]
                    movers[slot, 1], movers[slot, 2] = moves[0, mover], moves[1, mover]
                    moving += 1
            moved += move_totals(data, weights, origin, movers, moving, k, totals, block)
    return moved, measured
