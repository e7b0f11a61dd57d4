"""A plane on which rows and centres can be drawn together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.linear import principal_axes

_MOST_POINTS, _MOST_CELLS = 2_000, 4_000_000


@dataclass(frozen=True, eq=False)
class View:
    """The columns themselves if there are two at most, and else two principal components."""

    shown: np.ndarray  # the numbers of the rows that are drawn
    points: np.ndarray  # their places
    origin: np.ndarray
    axes: np.ndarray  # 2 × columns
    names: tuple[str, ...]
    kept: float | None  # the share of the variance that a PCA plane keeps

    def flatten(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) @ self.axes.T

    def lift(self, places: np.ndarray) -> np.ndarray:
        return self.origin + places @ self.axes

    def grid(self, side: int, centres: np.ndarray) -> np.ndarray:
        """side × side places, over a box that holds the drawn rows and these centres."""
        places = np.vstack([self.points, self.flatten(centres)])
        low, high = places.min(axis=0), places.max(axis=0)
        span = (high - low).max() or 1
        offsets = np.outer(np.linspace(-0.58, 0.58, side), np.maximum(high - low, 0.6 * span))
        return np.stack(np.meshgrid(*((low + high) / 2 + offsets).T), axis=-1)


def view_of(rows: Rows, names: Sequence[object] = ()) -> View:
    most = min(rows.count, _MOST_POINTS, max(_MOST_CELLS // rows.columns, 100))
    shown = np.sort(np.random.default_rng(0).choice(rows.count, most, replace=False))
    data = rows.take(shown)
    if rows.columns <= 2:
        axes = np.eye(2, rows.columns)
        titles = (*map(str, names or "xy"[: rows.columns]), "")[:2]
        return View(shown, data @ axes.T, np.zeros(rows.columns), axes, titles, None)
    found = principal_axes(data, 2)
    axes, kept = found.axes.T, float(found.shares.sum()) or 1.0  # identical rows lose nothing
    return View(shown, found.scores(data), found.mean, axes, ("PC1", "PC2"), kept)
