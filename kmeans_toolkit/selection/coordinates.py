"""Rows as points in a plain Euclidean space, for the checks that look at their density."""

import math
import zlib

import numpy as np
from scipy.special import ndtri

from kmeans_toolkit.engine.rows import Matrix, Rows, by_blocks
from kmeans_toolkit.linear import principal_scores

_AXES = 24
_TIED = 0.02  # the share of rows at one value from which ties matter


def to_points(rows: Rows) -> Matrix:
    """Coordinates in which rows that the metric finds close are close. Categories are one-hot."""
    return rows.metric.points(rows.data)


def smooth_points(rows: Rows, seed: int, blanks: np.ndarray | None = None) -> np.ndarray | None:
    """The points with their ties spread out, or None if they have too few ties to matter.

    Counts, ratings, categories and spikes at zero leave gaps between their values, and those gaps
    are not the borders of groups. What survives the spreading is shared between columns. Cells that
    were `blanks` get back the scatter that their estimates lack.
    """
    if rows.is_sparse:
        return None
    points = to_points(rows)
    numeric = rows.columns - rows.metric.categorical
    tied = by_blocks(_are_tied, points.T[:numeric])
    blanks = np.zeros((rows.count, numeric), bool) if blanks is None else blanks[:, :numeric]
    rough = np.flatnonzero(tied | blanks.any(axis=0))
    if numeric == rows.columns and not len(rough):
        return None
    smooth = np.array(points, dtype=np.float64, order="C").T  # a line for each column
    for position in rough:
        column, blank = smooth[position], blanks[:, position]
        rng = _stream_of(column, seed)
        if blank.all():
            continue
        column[~blank] = _spread_ties(column[~blank], rng)
        if blank.any():
            known = column[~blank].var()
            lacking = max(known - column[blank].var(), known / 10)
            column[blank] += rng.normal(0, np.sqrt(lacking), blank.sum())
    if numeric < rows.columns:
        levels = [len(np.unique(codes)) for codes in rows.data.T[numeric:]]
        # With this much noise, the levels of a category that stands alone just merge into one hump.
        noise = points[:, numeric:].max() * np.sqrt(_unshared(points, levels) / 2)
        for flags, deviation in zip(smooth[numeric:], np.repeat(noise, levels), strict=True):
            flags += _stream_of(flags, seed).normal(0, deviation, rows.count)
    return smooth.T


def _are_tied(lines: np.ndarray) -> np.ndarray:
    ordered, run = np.sort(lines, axis=1), _fewest_tied(lines.shape[1]) - 1
    return (ordered[:, run:] == ordered[:, :-run]).any(axis=1) & (ordered[:, 0] < ordered[:, -1])


def _fewest_tied(rows: int) -> int:
    return math.ceil(max(3, _TIED * rows))


def _stream_of(column: np.ndarray, seed: int) -> np.random.Generator:
    """Random numbers that follow from a column's values, so that its position has no say."""
    return np.random.default_rng([seed, zlib.crc32(column.astype(np.float32).tobytes())])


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


def _spread_ties(column: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(values) == 1 or counts.max() < _fewest_tied(len(column)):
        return column
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    # Values pile up at a floor or a ceiling. Elsewhere a tall count is usually the top of a hump.
    spikes = counts > np.maximum(5 * beside + 8, 0.05 * len(column))
    spikes[[0, -1]] |= (counts > np.maximum(2 * beside + 8, _TIED * len(column)))[[0, -1]]
    if spikes.any():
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
    return principal_scores(points, count)


def turned(rows: Rows) -> Rows:
    """The rows at the same distances in fewer columns, if they have far more columns than rows."""
    is_wide = rows.metric.straight_line and not rows.is_sparse and rows.columns > 2 * rows.count
    return on_axes(rows, rows.count) if is_wide else rows


def on_axes(rows: Rows, count: int) -> Rows:
    """Euclidean rows on their first principal axes."""
    places = np.ascontiguousarray(main_axes(rows.data, count), dtype=np.float64)
    return rows.metric.hold(places, rows.given_weights)
