"""Whether rows thin out between neighbouring clusters, as they do between real groups."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.engine.distances import pairwise

CLEAR = 3.5  # a strength that chance all but never gives
EVIDENT = 2.0  # one that it gives now and then, so that other evidence must agree
TRACE = 0.8  # one that an even spread often gives, but a single hump seldom
DEEP = 0.4  # skew and unevenness within one group leave shallower dips than this
_FOLDS = 5
_NEIGHBOURS = 3
_ROWS_TO_SEE_TAILS = 250
# Along the line from one cluster's middle (0) to the other's (1), rows are counted in windows.
_PLACES = np.array([0, 1, 0.3, 0.4, 0.5, 0.6, 0.7])
_HALF_WIDTHS = np.array([0.15, 0.25, 0.375])
_EVEN_GAP = 1.8  # about the gap between the halves of an even spread, in their summed deviations


@dataclass(frozen=True)
class Dip:
    """The ground between two neighbouring clusters."""

    pair: tuple[int, int]
    strength: float  # roughly, in standard errors: about 1 for an even spread of rows
    depth: float  # the density in the dip, as a share of that in the thinner cluster
    rows: float  # in two equal clusters that would give as much evidence


@dataclass(frozen=True)
class Dips:
    """One entry for each pair of neighbouring clusters."""

    strengths: np.ndarray
    depths: np.ndarray

    @property
    def weakest(self) -> float:
        return float(self.strengths.min())


def measure_dips(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> Dips:
    found = [(dip.strength, dip.depth) for dip in each_dip(points, weights, labels)]
    return Dips(*np.array(found).T)


def each_dip(points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> Iterator[Dip]:
    """Test each cluster against its neighbours, closest pair first. Each needs 3 rows or more."""
    members = [np.flatnonzero((labels == j) & (weights > 0)) for j in range(labels.max() + 1)]
    centres = np.array([weights[rows] @ points[rows] / weights[rows].sum() for rows in members])
    for first, second in _neighbours(centres):
        rows = np.concatenate([members[first], members[second]])
        side = labels[rows] == second
        pair = points[rows] - (centres[first] + centres[second]) / 2
        strength, depth = _dip(_held_out_places(pair, side), weights[rows], side)
        if 0 < strength < 6 and depth > 0.6 and len(rows) >= _ROWS_TO_SEE_TAILS:
            strength -= 3 * _hardness(
                points, weights, centres[[first, second]], weights[rows].sum()
            )
        yield Dip((first, second), strength, depth, 4 * side.sum() * (~side).mean())


def _neighbours(centres: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of near centres with no other centre between them: Gabriel's graph."""
    apart = pairwise(centres, centres)
    pairs = {
        (min(a, b), max(a, b))
        for a in range(len(centres))
        for b in np.argsort(apart[a])[: _NEIGHBOURS + 1].tolist()
        if a != b and (apart[a] + apart[b]).min() >= apart[a, b] * (1 - 1e-9)
    }
    return sorted(pairs, key=lambda pair: (apart[pair], pair))


def _held_out_places(pair: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Each row's place on the discriminant axis fitted without it.

    In many columns, an axis fitted to the very rows that it tests always finds a gap.
    """
    count, columns = pair.shape
    places, scatter = np.empty(count), pair.T @ pair
    sides = np.array([~side, side], dtype=float)
    sums, sizes = sides @ pair, sides.sum(axis=1)
    for fold in range(min(_FOLDS, count)):
        held, held_sides = pair[fold::_FOLDS], sides[:, fold::_FOLDS]
        kept = sizes - held_sides.sum(axis=1)
        means = (sums - held_sides @ held) / kept[:, None]
        within = scatter - held.T @ held - (means.T * kept) @ means
        ridge = max(np.trace(within), 1e-9 * np.trace(scatter)) * (0.02 / columns + 4 / kept.sum())
        axis = np.linalg.solve(within + (ridge or 1) * np.eye(columns), means[1] - means[0])
        places[fold::_FOLDS] = held @ axis / (np.linalg.norm(axis) or 1)
    return places


def _dip(places: np.ndarray, weights: np.ndarray, side: np.ndarray) -> tuple[float, float]:
    middles, means, deviations = np.array(
        [_summary(places[rows], weights[rows]) for rows in (~side, side)]
    ).T
    if middles[1] <= middles[0]:
        return -np.inf, 1.0
    along = (places - middles[0]) / (middles[1] - middles[0])
    offsets = (along - _PLACES[:, None]) ** 2
    windows = weights * np.maximum(1 - offsets / _HALF_WIDTHS[:, None, None] ** 2, 0)
    counts, products = windows.sum(axis=2), windows @ windows.transpose(0, 2, 1)
    squares = np.diagonal(products, axis1=1, axis2=2)
    # Each by width, cluster and place between: how far the cluster's count exceeds that place's.
    variance = squares[:, :2, None] + squares[:, None, 2:] - 2 * products[:, :2, 2:]
    excess = (counts[:, :2, None] - counts[:, None, 2:]) / np.sqrt(variance.clip(1e-300))
    depth = counts[1, 2:].min() / (counts[1, :2].min() or np.nan)
    # Counts say little in small clusters, where the gap between the means still does.
    gap = min((means[1] - means[0]) / (deviations.sum() or 1e-300), 5)
    trust = min(4, np.sqrt(4 * side.sum() * (~side).sum() / len(side)) / 3)
    strength = excess.min(axis=1).max() + trust * (gap - _EVEN_GAP)
    return strength, float(np.nan_to_num(depth, nan=1))


def _hardness(points: np.ndarray, weights: np.ndarray, centres: np.ndarray, mass: float) -> float:
    """1 if the table ends abruptly beyond either centre, and 0 if it tails off.

    Two groups that overlap heavily have tails. An even spread with a chance dip has none.
    """
    axis = centres[1] - centres[0]
    along = (points @ axis - centres.mean(axis=0) @ axis) / (axis @ axis)
    tail = min(weights[along < -1.1].sum(), weights[along > 1.1].sum())
    return max(0.0, 1 - tail / (0.01 * mass))


def _summary(places: np.ndarray, weights: np.ndarray) -> tuple[float, float, float]:
    """The weighted median, mean and standard deviation."""
    order, shares = np.argsort(places), weights / weights.sum()
    middle = np.interp(0.5, np.cumsum(shares[order]) - shares[order] / 2, places[order])
    mean = shares @ places
    return middle, mean, np.sqrt(shares @ (places - mean) ** 2 * len(places) / (len(places) - 1))
