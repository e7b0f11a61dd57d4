"""Where a mixture is sought, and the first labels from which it is fitted.

Each start finds groups that the others miss: in a few of many columns, under a size factor, or
inside larger groups.
"""

from collections.abc import Iterator

import numpy as np

from kmeans_toolkit.engine.distances import pairwise
from kmeans_toolkit.engine.euclidean import Euclidean
from kmeans_toolkit.engine.rows import by_blocks
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.linear import principal_axes, widest_axes
from kmeans_toolkit.selection.mixture import Mixture

_MOST_AXES, _ROWS_FOR_AN_AXIS = 24, 8  # a covariance of more axes would be mostly noise
_HUMPED_COLUMNS = 3
_PAIRED_ROWS = 600
_FEWEST_TO_CUT = 10
_PURSUIT_STEPS = 10
_LOSS_OF_A_CUT = 0.2  # in log likelihood for each row: about what halving one bell loses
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
    humps = by_blocks(_two_humps, points.T)
    humped = np.argsort(humps)[:_HUMPED_COLUMNS]
    for column in humped[~np.isnan(humps[humped])]:
        rest = np.eye(1, columns, column)[0] - axes @ axes[column]
        if (length := np.linalg.norm(rest)) > 0.1:
            axes = np.column_stack([axes, rest / length])
    return axes


def _two_humps(lines: np.ndarray) -> np.ndarray:
    """Kurtosis less squared skewness. By Pearson's bound it is least, 1, for two points."""
    centred = lines - lines.mean(axis=1, keepdims=True)
    squares = centred**2
    spreads, cubes = squares.mean(axis=1), (squares * centred).mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return ((squares**2).mean(axis=1) - cubes**2 / spreads) / spreads**2


def local_view(points: np.ndarray) -> np.ndarray:
    """The rows on the axes along which near neighbours differ least, for the table's spread.

    This is invariant coordinate selection, with Caussinus and Ruiz's pairwise scatter.
    """
    white = _sphered(points)
    some = white[:: len(white) // _PAIRED_ROWS + 1]
    apart = pairwise(some, some)
    np.fill_diagonal(apart, np.inf)
    # In many columns all rows are far apart, and too sharp a kernel would keep only a few pairs.
    closeness = np.exp(-min(1, 4 / white.shape[1]) * (apart - apart.min()))
    local = (some.T * closeness.sum(axis=1)) @ some - some.T @ closeness @ some
    return white @ widest_axes(local)[1][:, ::-1]


def k_means_start(
    points: np.ndarray, weights: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray | None:
    rows = Euclidean().hold(np.ascontiguousarray(points), weights)
    return _START.fit(rows, k, rng).labels if rows.distinct(k) == k else None


def split_start(points: np.ndarray, coarser: Mixture) -> np.ndarray | None:
    """The likeliest way to cut one cluster in two, each seen in its own view."""
    best, start = 0.0, None
    white = points @ coarser.whitening
    for cluster in range(coarser.k):
        members = np.flatnonzero(coarser.labels == cluster)
        for line in (
            _lines(points[members], white[members]) if len(members) >= _FEWEST_TO_CUT else ()
        ):
            gain, upper = _best_cut(line)
            if gain > best:
                best, start = gain, coarser.labels.copy()
                start[members[upper]] = coarser.k
    return start


def _lines(points: np.ndarray, white: np.ndarray) -> Iterator[np.ndarray]:
    """A cluster's longest axis and, if it has the rows for it, the line most like two humps."""
    line = principal_axes(white, 1).scores(white)[:, 0]
    yield line
    if line.any() and len(points) >= _ROWS_FOR_AN_AXIS * points.shape[1]:
        yield _pursue(_sphered(points))


def _pursue(sphered: np.ndarray) -> np.ndarray:
    """Projection pursuit from each axis, for the highest mean log cosh, which two humps have."""
    directions = np.eye(sphered.shape[1])
    for _ in range(_PURSUIT_STEPS):
        directions = sphered.T @ np.tanh(2 * sphered @ directions)
        directions /= np.linalg.norm(directions, axis=0)
    lines = sphered @ directions
    return lines[:, np.log(np.cosh(2 * lines)).sum(axis=0).argmax()]


def _sphered(points: np.ndarray) -> np.ndarray:
    """The rows on their principal axes, each with a deviation of 1."""
    found = principal_axes(points)
    scores = found.scores(points)[:, found.shares > 1e-9]
    return scores / scores.std(axis=0)


def closest_pair(mixture: Mixture) -> tuple[int, int]:
    centres = mixture.means @ mixture.whitening
    apart = pairwise(centres, centres) + np.diag(np.full(mixture.k, np.inf))
    first, second = sorted(divmod(int(apart.argmin()), mixture.k))
    return first, second


def merged(labels: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
    """The labels with the later cluster of the pair joined to the earlier."""
    return np.where(labels == pair[1], pair[0], labels - (labels > pair[1]))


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
    return count * (gains[cut] + _LOSS_OF_A_CUT), line - line.mean() > ordered[cut]
