"""Optimal k-means on one column, by dynamic programming, as in Ckmeans.1d.dp."""

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.rows import Rows


def exact_centres(rows: Rows, k: int) -> np.ndarray:
    values, codes = np.unique(rows.data[:, 0].astype(np.float64), return_inverse=True)
    weights = np.bincount(codes, rows.weights)
    values, weights = values[weights > 0], weights[weights > 0]
    starts = _cluster_starts(_shorten_wide_gaps(values, weights, k), weights, k)
    return _means(values, weights, starts)[:, None]


def _shorten_wide_gaps(values: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Shorten gaps that no optimal cluster spans, so that their squares cost no precision."""
    if not 1 < k < len(values):
        return values
    gaps = np.diff(values)
    starts = [0, *np.sort(np.argpartition(-gaps, k - 2)[: k - 1]) + 1]
    means = np.repeat(_means(values, weights, starts), np.diff([*starts, len(values)]))
    # Spanning this costs at least twice as much as cutting at the widest gaps does.
    longest = 2 * np.sqrt((weights * (values - means) ** 2).sum() / weights.min())
    return np.append(0, np.minimum(gaps, longest).cumsum()) if 0 < longest < gaps.max() else values


def _means(values: np.ndarray, weights: np.ndarray, starts: list[int]) -> np.ndarray:
    lowest = values[starts]
    offsets = values - np.repeat(lowest, np.diff([*starts, len(values)]))
    means = np.add.reduceat(offsets * weights, starts) / np.add.reduceat(weights, starts)
    return lowest + means


def _cluster_starts(values: np.ndarray, weights: np.ndarray, k: int) -> list[int]:
    """Hirschberg's method: find the middle cut, then each side's, so k costs no memory."""
    if k == 1:
        return [0]
    left = k // 2
    forward = _least_costs(values, weights, left)
    backward = _least_costs(values[::-1], weights[::-1], k - left)
    cut = int(np.argmin(forward + backward[::-1]))
    right = _cluster_starts(values[cut:], weights[cut:], k - left)
    return _cluster_starts(values[:cut], weights[:cut], left) + [cut + start for start in right]


def _least_costs(values: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """The least cost of the first 0, 1, 2, … values in k clusters."""
    # Totals run outwards from the middle, so that one far value costs the others no precision.
    middle = len(values) // 2
    offsets = values - values[middle]
    terms = np.column_stack([weights, weights * offsets, weights * offsets**2])
    below = -np.cumsum(terms[:middle][::-1], axis=0)[::-1]
    totals = np.vstack([below, np.zeros((1, 3)), np.cumsum(terms[middle:], axis=0)])
    costs = np.append(0.0, np.full(len(values), np.inf))
    for clusters in range(1, k + 1):
        costs = _add_cluster(totals, costs, clusters)
    return costs


@helper
def _sum_of_squares(totals: np.ndarray, start: int, stop: int) -> float:
    weight = totals[stop, 0] - totals[start, 0]
    if stop - start == 1 or weight <= 0:
        return 0.0
    offset = totals[stop, 1] - totals[start, 1]
    return max(totals[stop, 2] - totals[start, 2] - offset * offset / weight, 0.0)


@kernel
def _add_cluster(totals: np.ndarray, costs: np.ndarray, clusters: int) -> np.ndarray:
    """The least costs with one cluster more, by divide and conquer.

    The last cluster's best start never falls as its end rises, so each answer bounds the others.
    """
    count = len(costs) - 1
    extended = np.full(count + 1, np.inf)
    waiting = [(clusters, count, clusters - 1, count - 1 if clusters > 1 else 0)]
    while waiting:
        first, last, earliest, latest = waiting.pop()
        stop, best = (first + last) // 2, earliest
        for start in range(earliest, min(latest, stop - 1) + 1):
            cost = costs[start] + _sum_of_squares(totals, start, stop)
            if cost < extended[stop]:
                extended[stop], best = cost, start
        if first < stop:
            waiting.append((first, stop - 1, earliest, best))
        if stop < last:
            waiting.append((stop + 1, last, best, latest))
    return extended
