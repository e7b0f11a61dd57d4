"""Medians and standard deviations by cluster, of the columns whose means are in the banner."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.banner import EVERYONE
from kmeans_toolkit.explain.categories import float_blocks
from kmeans_toolkit.explain.membership import ratio
from kmeans_toolkit.explain.profiles import NumberProfile
from kmeans_toolkit.explain.profiling import Profiling
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING


def standard_deviations(profiling: Profiling, columns: Sequence[str]) -> pd.DataFrame:
    """Column by cluster, then everyone: weighted, with Bessel's correction for the rows."""
    profiles = _profiles(profiling, columns)
    known = _with_everyone(profiles)
    spreads = np.reshape([np.append(p.spreads, p.spread) for p in profiles], known.shape)
    return _shareable(spreads * np.sqrt(ratio(known, known - 1)), profiling, columns)


def medians(profiling: Profiling, columns: Sequence[str]) -> pd.DataFrame:
    """Column by cluster, then everyone. Medians do not add up, so they are of the rows at hand."""
    members = profiling.everyone
    parts = [*(np.flatnonzero(members.codes == code) for code in range(members.k)), members.rows]
    blocks = [
        np.column_stack([weighted_medians(lines.take(at, 1), members.weights[at]) for at in parts])
        for _, lines in float_blocks(profiling.frame, columns)
    ]
    table = np.vstack(blocks)
    return _shareable(table, profiling, columns)


def weighted_medians(lines: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each line's median, without its NaNs. At an even split, it is midway between two values."""
    if len(weights) and weights.min() == weights.max() > 0:  # no argsort is needed, which is slow
        if not (blank := np.isnan(lines)).any():  # np.median makes three partitions, not one
            parted, middle = np.partition(lines, len(weights) // 2, axis=1), len(weights) // 2
            return parted[:, : len(weights) - middle].max(axis=1) / 2 + parted[:, middle] / 2
        known, every = (~blank).sum(axis=1), np.arange(len(lines))
        ordered = np.sort(lines, axis=1)
        return ordered[every, (known - 1) // 2] / 2 + ordered[every, known // 2] / 2
    order = np.argsort(lines, axis=1)
    ordered = np.take_along_axis(lines, order, axis=1)
    below = np.cumsum(weights[order] * ~np.isnan(ordered), axis=1)
    half, every = below[:, -1:] / 2, np.arange(len(lines))
    low, high = (ordered[every, (below > half * (1 + e)).argmax(axis=1)] for e in (-1e-9, 1e-9))
    return np.where(half[:, 0] > 0, low / 2 + high / 2, np.nan)


def _profiles(profiling: Profiling, columns: Sequence[str]) -> list[NumberProfile]:
    return [p for p in map(profiling.profiles.get, columns) if isinstance(p, NumberProfile)]


def _with_everyone(profiles: Sequence[NumberProfile]) -> np.ndarray:
    return np.array([np.append(p.known, p.known.sum()) for p in profiles])


def _shareable(table: np.ndarray, profiling: Profiling, columns: Sequence[str]) -> pd.DataFrame:
    """The mean, median and deviation of three or four cells would all but give each away."""
    thin = _with_everyone(_profiles(profiling, columns)) < FEWEST_SHARING
    table = table if profiling.show_rows else np.where(thin, np.nan, table)
    return pd.DataFrame(table, list(columns), [*profiling.everyone.numbers.tolist(), EVERYONE])
