"""Rows as points in a plain Euclidean space, for the checks that look at their density."""

import numpy as np
from scipy.special import ndtri

from kmeans_toolkit.engine.rows import Matrix, Rows
from kmeans_toolkit.linear import principal_axes

_AXES = 24


def to_points(rows: Rows) -> Matrix:
    """Coordinates in which rows that the metric finds close are close. Categories are one-hot."""
    return rows.metric.points(rows.data)


def _flag_height(rows: Rows) -> float:
    mismatch = getattr(rows.metric, "mismatch", 0)
    return mismatch if rows.metric.triangle else (mismatch / 2) ** 0.5


def smooth_points(rows: Rows, rng: np.random.Generator) -> np.ndarray | None:
    """The points with their ties spread out, or None if they have too few ties to matter.

    Counts, ratings, categories and spikes at zero leave gaps between their values, and those gaps
    are not the borders of groups. What survives the spreading is shared between columns.
    """
    if rows.is_sparse:
        return None
    points = to_points(rows)
    numeric = rows.columns - rows.metric.categorical
    spread = [_spread_ties(column, rng) for column in points.T[:numeric]]
    if numeric == rows.columns and all(column is None for column in spread):
        return None
    smooth = points.astype(np.float64)
    for position, column in enumerate(spread):
        if column is not None:
            smooth[:, position] = column
    if numeric < rows.columns:
        levels = [len(np.unique(codes)) for codes in rows.data.T[numeric:]]
        # With this much noise, the levels of a category that stands alone just merge into one hump.
        noise = _flag_height(rows) * np.sqrt(_unshared(points, levels) / 2)
        smooth[:, numeric:] += rng.normal(0, np.repeat(noise, levels), smooth[:, numeric:].shape)
    return smooth


def _unshared(points: np.ndarray, levels: list[int]) -> np.ndarray:
    """For each category, whose flags end `points`: the share that other columns do not predict."""
    count, columns = points.shape
    if columns > min(500, count / 2):
        return np.ones(len(levels))
    spread = np.atleast_2d(np.cov(points.T))
    spread += np.diag(1e-6 * np.diag(spread) + 1e-12)
    precision, ends = np.linalg.inv(spread), columns - sum(levels) + np.cumsum(levels)
    blocks = [
        np.s_[end - size : end, end - size : end] for end, size in zip(ends, levels, strict=True)
    ]
    left = np.array([np.trace(np.linalg.inv(precision[b])) / np.trace(spread[b]) for b in blocks])
    return np.clip(left * count / (count - columns), 0.05, 1)


def _spread_ties(column: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(values) == 1 or counts.max() < max(3, 0.02 * len(column)):
        return None
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    if (counts > np.maximum(2 * beside + 8, 0.02 * len(column))).any():
        # A spike has no width to spread over, so the column keeps only its order.
        ranks = np.argsort(np.argsort(codes + rng.random(len(column))))
        return column.mean() + column.std() * ndtri((ranks + 0.5) / len(column))
    steps = np.diff(values)
    below, above = np.append(steps[0], steps), np.append(steps, steps[-1])
    below, above = np.minimum(below, 2 * above), np.minimum(above, 2 * below)
    return column + rng.uniform(-below[codes] / 2, above[codes] / 2)


def main_axes(points: Matrix, count: int = _AXES) -> np.ndarray:
    """Centred points on at most `count` principal axes."""
    if points.shape[1] <= count:
        return np.asarray(points - np.asarray(points.mean(axis=0, dtype=np.float64)))
    return principal_axes(points, count).scores(points)
