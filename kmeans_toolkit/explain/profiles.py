"""One column at a time: its averages or its mix of categories in each cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kmeans_toolkit.explain.categories import Categories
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
    sampled: np.ndarray  # how many sampled cells are known and have some weight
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


def profile_numbers(
    names: Sequence[str], sampled: np.ndarray, moments: Sequence[Moments], sample: Membership
) -> list[NumberProfile]:
    """Profile a block of columns: means from every row's `moments`, and ranks from a sample."""
    masses, sums, within, units, negatives = (
        stacked(moments, field) for field in ("masses", "sums", "squares", "unit", "negatives")
    )
    mass, total = masses.sum(axis=1, keepdims=True), sums.sum(axis=1, keepdims=True)
    means, mean = ratio(sums, masses), ratio(total, mass)
    between = np.nansum(masses * (means - mean) ** 2, axis=1, keepdims=True)
    squares = between + within.sum(axis=1, keepdims=True)
    spread = np.sqrt(ratio(squares, mass))
    varies = spread > 1e-13
    order = np.argsort(sampled, axis=1)
    ordered = np.take_along_axis(sampled, order, axis=1)
    dominance, rank_separation = _compare_ranks(ordered, order, sample)
    by_cluster = {
        "sampled": sample.count(~np.isnan(sampled)),
        "means": means * units,
        "spreads": np.sqrt(ratio(within, masses)) * units,
        "totals": ratio(sums, total),
        "dominance": dominance,
    }
    overall = {
        "mean": mean * units,
        "spread": np.where(varies, spread * units, 0.0),
        "value_separation": np.where(varies, ratio(between, squares), 0.0),
        "rank_separation": np.where(varies, rank_separation, 0.0),
        "is_amount": -negatives <= FEW_NEGATIVES * total,
    }
    scales = np.where(varies, spread, mean) * units
    fields: dict[str, Any] = by_cluster | {name: v.ravel().tolist() for name, v in overall.items()}
    fields["notation"] = _notations(ordered, scales.ravel().tolist(), (negatives == 0).ravel())
    fields |= {"name": names, "values": sampled, "known": [own.known for own in moments]}
    return list(map(NumberProfile, *(fields[field] for field in NumberProfile.__annotations__)))


def stacked(records: Sequence[object], field: str) -> np.ndarray:
    """A table with a line for each record, of its array or its single value."""
    return np.array(list(map(attrgetter(field), records))).reshape(len(records), -1)


def _compare_ranks(
    ordered: np.ndarray, order: np.ndarray, sample: Membership
) -> tuple[np.ndarray, np.ndarray]:
    """Cliff's delta of each cluster against the rest, and the ranks' variance between clusters."""
    weights = sample.weights[order] * ~np.isnan(ordered)
    up_to = np.cumsum(weights, axis=1)
    # Tied values share the middle of the weight that they span.
    steps = np.ones((len(ordered), ordered.shape[1] + 1), bool)
    steps[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.maximum.accumulate((up_to - weights) * steps[:, :-1], axis=1)
    ends = np.minimum.accumulate(np.where(steps[:, 1:], up_to, np.inf)[:, ::-1], axis=1)[:, ::-1]
    mass = up_to[:, -1:]
    lifts = np.nan_to_num(ratio(starts + ends, 2 * mass)) - 0.5
    places = (sample.codes[order] + sample.k * np.arange(len(order))[:, None]).ravel()
    masses, sums = (
        np.bincount(places, values.ravel(), len(order) * sample.k).reshape(-1, sample.k)
        for values in (weights, weights * lifts)
    )
    lift = ratio(sums, masses)
    delta = ratio(2 * lift * mass, masses.sum(axis=1, keepdims=True) - masses)
    between = ratio(np.nansum(masses * lift**2, axis=1), (weights * lifts**2).sum(axis=1))
    return np.nan_to_num(delta), np.nan_to_num(between).clip(max=1)[:, None]


def visibly_apart(
    gaps: np.ndarray, mean: ArrayLike, spread: ArrayLike, positive: ArrayLike
) -> np.ndarray:
    """Which gaps between means a reader would call a difference.

    A long tail inflates the standard deviation, so `positive` amounts are also compared with their
    mean.
    """
    return np.abs(gaps) > VISIBLE_GAP * np.where(positive, np.fmin(spread, mean), spread)


def is_yes_or_no(levels: Sequence[str]) -> bool:
    return tuple(level.lower() for level in levels) in YES_AND_NO


def quoted_level(levels: Sequence[str], counts: np.ndarray) -> int:
    """Which of two levels to quote for every cluster: the yes, or else the rarer."""
    return 1 if is_yes_or_no(levels[:2]) else int(counts[:2].argmin())


def are_whole(values: np.ndarray) -> bool:
    """Whether no known value has a fraction."""
    return not (np.floor(values) < values).any()


def are_years(values: np.ndarray) -> np.ndarray:
    """Whether all known values, or all in each line of them, could be years."""
    return ~((values < 1800) | (values > 2100) | (np.floor(values) < values)).any(axis=-1)


def _notations(ordered: np.ndarray, spreads: list[float], positive: np.ndarray) -> list[Notation]:
    """For each line of values in rising order, with NaNs last."""
    known, lines = (~np.isnan(ordered)).sum(axis=1), np.arange(len(ordered))
    middle_halves = (ordered[lines, known * 3 // 4] - ordered[lines, known // 4]).tolist()
    years = are_years(ordered)

    def notation(at: int, spread: float) -> Notation:
        if not known[at]:
            return Notation(2)
        if years[at]:
            return Notation(0 if spread > 5 else 1, grouped=False)
        # Three digits of the spread, or two where the first is large enough to carry the contrast.
        decimals = 2 - magnitude(3 * min(spread, middle_halves[at] or spread))
        return Notation(decimals, positive=bool(positive[at]), spread=spread)

    return [notation(at, spread) for at, spread in enumerate(spreads)]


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
