"""Elkan's bounds: a lower bound on the distance from each row to each centre.

Hamerly's one margin is used up by whichever centre moves most, which in a wide table leaves few
rows to skip. These bounds name the few centres that could have come nearer, and measure only those.
They can only renew a row's margin: a row that may have moved is left to `screening.py`.

A row of `bounds` has a lower bound for each other centre, plus how far that centre had travelled
by then, so that it needs no update. Its last place has the upper bound for the row's own centre,
less that centre's travel. `travel` has one row: the length of each centre's path, rounded up.
"""

from typing import Any

import numpy as np

from kmeans_toolkit.engine.compiling import helper
from kmeans_toolkit.engine.scoring import CUTOFF, LENGTH, bracket_costs, least_distance
from kmeans_toolkit.engine.simd import (
    SIMD_WIDTH,
    broadcast,
    floats,
    less_bits,
    load,
    lowest,
    minimum,
    prefetch,
    store,
    trailing_zeros,
    where_less,
)

_DOWN, _UP = np.float32(1 - 2.0**-21), np.float32(1 + 2.0**-21)  # outweigh float32's rounding
FARTHEST = 1e30  # of travel, so that no bound overflows float32
_AHEAD = 12  # rows between asking for one's memory and using it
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
    endless, zero = floats(np.inf), floats(0)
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
def _upper(bounds: np.ndarray, row: int, travelled: float) -> float:
    return np.float64(bounds[np.uintp(row), bounds.shape[1] - 1]) + travelled


@helper
def renew_by_bounds(
    picked: np.ndarray,
    count: int,
    travel: np.ndarray,
    bounds: np.ndarray,
    drift: np.ndarray,
    labels: np.ndarray,
    expiry: np.ndarray,
) -> int:
    """Renew and strike off the `picked` rows whose bounds keep them. Returns how many are left."""
    left = 0
    for place in range(count):
        prefetch(bounds, picked[min(place + _AHEAD, count - 1)])
        row = np.uintp(picked[place])
        own, least = np.uintp(labels[row]), floats(np.inf)
        for first in range(0, travel.shape[1], SIMD_WIDTH):
            least = minimum(least, load(bounds, row, first) - load(travel, 0, first))
        margin = lowest(least) - _upper(bounds, row, travel[0, own])
        expiry[row] = margin + drift[own]  # a row that is left gets another
        picked[left] = row
        left += not margin > 0
    return left


@helper
def _list_rivals(
    bounds: np.ndarray, row: int, travel: np.ndarray, upper: float, clusters: np.ndarray
) -> tuple[int, float]:
    """List, from place 1, the centres that may be within `upper`.

    Returns where the list ends, and the least lower bound of the other centres.
    """
    count, limit = 1, floats(upper)
    least = endless = floats(np.inf)
    for start in range(0, travel.shape[1], 64):
        near = np.intp(0)
        for first in range(start, min(start + 64, travel.shape[1]), SIMD_WIDTH):
            lowers = load(bounds, row, first) - load(travel, 0, first)
            near |= less_bits(lowers, limit) << (first - start)
            least = minimum(least, where_less(lowers, limit, endless, lowers))
        while near:
            clusters[np.uintp(count)] = start + trailing_zeros(near)
            count += 1
            near &= near - 1
    return count, lowest(least)


@helper
def renew_by_rivals(
    picked: np.ndarray,
    count: int,
    codes: Any,
    k: int,
    travel: np.ndarray,
    bounds: np.ndarray,
    drift: np.ndarray,
    labels: np.ndarray,
    expiry: np.ndarray,
    clusters: np.ndarray,
    costs: np.ndarray,
) -> tuple[int, int]:
    """As `renew_by_bounds`, after measuring the rivals. Also returns how many distances that took.

    `clusters` and `costs` are room for a row's own centre and then its rivals.
    """
    rows, centres = codes
    left = measured = 0
    for place in range(count):
        prefetch(rows[0], picked[min(place + 1, count - 1)])
        row = picked[place]
        own = clusters[0] = labels[row]
        upper = _upper(bounds, row, travel[0, own])
        listed, lower = _list_rivals(bounds, row, travel, upper, clusters)
        if listed <= _RIVAL_SHARE * k:
            bracket_costs(rows, row, centres, clusters, listed, costs)
            measured += listed
            upper = min(upper, np.sqrt(costs[1, 0]) * _UP)
            _set_upper(bounds, row, upper, travel[0, own])
            for number in range(1, listed):
                rival = np.uintp(clusters[number])
                bound = np.sqrt(costs[0, number]) * _DOWN
                bounds[np.uintp(row), rival] = (bound + travel[0, rival]) * _DOWN
                lower = min(lower, bound)
            if lower > upper:
                expiry[row] = lower - upper + drift[own]
                continue
        picked[left] = row
        left += 1
    return left, measured
