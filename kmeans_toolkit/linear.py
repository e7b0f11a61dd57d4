"""Principal component analysis, for every part of the package that needs it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

_EXACT_SIDE = 400  # past this many rows and columns, iterating beats a full decomposition
_ITERATIONS, _SPARE_AXES = 6, 8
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
        return (points - self.mean) @ self.axes


def principal_axes(points: Any, count: int | None = None) -> PrincipalAxes:
    """The first `count` principal axes of dense or sparse rows, or all of them.

    An axis beyond those along which the rows vary is all zeros.
    """
    rows, columns = points.shape
    count = min(rows, columns) if count is None else count
    mean = np.asarray(points.mean(axis=0, dtype=np.float64)).ravel()
    if sparse.issparse(points):
        offset, total = mean, points.power(2).sum() - rows * mean @ mean
    else:
        points, offset = points - mean, np.zeros(columns)
        points /= _largest(points)  # keeps the squares in range
        total = np.einsum("ij,ij->", points, points)
    if sparse.issparse(points) or min(rows, columns) > max(_EXACT_SIDE, 4 * count):
        variances, found = _subspace_iteration(points, offset, count)
    elif columns <= rows:
        variances, found = widest_axes(points.T @ points, count)
    else:
        variances, scores = widest_axes(points @ points.T, count)
        found = points.T @ scores
    varies = np.flatnonzero(variances[:count] > _NO_VARIANCE * total)
    found = found[:, varies] / np.linalg.norm(found[:, varies], axis=0)
    axes, shares = np.zeros((columns, count)), np.zeros(count)
    axes[:, varies] = found * np.sign(found[abs(found).argmax(axis=0), varies])
    shares[varies] = variances[varies] / total
    return PrincipalAxes(mean, axes, shares)


def principal_scores(points: np.ndarray, count: int) -> np.ndarray:
    """The places of dense rows along their first `count` principal axes, up to each one's sign.

    With far more columns than rows, the rows' own products give these without the axes.
    """
    if points.shape[1] <= len(points) or len(points) > max(_EXACT_SIDE, 4 * count):
        return principal_axes(points, count).scores(points)
    centred = points - points.mean(axis=0, dtype=np.float64)
    centred /= (unit := _largest(centred))
    products = centred @ centred.T
    variances, shapes = widest_axes(products, count)
    varies = variances > _NO_VARIANCE * np.trace(products)
    # Through the products, equal rows get equal places.
    return products @ (shapes * (varies * unit / np.sqrt(np.where(varies, variances, 1))))


def _largest(values: np.ndarray) -> float:
    return max(values.max(), -values.min()) or 1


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
