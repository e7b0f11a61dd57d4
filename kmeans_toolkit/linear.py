"""Principal component analysis, for every part of the package that needs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

_EXACT_SIDE = 400  # past this many rows and columns, iterating beats a full decomposition
_ITERATIONS, _SPARE_AXES = 6, 8
_BLOCK_CELLS = 500_000  # centred at a time, so that a wide table is never copied whole
_NO_VARIANCE = 1e-13  # the share of the total that rounding alone can leave on an axis


@dataclass(frozen=True, eq=False)
class PrincipalAxes:
    """The directions in which rows vary most, widest first."""

    mean: np.ndarray
    axes: np.ndarray  # columns × axes; each has length 1, and its largest entry is positive
    shares: np.ndarray  # of the total variance

    def scores(self, points: Any) -> np.ndarray:
        """The places of dense or sparse rows along the axes."""
        if sparse.issparse(points):
            return points @ self.axes - self.mean @ self.axes
        blocks = np.array_split(points, min(points.size // _BLOCK_CELLS + 1, len(points) or 1))
        return np.concatenate([(block - self.mean) @ self.axes for block in blocks])


def principal_axes(points: Any, count: int | None = None) -> PrincipalAxes:
    """The first `count` principal axes of dense or sparse rows, or all of them.

    An axis beyond those along which the rows vary is all zeros.
    """
    rows, columns = points.shape
    count = min(rows, columns) if count is None else count
    mean = np.asarray(points.mean(axis=0, dtype=np.float64)).ravel()
    if sparse.issparse(points):
        total = points.power(2).sum() - rows * mean @ mean
        variances, found = _subspace_iteration(points, mean, count)
    elif _is_wide(points, count):
        products, unit = _row_products(points)
        total, (variances, scores) = np.trace(products), widest_axes(products, count)
        found = np.vstack([block.T @ scores / unit for block in _centred_columns(points)])
    else:
        points = points - mean
        points /= max(points.max(), -points.min()) or 1  # keeps the squares in range
        total = np.einsum("ij,ij->", points, points)
        if min(rows, columns) > max(_EXACT_SIDE, 4 * count):
            variances, found = _subspace_iteration(points, np.zeros(columns), count)
        else:
            variances, found = widest_axes(points.T @ points, count)
    varies = np.flatnonzero(variances[:count] > _NO_VARIANCE * total)
    found = found[:, varies] / np.linalg.norm(found[:, varies], axis=0)
    axes, shares = np.zeros((columns, count)), np.zeros(count)
    axes[:, varies] = found * np.sign(found[abs(found).argmax(axis=0), varies])
    shares[varies] = variances[varies] / total
    return PrincipalAxes(mean, axes, shares)


def principal_scores(points: Any, count: int) -> np.ndarray:
    """The places of rows along their first `count` principal axes, up to each one's sign."""
    if sparse.issparse(points) or not _is_wide(points, count):
        return principal_axes(points, count).scores(points)
    products, unit = _row_products(points)
    variances, shapes = widest_axes(products, count)
    varies = variances > _NO_VARIANCE * np.trace(products)
    # Through the products, equal rows get equal places.
    return products @ (shapes * (varies * unit / np.sqrt(np.where(varies, variances, 1))))


def _is_wide(points: np.ndarray, count: int) -> bool:
    """Whether the rows' products with each other are the quickest way to the axes."""
    return len(points) < points.shape[1] and len(points) <= max(_EXACT_SIDE, 4 * count)


def _row_products(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The Gram matrix of the centred rows, and the unit in which it stays in range."""
    unit, products = float(np.ptp(points, axis=0).max()) or 1, np.zeros((len(points), len(points)))
    for block in _centred_columns(points):
        block /= unit
        products += block @ block.T
    return products, unit


def _centred_columns(points: np.ndarray) -> Iterator[np.ndarray]:
    for block in np.array_split(points, points.size // _BLOCK_CELLS + 1, axis=1):
        yield block - block.mean(axis=0, dtype=np.float64)


def widest_axes(scatter: np.ndarray, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A symmetric matrix's largest eigenvalues, and their vectors as columns."""
    variances, axes = np.linalg.eigh(scatter)
    return variances[::-1][:count], axes[:, ::-1][:, :count]


def _subspace_iteration(points: Any, mean: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Halko's randomised method. Its start lies among the rows, so column order has no say."""
    scores = np.random.default_rng(0).normal(size=(points.shape[0], count + _SPARE_AXES))
    for _ in range(_ITERATIONS):
        axes = points.T @ scores - np.outer(mean, scores.sum(axis=0))
        scores = np.linalg.qr(points @ axes - mean @ axes)[0]
    axes = points.T @ scores - np.outer(mean, scores.sum(axis=0))
    axes, lengths, _ = np.linalg.svd(axes, full_matrices=False)
    return lengths**2, axes
