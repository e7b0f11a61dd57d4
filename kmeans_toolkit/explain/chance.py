"""Whether a cluster differs from the other rows by more than chance would explain.

Counts of rows are Kish's effective ones, which allow for unequal weights.
"""

import numpy as np
from scipy.special import chdtrc, rel_entr, stdtr

from kmeans_toolkit.explain.membership import ratio
from kmeans_toolkit.explain.statistics import Moments
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING

FALSE_ALARMS = 0.05  # the chance of any mark at all in a table whose clusters do not differ


def beyond_chance(p_values: np.ndarray) -> np.ndarray:
    """Which tests pass under Bonferroni's correction. NaN stands for one that was not made."""
    return p_values < FALSE_ALARMS / max(np.isfinite(p_values).sum(), 1)


def mean_p_values(moments: Moments, effective: np.ndarray) -> np.ndarray:
    """Two-sided t-tests of each cluster against the rest.

    The standard error is the larger of Welch's and the pooled one: in a column with a long tail,
    a small cluster that has missed the tail looks far more exact than it is.
    """
    masses, means = moments.masses, np.nan_to_num(ratio(moments.sums, moments.masses))
    rest, others = _rest(masses, effective)
    gaps = means - ratio(moments.sums.sum() - moments.sums, rest)
    mean = ratio(moments.sums.sum(), masses.sum())
    squares = moments.squares.sum() + masses @ (means - mean) ** 2
    outside = squares - moments.squares - gaps**2 * ratio(masses * rest, masses.sum())
    welch = ratio(moments.squares, masses * (effective - 1)) + ratio(outside, rest * (others - 1))
    pooled = ratio(squares, masses.sum()) * (ratio(1, effective) + ratio(1, others))
    t = ratio(np.abs(gaps), np.sqrt(np.maximum(welch, pooled)))
    fewer = np.minimum(effective, others)
    return np.where(fewer >= FEWEST_SHARING, 2 * stdtr(fewer - 1, -t), np.nan)


def share_p_values(shares: np.ndarray, masses: np.ndarray, effective: np.ndarray) -> np.ndarray:
    """Level by cluster: G-tests with Yates's correction, of each cluster against the rest."""
    rest, others = _rest(masses, effective)
    held = np.nan_to_num(shares * masses)
    hits = shares * effective
    every = hits + others * ratio(held.sum(axis=1, keepdims=True) - held, rest)
    common = ratio(every, effective + others)
    excess = hits - common * effective
    excess = np.sign(excess) * (np.abs(excess) - 0.5).clip(0)
    g = 2 * sum(
        rel_entr((count * share + sign * side * excess).clip(0), count * share)
        for count, side in ((effective, 1), (others, -1))
        for share, sign in ((common, 1), (1 - common, -1))
    )
    return np.where(np.minimum(effective, others) >= FEWEST_SHARING, chdtrc(1, g), np.nan)


def _rest(masses: np.ndarray, effective: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weight and the effective count of the rows outside each cluster."""
    rest, squared = masses.sum() - masses, np.nan_to_num(ratio(masses**2, effective))
    return rest, ratio(rest**2, squared.sum() - squared)
