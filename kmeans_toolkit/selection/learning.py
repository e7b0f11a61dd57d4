"""Learn the distance along with the clusters: the likeliest mixtures at each k, from a few starts.

This is discriminative k-means. Columns that carry no groups end up with little weight, and
correlated ones count once.
"""

from collections.abc import Iterator

import numpy as np

from kmeans_toolkit.engine.distances import pairwise
from kmeans_toolkit.engine.euclidean import Euclidean
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.linear import principal_axes, widest_axes
from kmeans_toolkit.selection.mixture import Mixture, fit_mixture

_MOST_AXES, _ROWS_FOR_AN_AXIS = 24, 8  # a covariance of more axes would be mostly noise
_HUMPED_COLUMNS = 3
_PAIRED_ROWS = 600
_START = Search(refine=False, restarts=2, tol=1e-2)


def search_space(points: np.ndarray) -> np.ndarray:
    """Orthonormal axes: the main principal ones, and the columns that look most like two humps.

    Groups in a few of many columns leave no trace in the principal axes.
    """
    count, columns = points.shape
    most = max(min(_MOST_AXES, count // _ROWS_FOR_AN_AXIS), 2)
    found = principal_axes(points, min(most, columns))
    axes = found.axes[:, found.shares > 1e-9]
    if columns <= most:
        return axes
    centred = points - found.mean
    squares = centred**2
    spreads = squares.mean(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):  # Pearson's bound: 1 for two points
        humps = (squares**2).mean(axis=0) - (squares * centred).mean(axis=0) ** 2 / spreads
        humped = np.argsort(humps / spreads**2)[:_HUMPED_COLUMNS]
    for column in humped[spreads[humped] > 0]:
        rest = np.eye(1, columns, column)[0] - axes @ axes[column]
        if (length := np.linalg.norm(rest)) > 0.1:
            axes = np.column_stack([axes, rest / length])
    return axes


def local_view(points: np.ndarray) -> np.ndarray:
    """The rows on the axes along which near neighbours differ least, for the table's spread.

    This is invariant coordinate selection, with Caussinus and Ruiz's pairwise scatter.
    """
    found = principal_axes(points)
    white = found.scores(points)[:, found.shares > 1e-9]
    white /= white.std(axis=0)
    some = white[:: len(white) // _PAIRED_ROWS + 1]
    apart = pairwise(some, some)
    np.fill_diagonal(apart, np.inf)
    # In many columns all rows are far apart, and too sharp a kernel would keep only a few pairs.
    closeness = np.exp(-min(1, 4 / white.shape[1]) * (apart - apart.min()))
    local = (some.T * closeness.sum(axis=1)) @ some - some.T @ closeness @ some
    return white @ widest_axes(local)[1][:, ::-1]


class Learner:
    """Mixtures of centred `points`, whose `weights` average 1."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, seed: int) -> None:
        self.points, self.weights, self.seed = points, weights, seed
        self._view = local_view(points)

    def fit(self, start: np.ndarray | None) -> Mixture | None:
        return None if start is None else fit_mixture(self.points, self.weights, start)

    def from_view(self, k: int) -> Mixture | None:
        return self.fit(self._k_means(self._view[:, : min(k - 1, 3)], self.weights, k))

    def from_split(self, coarser: Mixture) -> Mixture | None:
        """The likeliest way to cut one cluster in two, each seen in its own view."""
        best, start = 0.0, None
        white = self.points @ coarser.whitening
        for cluster in range(coarser.k):
            members = np.flatnonzero(coarser.labels == cluster)
            if len(members) < 10:
                continue
            for line in self._lines(white[members]):
                gain, upper = _best_cut(line)
                if gain > best:
                    best, start = gain, coarser.labels.copy()
                    start[members[upper]] = coarser.k
        return self.fit(start)

    def _lines(self, white: np.ndarray) -> Iterator[np.ndarray]:
        yield principal_axes(white, 1).scores(white)[:, 0]
        if len(white) >= _ROWS_FOR_AN_AXIS * white.shape[1] > _ROWS_FOR_AN_AXIS:
            yield local_view(white[:, :])[:, 0]

    def from_merge(self, finer: Mixture) -> Mixture | None:
        """With the two closest clusters joined."""
        centres = finer.means @ finer.whitening
        apart = pairwise(centres, centres) + np.diag(np.full(finer.k, np.inf))
        first, second = sorted(np.unravel_index(apart.argmin(), apart.shape))
        labels = np.where(finer.labels == second, first, finer.labels)
        return self.fit(labels - (labels > second))

    def _k_means(self, points: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray | None:
        rows = Euclidean().hold(np.ascontiguousarray(points), weights)
        if rows.distinct(k) < k:
            return None
        return _START.fit(rows, k, np.random.default_rng([self.seed, k])).labels


def _best_cut(line: np.ndarray) -> tuple[float, np.ndarray]:
    """The gain in log likelihood from the best cut of a line in two, and the rows above it."""
    ordered = np.sort(line - line.mean())
    count = len(ordered)
    below = np.arange(1, count)
    between = np.cumsum(ordered)[:-1] ** 2 * count / (below * (count - below))
    left = (1 - between / (ordered @ ordered or 1)).clip(1e-6)
    shares = below / count
    gains = -np.log(left) / 2 + shares * np.log(shares) + (1 - shares) * np.log(1 - shares)
    cut = int(gains[2:-2].argmax()) + 2
    # An even bell loses about 0.19 a row by a hard cut; only the order of the gains matters.
    return count * (gains[cut] + 0.2), line - line.mean() > ordered[cut]
