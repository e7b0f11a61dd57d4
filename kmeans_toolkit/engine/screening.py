"""The Euclidean assignment step: skip, screen, recheck.

1. A row whose margin outlasts its cluster's drift cannot have changed cluster, and is skipped.
2. The others are scored against every centre in float32, sixteen rows at a time.
3. Where float32's worst rounding could hide the winner, the rivals are compared in float64.

So the labels are those of exact arithmetic, whichever of the three settles a row.
"""

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.distances import add_drift, gather
from kmeans_toolkit.engine.lanes import (
    LANES,
    greatest,
    least,
    load,
    repeat,
    root,
    store,
    where_less,
)

GROUP = 4  # centres scored at once
_BATCH = 4096  # rows tested for skipping at once
_TINY, _HUGE = 1e-32, 1e36  # squared lengths that float32 holds safely
_WINNER, _MARGIN, _CUTOFF = range(3)  # rows of a tile's verdict


@helper
def _rounding(columns: int) -> float:
    """float32's worst error in a squared distance, as a share of the two squared lengths."""
    return (2 * columns + 24) * 2.0**-24


@kernel
def pack_centres(
    centres: np.ndarray,
    known: np.ndarray,
    origin: np.ndarray,
    packed: np.ndarray,
    drift: np.ndarray,
) -> float:
    """Move from the `known` centres to new ones. Returns their largest squared length.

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
def _score(tile: np.ndarray, packed: np.ndarray, scores: np.ndarray) -> None:
    columns = len(tile)
    for first in range(0, len(packed), GROUP):
        a, b = repeat(packed[first, columns]), repeat(packed[first + 1, columns])
        c, d = repeat(packed[first + 2, columns]), repeat(packed[first + 3, columns])
        for column in range(columns):
            values = load(tile, column, 0)
            a = a + values * repeat(packed[first, column])
            b = b + values * repeat(packed[first + 1, column])
            c = c + values * repeat(packed[first + 2, column])
            d = d + values * repeat(packed[first + 3, column])
        store(a, scores, first, 0)
        store(b, scores, first + 1, 0)
        store(c, scores, first + 2, 0)
        store(d, scores, first + 3, 0)


@helper
def _judge(
    tile: np.ndarray, scores: np.ndarray, k: int, largest: float, verdict: np.ndarray
) -> None:
    """Each row's winner, and its least possible margin: not positive when in doubt."""
    zero, one = repeat(np.float32(0)), repeat(np.float32(1))
    best = second = repeat(np.float32(np.inf))
    winner = number = length = zero
    for cluster in range(k):
        score = load(scores, cluster, 0)
        winner = where_less(score, best, number, winner)
        second = least(second, greatest(score, best))
        best = least(score, best)
        number = number + one
    for column in range(len(tile)):
        length = length + load(tile, column, 0) * load(tile, column, 0)
    rounding = repeat(np.float32(_rounding(len(tile))))
    slack = rounding * length + repeat(np.float32(_TINY))
    farthest = best + length + slack
    winner_length = least(repeat(np.float32(largest)), repeat(np.float32(4)) * (length + farthest))
    farthest = farthest + (rounding + rounding) * winner_length
    margin = root(greatest(second + length - slack, zero)) - root(farthest)
    limit = repeat(np.float32(_HUGE if largest < _HUGE and _rounding(len(tile)) < 0.1 else -1))
    unknown = repeat(np.float32(np.nan))
    store(winner, verdict, _WINNER, 0)
    store(where_less(length, limit, margin, unknown), verdict, _MARGIN, 0)
    store(where_less(length, limit, farthest - length + slack, unknown), verdict, _CUTOFF, 0)


@helper
def _recheck(
    data: np.ndarray, row: int, centres: np.ndarray, scores: np.ndarray, lane: int, cutoff: float
) -> int:
    """The nearest centre in float64, among those that the scores do not rule out.

    Distances that differ by no more than the centres' own rounding are a tie, which the first
    centre wins. Ties then break alike wherever the data's origin lies.
    """
    winner, to_beat = 0, np.inf
    for cluster in range(len(centres)):
        if scores[cluster, lane] > cutoff:
            continue
        cost = noise = 0.0
        for column in range(data.shape[1]):
            difference = data[row, column] - centres[cluster, column]
            cost += difference * difference
            noise += abs(difference * centres[cluster, column])
        if cost == 0:  # a centre put on a row must get it, however near the others are
            return cluster
        noise = noise * 2.0**-51 + cost * 2.0**-42
        if cost + noise < to_beat:
            winner, to_beat = cluster, cost - noise
    return winner


@helper
def _tally(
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
    centres: np.ndarray,
    packed: np.ndarray,
    largest: float,
    drift: np.ndarray,
    labels: np.ndarray,
    expiry: np.ndarray,
    totals: np.ndarray,
    block_rows: int,
    first_block: int,
    last_block: int,
) -> tuple[int, int]:
    """Give rows their nearest centre. Returns how many moved, and how many were not skipped.

    `expiry` is the drift at which a row must be looked at again. `totals` has k rows a block: the
    weighted sums, the weight and the count of each cluster, changed only by rows that move.
    """
    k = len(centres)
    picked = np.empty(_BATCH + LANES, np.intp)
    tile = np.empty((data.shape[1], LANES), np.float32)
    scores = np.empty((len(packed), LANES), np.float32)
    verdict = np.empty((3, LANES), np.float32)
    moved = scanned = 0
    for block in range(first_block, last_block):
        stop = min((block + 1) * block_rows, len(data))
        for start in range(block * block_rows, stop, _BATCH):
            count = 0
            for row in range(start, min(start + _BATCH, stop)):
                picked[np.uintp(count)] = row
                count += expiry[np.uintp(row)] <= drift[np.uintp(labels[np.uintp(row)])]
            for padding in range(count, count + LANES):
                picked[padding] = start
            scanned += count
            for first in range(0, count, LANES):
                gather(data, picked, first, origin, tile)
                _score(tile, packed, scores)
                _judge(tile, scores, k, largest, verdict)
                for lane in range(min(LANES, count - first)):
                    row = picked[np.uintp(first + lane)]
                    new, margin = (
                        np.intp(verdict[_WINNER, lane]),
                        np.float64(verdict[_MARGIN, lane]),
                    )
                    if not margin > 0:
                        new = _recheck(data, row, centres, scores, lane, verdict[_CUTOFF, lane])
                        margin = np.float64(0)
                    expiry[np.uintp(row)] = margin + drift[np.uintp(new)]
                    old = labels[np.uintp(row)]
                    if new == old:
                        continue
                    labels[np.uintp(row)] = new
                    if len(totals) and weights[row] > 0:
                        moved += 1
                        _tally(data, row, origin, weights[row], totals, block * k + new)
                        if old < k:
                            _tally(data, row, origin, -weights[row], totals, block * k + old)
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
    sound = True
    for cluster in range(k):
        weight, counts[cluster] = merged[cluster, columns], merged[cluster, columns + 1]
        size = 0.0
        for column in range(columns):
            size += abs(merged[cluster, column])
            means[cluster, column] = origin[column] + merged[cluster, column] / weight
        peaks[cluster, 0] = max(peaks[cluster, 0], size)
        peaks[cluster, 1] = max(peaks[cluster, 1], weight)
        if size < 1e-5 * peaks[cluster, 0] or weight < 1e-5 * peaks[cluster, 1]:
            sound = False
    return sound
