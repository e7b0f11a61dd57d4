"""Notice groups that k-means cannot follow, such as rings, spirals and long stripes."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from kmeans_toolkit.engine.distances import pairwise
from kmeans_toolkit.selection.coordinates import main_axes
from kmeans_toolkit.selection.evidence import Evidence
from kmeans_toolkit.selection.stability import agreement, contingency

_AXES = 6
_LEAST_SHARE = 0.05
_PURE = 0.93  # the share of rows on which clusters that follow the islands agree with them


def is_wrong_shape(evidence: Evidence, k: int, learned: np.ndarray | None = None) -> bool:
    """Whether chains of near neighbours form a few large islands that k-means cuts across.

    `learned` gives the rows' clusters in a learned distance, which may follow the islands.
    """
    if evidence.rows.count < 100 or evidence.points.shape[1] < 2:
        return False
    points = main_axes(evidence.points, _AXES)
    lesser, greater = np.linalg.eigvalsh(points.T @ points)[-2:]
    if lesser < 0.01 * greater:  # along what is nearly a line, chains break by chance
        return False
    nearest = KDTree(points).query(points, 13)[1][:, 1:]
    for neighbours in (12, 8, 5):
        islands = _islands(nearest[:, :neighbours])
        if 2 <= islands.max() + 1 <= min(6, evidence.k_max) and (islands >= 0).mean() > 0.95:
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
    interlocked = _purity(_crossed(pairwise(points, middles).argmin(axis=1), islands)) < 0.75
    table = _crossed(labels, islands)
    torn_off = (table < table.max(axis=1, keepdims=True)) & (table < 0.9 * table.sum(axis=0))
    return bool(len(table) == 1 or interlocked or table[torn_off].sum() > 0.05 * table.sum())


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
