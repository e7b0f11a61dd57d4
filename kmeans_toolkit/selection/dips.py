"""Whether rows thin out between neighbouring clusters, as they do between real groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from kmeans_toolkit.engine.distances import pairwise

CLEAR = 3.5  # a strength that chance all but never gives
EVIDENT = 2.0  # one that it gives now and then, so that other evidence must agree
TRACE = 0.8  # one that an even spread often gives, but a single hump seldom
DEEP = 0.4  # skew and unevenness within one group leave shallower dips than this
_FOLDS = 5
_NEIGHBOURS = 3
# A shallow dip that is not beyond doubt loses up to this much strength in a table without tails.
_SHALLOW, _BEYOND_DOUBT, _HARD_EDGE = 0.6, 6, 3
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

    @cache
    def folded(cluster: int) -> _Folded:
        return _Folded.of(points[members[cluster]] - centres[cluster])

    for first, second in _neighbours(centres):
        pair = centres[[first, second]]
        lower, upper = _held_out_places(folded(first), folded(second), pair[1] - pair[0])
        own = weights[np.concatenate([members[first], members[second]])]
        rows = 4 * len(lower) * len(upper) / len(own)
        strength, depth = _dip(lower, upper, own, rows)
        if 0 < strength < _BEYOND_DOUBT and depth > _SHALLOW and len(own) >= _ROWS_TO_SEE_TAILS:
            strength -= _HARD_EDGE * _hardness(points, weights, pair, own.sum())
        yield Dip((first, second), strength, depth, rows)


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


class _Folded(NamedTuple):
    """A cluster's rows, less its centre. The rest is by fold, of the rows outside that fold."""

    rows: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    scatters: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "_Folded":
        folds = [rows[fold::_FOLDS] for fold in range(_FOLDS)]
        counts = len(rows) - np.array([len(fold) for fold in folds])
        sums = np.array([fold.sum(axis=0) for fold in folds])
        squares = np.array([fold.T @ fold for fold in folds])
        sums, squares = sums.sum(axis=0) - sums, squares.sum(axis=0) - squares
        means = sums / counts[:, None]
        return cls(rows, counts, means, squares - sums[:, :, None] * means[:, None])


def _held_out_places(
    first: _Folded, second: _Folded, step: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place on the discriminant axis fitted without it. `step` joins the two centres.

    In many columns, an axis fitted to the very rows that it tests always finds a gap.
    """
    columns, count = len(step), len(first.rows)
    turn = (np.arange(_FOLDS) - count) % _FOLDS  # the folds are dealt on from first to second
    within, kept = first.scatters + second.scatters[turn], first.counts + second.counts[turn]
    spread = np.maximum(np.einsum("fii->f", within), 1e-9 * kept * (step @ step) / 4)
    ridges = np.where(spread > 0, spread * (0.02 / columns + 4 / kept), 1)
    within += ridges[:, None, None] * np.eye(columns)
    axes = np.linalg.solve(within, (step + second.means[turn] - first.means)[..., None])[..., 0]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-300)
    halfway = axes @ step / 2
    places = np.vstack([first.rows @ axes.T - halfway, second.rows @ axes.T + halfway])
    every = np.arange(len(places))
    own = places[every, every % _FOLDS]
    return own[:count], own[count:]


def _dip(
    lower: np.ndarray, upper: np.ndarray, weights: np.ndarray, rows: float
) -> tuple[float, float]:
    """The strength and depth of the dip between two clusters' places; see `Dip`."""
    middles, means, deviations = zip(
        _summary(lower, weights[: len(lower)]), _summary(upper, weights[len(lower) :]), strict=True
    )
    if middles[1] <= middles[0]:
        return -np.inf, 1.0
    along = (np.concatenate([lower, upper]) - middles[0]) / (middles[1] - middles[0])
    offsets = (along - _PLACES[:, None]) ** 2
    windows = offsets * (-1 / _HALF_WIDTHS[:, None, None] ** 2)
    windows += 1
    np.maximum(windows, 0, out=windows)
    windows *= weights
    counts, products = windows.sum(axis=2), windows @ windows.transpose(0, 2, 1)
    squares = np.diagonal(products, axis1=1, axis2=2)
    # Each by width, cluster and place between: how far the cluster's count exceeds that place's.
    variance = squares[:, :2, None] + squares[:, None, 2:] - 2 * products[:, :2, 2:]
    excess = (counts[:, :2, None] - counts[:, None, 2:]) / np.sqrt(variance.clip(1e-300))
    depth = counts[1, 2:].min() / thinner if (thinner := counts[1, :2].min()) else 1
    # Counts say little in small clusters, where the gap between the means still does.
    gap = min((means[1] - means[0]) / (sum(deviations) or 1e-300), 5)
    trust = min(4, np.sqrt(rows) / 3)
    strength = excess.min(axis=1).max() + trust * (gap - _EVEN_GAP)
    return strength, float(depth)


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
