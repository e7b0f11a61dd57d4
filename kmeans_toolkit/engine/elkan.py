"""Elkan's bounds: a lower bound on the distance from each row to each centre.

Hamerly's one margin is used up by whichever centre moves most, which in a wide table leaves few
rows to skip. These bounds name the few centres that could have come nearer, and measure only those.
They can only renew a row's margin: a row that may have moved is left to `screening.py`.

A row of `bounds` has a lower bound for each other centre, plus how far that centre had travelled
by then, so that it needs no update. Its last place has the upper bound for the row's own centre,
less that centre's travel. `travel` has one row: the length of each centre's path, rounded up.
"""

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.scoring import CUTOFF, GROUP, LENGTH, bracket_costs, least_distance
from kmeans_toolkit.engine.simd import (
    SIMD_WIDTH,
    broadcast,
    less_bits,
    load,
    lowest,
    minimum,
    store,
    trailing_zeros,
    where_less,
)

_DOWN, _UP = np.float32(1 - 2.0**-21), np.float32(1 + 2.0**-21)  # outweigh float32's rounding
_FARTHEST = 1e30  # of travel, so that no bound overflows float32
_RIVAL_SHARE = 0.3  # of the centres, beyond which it is quicker to score them all in a tile


def no_bounds(rows: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    """`bounds` that rule nothing out, and the `travel` of centres that have not moved."""
    places = -(-k // SIMD_WIDTH) * SIMD_WIDTH
    travel = np.zeros((1, places), np.float32)
    travel[0, k:] = -np.inf  # the padding is never a rival
    bounds = np.zeros((rows, places + 1), np.float32)
    bounds[:, -1] = np.inf
    return bounds, travel


def add_travel(travel: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    moves = np.linalg.norm(after - before, axis=1)
    with np.errstate(over="ignore"):
        travel[0, : len(moves)] = (travel[0, : len(moves)] + moves) * _UP


@helper
def record_bounds(
    scores: np.ndarray,
    nearest: np.ndarray,
    labels: np.ndarray,
    picked: np.ndarray,
    first: int,
    k: int,
    columns: int,
    travel: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Renew all the bounds of a tile's rows from their scores, which this overwrites."""
    length, cutoff = load(nearest, LENGTH, 0), load(nearest, CUTOFF, 0)
    endless, zero = broadcast(np.float32(np.inf)), broadcast(np.float32(0))
    for cluster in range(k):
        lower = least_distance(load(scores, cluster, 0), length, columns)
        lower = (lower + broadcast(travel[0, cluster])) * broadcast(_DOWN)
        store(where_less(cutoff, endless, lower, zero), scores, cluster, 0)
    for position in range(SIMD_WIDTH):
        row = np.uintp(picked[first + position])
        own = labels[row]
        for cluster in range(k):
            bounds[row, cluster] = scores[cluster, position]
        upper = np.sqrt(nearest[CUTOFF, position] + nearest[LENGTH, position])
        _set_upper(bounds, row, upper, travel[0, own])
        bounds[row, own] = np.inf


@helper
def _set_upper(bounds: np.ndarray, row: int, upper: float, travelled: float) -> None:
    bounds[row, bounds.shape[1] - 1] = upper * _UP - travelled * _DOWN


@helper
def _least_lower(bounds: np.ndarray, row: int, travel: np.ndarray) -> float:
    least = broadcast(np.float32(np.inf))
    for first in range(0, travel.shape[1], SIMD_WIDTH):
        least = minimum(least, load(bounds, row, first) - load(travel, 0, first))
    return lowest(least)


@kernel
def renew_margins(
    rows: tuple[np.ndarray, np.ndarray],
    centres: tuple[np.ndarray, np.ndarray],
    k: int,
    travel: np.ndarray,
    drift: np.ndarray,
    labels: np.ndarray,
    expiry: np.ndarray,
    bounds: np.ndarray,
) -> int:
    """Put off the expiry of rows that provably stay. Returns how many distances that took."""
    if not travel.max() < _FARTHEST:
        return 0
    clusters = np.zeros(travel.shape[1] + GROUP, np.intp)  # a row's own, then its rivals
    costs = np.empty((2, len(clusters)))
    measured = 0
    for row in range(len(labels)):
        own = np.uintp(labels[row])
        if expiry[row] > drift[own]:
            continue
        upper = np.float64(bounds[row, bounds.shape[1] - 1]) + travel[0, own]
        lower = _least_lower(bounds, row, travel)
        if not lower > upper:
            clusters[0], count = own, 1
            for first in range(0, travel.shape[1], SIMD_WIDTH):
                lowers = load(bounds, row, first) - load(travel, 0, first)
                near = less_bits(lowers, broadcast(np.float32(upper)))
                while near:
                    clusters[count] = first + trailing_zeros(near)
                    count += 1
                    near &= near - 1
            if count > _RIVAL_SHARE * k:
                continue
            bracket_costs(rows, row, centres, clusters, count, costs)
            measured += count
            if np.sqrt(costs[1, 0]) < upper:
                upper = np.sqrt(costs[1, 0])
                _set_upper(bounds, row, upper, travel[0, own])
            for place in range(1, count):
                rival = np.uintp(clusters[place])
                bound = (min(np.sqrt(costs[0, place]), _FARTHEST) + travel[0, rival]) * _DOWN
                bounds[row, rival] = max(bounds[row, rival], bound)
            lower = _least_lower(bounds, row, travel)
        if lower > upper:
            expiry[row] = lower - upper + drift[own]
    return measured
