"""Notice groups that k-means cannot follow, such as rings, spirals and long stripes."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from kmeans_toolkit.selection.coordinates import main_axes
from kmeans_toolkit.selection.evidence import Evidence

_AXES = 6
_LEAST_SHARE = 0.05


def is_wrong_shape(evidence: Evidence, k: int) -> bool:
    """Whether chains of near neighbours form a few large islands that k-means cuts across."""
    if evidence.rows.count < 100 or evidence.points.shape[1] < 2:
        return False
    points = main_axes(evidence.points, _AXES)
    lengths, nearest = (found[:, 1:] for found in KDTree(points).query(points, 13))
    labels = evidence.smooth_fits[k - 1].labels
    for neighbours in (12, 8, 5):
        islands = _islands(nearest[:, :neighbours])
        count = islands.max() + 1
        if 2 <= count <= min(6, evidence.k_max) and (islands >= 0).mean() > 0.95:
            if _purity(evidence.smooth_fits[count - 1].labels, islands) > 0.93:
                return False
            return _purity(labels, islands) < 0.97 or _cuts_a_crowd(labels, nearest, lengths[:, -1])
    return False


def _islands(nearest: np.ndarray) -> np.ndarray:
    """Large sets of rows joined by being among each other's nearest; -1 for other rows."""
    rows, neighbours = nearest.shape
    starts = np.arange(0, nearest.size + 1, neighbours)
    links = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), starts), (rows, rows))
    parts = connected_components(links * links.T, directed=False)[1]
    large = np.bincount(parts) >= _LEAST_SHARE * rows
    return np.where(large, np.cumsum(large) - 1, -1)[parts]


def _purity(labels: np.ndarray, islands: np.ndarray) -> float:
    """The share of the islands' rows that are in their cluster's main island."""
    table = np.zeros((labels.max() + 1, islands.max() + 1))
    np.add.at(table, (labels[islands >= 0], islands[islands >= 0]), 1)
    return table.max(axis=1).sum() / table.sum()


def _cuts_a_crowd(labels: np.ndarray, nearest: np.ndarray, elbow_room: np.ndarray) -> bool:
    """Whether rows at the clusters' borders are as crowded as the others of their clusters."""
    at_border = (labels[nearest[:, :5]] != labels[:, None]).any(axis=1)
    usual = np.array([np.median(elbow_room[labels == j]) for j in range(labels.max() + 1)])
    return at_border.sum() >= 5 and np.median((elbow_room - 1.15 * usual[labels])[at_border]) < 0
