"""One column at a time: its averages or its mix of categories in each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.categories import Categories, as_floats
from kmeans_toolkit.explain.membership import Membership, ratio
from kmeans_toolkit.explain.statistics import Frequencies, Moments, Statistics
from kmeans_toolkit.wording import Notation, magnitude

VISIBLE_GAP = 0.25  # in standard deviations, or as a share of an amount's overall mean
FEW_NEGATIVES = 0.25  # refunds up to this share of the net sum leave a column an amount
YES_AND_NO = {("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y")}


@dataclass(frozen=True, eq=False)
class NumberProfile:
    """A numeric column. Arrays other than `values` have one entry per cluster."""

    name: str
    values: np.ndarray  # of the sampled rows
    known: np.ndarray  # how many cells each mean rests on
    means: np.ndarray
    spreads: np.ndarray
    totals: np.ndarray  # each cluster's share of the column's sum
    dominance: np.ndarray  # Cliff's delta: P(a member is above an outsider) - P(below)
    mean: float
    spread: float
    value_separation: float  # the share of the variance that lies between clusters
    rank_separation: float  # the same for the ranks, which a long tail cannot swamp
    notation: Notation
    is_amount: bool  # it has few negative values or none, so that shares and ratios make sense

    @property
    def separation(self) -> float:
        return max(self.value_separation, self.rank_separation)


@dataclass(frozen=True, eq=False)
class CategoryProfile:
    """A column of categories. The tables are cluster by level."""

    name: str
    codes: np.ndarray  # each sampled row's level, or -1
    levels: tuple[str, ...]
    named: int  # levels from here on are the pool of rare values
    known: np.ndarray  # how many cells each cluster's shares rest on
    masses: np.ndarray  # their weights
    counts: np.ndarray
    shares: np.ndarray
    dominance: np.ndarray  # the share among members minus the share among outsiders
    overall: np.ndarray
    separation: float


Profile = NumberProfile | CategoryProfile


def profile_numbers(column: pd.Series, moments: Moments, sample: Membership) -> NumberProfile:
    """Means and spreads from the `moments` of every row, and ranks from a sample of `column`."""
    masses, sums, within, unit = moments.masses, moments.sums, moments.squares, moments.unit
    means, mean = ratio(sums, masses), float(ratio(sums.sum(), masses.sum()))
    between = np.nansum(masses * (means - mean) ** 2)
    squares = between + within.sum()
    spread = float(np.sqrt(ratio(squares, masses.sum()))) * unit
    varies = spread > 1e-13 * unit
    sampled = as_floats(column.iloc[sample.rows])
    dominance, rank_separation = _compare_ranks(sampled, sample)
    return NumberProfile(
        name=str(column.name),
        values=sampled,
        known=moments.known,
        means=moments.means,
        spreads=np.sqrt(ratio(within, masses)) * unit,
        totals=ratio(sums, sums.sum()),
        dominance=dominance,
        mean=mean * unit,
        spread=spread if varies else 0.0,
        value_separation=float(between / squares) if varies else 0.0,
        rank_separation=rank_separation if varies else 0.0,
        notation=_notation(sampled, spread if varies else mean * unit, not moments.negatives),
        is_amount=bool(-moments.negatives <= FEW_NEGATIVES * sums.sum()),
    )


def _compare_ranks(values: np.ndarray, sample: Membership) -> tuple[np.ndarray, float]:
    """Cliff's delta of each cluster against the rest, and the ranks' variance between clusters."""
    known = ~np.isnan(values)
    places = np.unique(values, return_inverse=True)[1]
    at_value = np.bincount(places, sample.weights * known)
    ranks = ratio(np.cumsum(at_value) - at_value / 2, at_value.sum())[places]
    masses = sample.total(known)
    lift = ratio(sample.total(ranks * known), masses) - 0.5
    delta = ratio(2 * lift * masses.sum(), masses.sum() - masses)
    between = ratio(np.nansum(masses * lift**2), sample.total((ranks - 0.5) ** 2 * known).sum())
    return np.nan_to_num(delta), float(np.nan_to_num(between).clip(max=1))


def visibly_apart(gaps: np.ndarray, mean: float, spread: float, notation: Notation) -> np.ndarray:
    """Which gaps between means a reader would call a difference.

    A long tail inflates the standard deviation, so amounts are also compared with their mean.
    """
    yardstick = min(spread, mean) if notation.positive else spread
    return np.abs(gaps) > VISIBLE_GAP * yardstick


def is_yes_or_no(levels: Sequence[str]) -> bool:
    return tuple(level.lower() for level in levels) in YES_AND_NO


def quoted_level(levels: Sequence[str], counts: np.ndarray) -> int:
    """Which of two levels to quote for every cluster: the yes, or else the rarer."""
    return 1 if is_yes_or_no(levels[:2]) else int(counts[:2].argmin())


def are_years(values: np.ndarray) -> bool:
    return bool(((values >= 1800) & (values <= 2100) & (values % 1 == 0)).all())


def _notation(values: np.ndarray, spread: float, positive: bool) -> Notation:
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return Notation(2)
    middle_half = ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4]
    if are_years(ordered):
        return Notation(0 if spread > 5 else 1, grouped=False)
    # Three digits of the spread, or two where the first is large enough to carry the contrast.
    decimals = 2 - magnitude(3 * min(spread, middle_half or spread))
    return Notation(decimals, positive=positive, spread=spread)


def profile_categories(
    column: pd.Series,
    categories: Categories,
    frequencies: Frequencies,
    statistics: Statistics,
    sample: Membership,
    *,
    is_tick: bool,
) -> CategoryProfile:
    """Shares from the `frequencies` in every row, among the cells that are not blank.

    In a column that `is_tick`, with only one value, a blank is the other answer.
    """
    pooling = categories.pool_rare(frequencies.counts.sum(axis=0))
    table, known = pooling.pooled(frequencies.masses), frequencies.known
    masses = table.sum(axis=1, keepdims=True)
    if is_tick:
        known, masses = statistics.weighing, statistics.masses[:, None]
    shares, overall = ratio(table, masses), ratio(table.sum(axis=0), masses.sum())
    outside = ratio(table.sum(axis=0) - table, masses.sum() - masses)
    between = ratio(np.nansum(masses * (shares - overall) ** 2), masses.sum())
    return CategoryProfile(
        name=str(column.name),
        codes=pooling.codes(categories.slots(column.iloc[sample.rows])),
        levels=pooling.levels,
        named=pooling.named,
        known=known,
        masses=masses[:, 0],
        counts=pooling.pooled(frequencies.counts),
        shares=shares,
        dominance=np.nan_to_num(shares - outside),
        overall=overall,
        separation=float(np.nan_to_num(ratio(between, (overall * (1 - overall)).sum()))),
    )


def centres(profile: Profile) -> tuple[np.ndarray | list[str | None], float | str | None]:
    """The mean or the commonest category of each cluster, and of everyone."""
    if isinstance(profile, NumberProfile):
        return profile.means, profile.mean
    commonest = [
        profile.levels[shares.argmax()] if (shares > 0).any() else None
        for shares in (*profile.shares, profile.overall)
    ]
    return commonest[:-1], commonest[-1]
