"""The Euclidean assignment step: skip, screen, recheck.

1. A row's margin is the distance to its second-nearest centre less that to its nearest. While it
   exceeds the centres' drift, the row cannot have changed cluster, and is skipped. This is
   Hamerly's algorithm, with his two bounds kept as one number. In wide tables, `elkan.py` first
   renews the margins that it can.
2. The others are scored against every centre in low precision, sixteen rows at a time.
3. Where the scores' worst rounding could hide the winner, the rivals are compared in float64.

So the labels are those of exact arithmetic, whichever of the three settles a row.
"""

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.distances import gather
from kmeans_toolkit.engine.elkan import record_bounds
from kmeans_toolkit.engine.scoring import (
    CUTOFF,
    GROUP,
    LENGTH,
    MARGIN,
    WINNER,
    coding_error,
    find_nearest,
    score,
    score_codes,
    sharpen,
)
from kmeans_toolkit.engine.simd import PAIR_WIDTH, SIMD_WIDTH, load, scatter, trailing_zeros

_BATCH = 4096  # rows tested for skipping at once


@helper
def _list_unskipped(
    expiry: np.ndarray,
    drift: np.ndarray,
    labels: np.ndarray,
    start: int,
    stop: int,
    picked: np.ndarray,
) -> int:
    """List the rows that cannot be skipped, repeating the last to fill a tile."""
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
    for padding in range(count, count + SIMD_WIDTH):
        picked[padding] = picked[max(count - 1, 0)]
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
def _add_to_totals(
    data: np.ndarray, row: int, origin: np.ndarray, weight: float, totals: np.ndarray, slot: int
) -> None:
    columns, place = data.shape[1], np.uintp(slot)
    for column in range(columns):
        totals[place, column] += weight * (data[np.uintp(row), column] - np.float64(origin[column]))
    totals[place, columns] += weight
    totals[place, columns + 1] += 1.0 if weight > 0 else -1.0


@kernel
def assign_blocks(
    data: np.ndarray,
    weights: np.ndarray,
    origin: np.ndarray,
    row_codes: np.ndarray,
    row_lengths: np.ndarray,
    centres: np.ndarray,
    centre_codes: np.ndarray,
    centre_lengths: np.ndarray,
    packed: np.ndarray,
    largest: float,
    drift: np.ndarray,
    labels: np.ndarray,
    expiry: np.ndarray,
    travel: np.ndarray,
    bounds: np.ndarray,
    totals: np.ndarray,
    block_rows: int,
    first_block: int,
    last_block: int,
) -> tuple[int, int]:
    """Give rows their nearest centre. Returns how many moved, and how many were not skipped.

    `expiry` is the drift at which a row must be looked at again. `totals` has k rows a block: the
    weighted sums, the weight and the count of each cluster, changed only by rows that move.
    """
    k, columns = centres.shape
    picked = np.empty(_BATCH + SIMD_WIDTH, np.intp)
    tile, scores = (
        np.empty((columns, SIMD_WIDTH), np.float32),
        np.empty((len(packed) + GROUP, SIMD_WIDTH), np.float32),
    )
    nearest = np.empty((4, SIMD_WIDTH), np.float32)
    code_tile = np.empty(((columns + 1) // 2, SIMD_WIDTH), np.int32)
    no_offset = np.zeros(len(code_tile), np.int32)
    error = coding_error(columns) if len(row_codes) else 0.0
    expiries, moves = np.empty((1, SIMD_WIDTH)), np.empty((2, SIMD_WIDTH), np.int32)
    moved = scanned = 0
    for block in range(first_block, last_block):
        stop = min((block + 1) * block_rows, len(data))
        for start in range(block * block_rows, stop, _BATCH):
            count = _list_unskipped(expiry, drift, labels, start, min(start + _BATCH, stop), picked)
            scanned += count
            for first in range(0, count, SIMD_WIDTH):
                if PAIR_WIDTH and error:  # a constant, so other processors compile no int16 code
                    gather(row_codes, picked, first, no_offset, code_tile)
                    for position in range(SIMD_WIDTH):
                        nearest[LENGTH, position] = row_lengths[picked[first + position]]
                    score_codes(code_tile, centre_codes, centre_lengths, packed, scores, nearest)
                else:
                    gather(data, picked, first, origin, tile)
                    score(tile, packed, scores, nearest)
                find_nearest(scores, k, columns, largest, error, nearest)
                changed = np.intp(0)
                for position in range(SIMD_WIDTH):
                    row = picked[np.uintp(first + position)]
                    new, margin = (
                        np.intp(nearest[WINNER, position]),
                        np.float64(nearest[MARGIN, position]),
                    )
                    if not margin > 0:
                        new = _recheck(data, row, centres, scores, nearest, position)
                        margin = np.float64(0)
                    old = labels[np.uintp(row)]
                    expiries[0, position] = margin + drift[np.uintp(new)]
                    moves[0, position], moves[1, position] = old, new
                    changed |= np.intp(old != new) << position
                scatter(load(expiries, 0, 0), expiry, picked, first)
                if changed:
                    scatter(load(moves, 1, 0), labels, picked, first)
                if PAIR_WIDTH and len(bounds):
                    record_bounds(
                        scores, nearest, labels, picked, first, k, columns, travel, bounds
                    )
                changed &= (1 << min(count - first, SIMD_WIDTH)) - 1
                while changed and len(totals):
                    mover = trailing_zeros(changed)
                    changed &= changed - 1
                    row, old, new = picked[first + mover], moves[0, mover], np.intp(moves[1, mover])
                    weight = weights[row]
                    if weight > 0:
                        moved += 1
                        _add_to_totals(data, row, origin, weight, totals, block * k + new)
                        if old < k:
                            _add_to_totals(data, row, origin, -weight, totals, block * k + old)
    return moved, scanned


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
    for slot in range(len(totals)):
        cluster = slot % k
        for column in range(columns + 2):
            merged[cluster, column] += totals[slot, column]
    is_precise = True
    for cluster in range(k):
        weight, counts[cluster] = merged[cluster, columns], merged[cluster, columns + 1]
        size = 0.0
        for column in range(columns):
            size += abs(merged[cluster, column])
            means[cluster, column] = origin[column] + merged[cluster, column] / weight
        peaks[cluster, 0] = max(peaks[cluster, 0], size)
        peaks[cluster, 1] = max(peaks[cluster, 1], weight)
        if size < 1e-5 * peaks[cluster, 0] or weight < 1e-5 * peaks[cluster, 1]:
            is_precise = False
    return is_precise
