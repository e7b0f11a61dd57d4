"""Notice groups that k-means cannot follow, such as rings, spirals and long stripes."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from kmeans_toolkit.engine.distances import pairwise
from kmeans_toolkit.engine.threads import thread_count
from kmeans_toolkit.selection.coordinates import main_axes
from kmeans_toolkit.selection.evidence import Evidence
from kmeans_toolkit.selection.stability import agreement, contingency

_AXES = 6
_FEWEST_ROWS = 100  # among fewer, chains of neighbours break by chance
_NEARLY_A_LINE = 0.01  # and so they do where the second axis has this share of the first's variance
_NEIGHBOURS = 12, 8, 5  # fewer are tried where more join everything
_MOST_ISLANDS = 6
_LEAST_SHARE = 0.05  # of the rows: fewer are no island, and do not matter if adrift or torn off
_INTERLOCKED = 0.75  # the share of rows that lie nearest their own island's middle, at most
_OWN_CLUSTER = 0.9  # a piece of an island that is this much of a cluster is a finer split, no tear
_PURE = 0.93  # the share of rows on which clusters that follow the islands agree with them


def is_wrong_shape(evidence: Evidence, k: int, learned: np.ndarray | None = None) -> bool:
    """Whether chains of near neighbours form a few large islands that k-means cuts across.

    `learned` gives the rows' clusters in a learned distance, which may follow the islands.
    """
    if evidence.rows.count < _FEWEST_ROWS or evidence.points.shape[1] < 2:
        return False
    points = main_axes(evidence.points, _AXES)
    lesser, greater = np.linalg.eigvalsh(points.T @ points)[-2:]
    if lesser < _NEARLY_A_LINE * greater:
        return False
    nearest = KDTree(points).query(points, max(_NEIGHBOURS) + 1, workers=thread_count())[1][:, 1:]
    for neighbours in _NEIGHBOURS:
        islands = _islands(nearest[:, :neighbours])
        are_few = 2 <= islands.max() + 1 <= min(_MOST_ISLANDS, evidence.k_max)
        if are_few and (islands < 0).mean() < _LEAST_SHARE:
            if (
                learned is not None
                and agreement(learned[islands >= 0], islands[islands >= 0]) > _PURE
            ):
                return False
            labels = evidence.smooth_fits[k - 1].labels if learned is None else learned
            return _defeat_k_means(islands, points, evidence, labels)
    return False


def _defeat_k_means(
    islands: np.ndarray, points: np.ndarray, evidence: Evidence, labels: np.ndarray
) -> bool:
    count = islands.max() + 1
    if _purity(_crossed(evidence.smooth_fits[count - 1].labels, islands)) > _PURE:
        return False
    middles = np.array([points[islands == island].mean(axis=0) for island in range(count)])
    interlocked = (
        _purity(_crossed(pairwise(points, middles).argmin(axis=1), islands)) < _INTERLOCKED
    )
    table = _crossed(labels, islands)
    torn_off = (table < table.max(axis=1, keepdims=True)) & (
        table < _OWN_CLUSTER * table.sum(axis=0)
    )
    return bool(
        len(table) == 1 or interlocked or table[torn_off].sum() > _LEAST_SHARE * table.sum()
    )


def _islands(nearest: np.ndarray) -> np.ndarray:
    """Large sets of rows joined by being among each other's nearest; -1 for other rows."""
    rows, neighbours = nearest.shape
    starts = np.arange(0, nearest.size + 1, neighbours)
    links = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), starts), (rows, rows))
    parts = connected_components(links * links.T, directed=False)[1]
    large = np.bincount(parts) >= _LEAST_SHARE * rows
    return np.where(large, np.cumsum(large) - 1, -1)[parts]


def _crossed(labels: np.ndarray, islands: np.ndarray) -> np.ndarray:
    """The count of rows by cluster and island."""
    joined = islands >= 0
    return contingency(labels[joined], islands[joined], labels.max() + 1, islands.max() + 1)


def _purity(table: np.ndarray) -> float:
    return table.max(axis=1).sum() / table.sum()
