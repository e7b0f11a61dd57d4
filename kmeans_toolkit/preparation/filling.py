"""Estimate a row's missing numbers from its known ones.

A column's typical value would drag the row towards the middle of the table, and so into the wrong
group.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_toolkit.linear import widest_axes

_AXES = 8
_FEWEST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 30, 5_000, 500


@dataclass(frozen=True)
class Pattern:
    """How centred columns vary together: along a few axes, plus noise (probabilistic PCA)."""

    loadings: tuple[tuple[float, ...], ...]  # columns × axes
    noise: float  # a variance

    def __post_init__(self) -> None:
        loadings = np.array(self.loadings)
        if not (loadings.ndim == 2 and 0 < loadings.shape[1] <= _AXES):
            raise ValueError("a pattern needs the same few loadings for each column")
        if not (1e-6 <= self.noise < 1e6 and (abs(loadings) < 1e3).all()):
            raise ValueError("a pattern's noise and loadings are out of range")

    @classmethod
    def learn(cls, scaled: np.ndarray, missing: np.ndarray) -> Self | None:
        rows, columns = scaled.shape
        if rows < _FEWEST_ROWS or not 2 <= columns <= _MOST_COLUMNS:
            return None
        step = rows // _MOST_ROWS + 1
        known = (~missing[::step]).astype(float)
        values = scaled[::step] * known
        # Columns that few rows share get the benefit of the doubt: they count as unrelated.
        variances, axes = widest_axes(values.T @ values / (known.T @ known + 10))
        count = min(_AXES, columns - 1)
        noise = max(variances[count:].mean(), 0.05 * variances.mean(), 1e-4)
        loadings = (axes[:, :count] * np.sqrt((variances[:count] - noise).clip(0)))[:, ::-1]
        return cls(tuple(map(tuple, loadings.round(4).tolist())), round(float(noise), 6))

    def fill(self, scaled: np.ndarray, missing: np.ndarray) -> None:
        """Put each missing cell's expected value, given the rest of its row, in place."""
        rows, loadings = np.flatnonzero(missing.any(axis=1)), np.array(self.loadings)
        known, count = ~missing[rows], loadings.shape[1]
        products = np.einsum("ci,cj->cij", loadings, loadings).reshape(len(loadings), -1)
        precision = (known @ products).reshape(-1, count, count) + self.noise * np.eye(count)
        places = np.linalg.solve(precision, ((scaled[rows] * known) @ loadings)[..., None])
        scaled[rows] = np.where(known, scaled[rows], places[..., 0] @ loadings.T)
