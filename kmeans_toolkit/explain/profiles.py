"""One column at a time: its averages or its mix of categories in each cluster."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.membership import Membership, ratio
from kmeans_toolkit.tables.cleaning import FEWEST_SHARING, as_categories, as_numbers
from kmeans_toolkit.wording import Notation, magnitude

MOST_LEVELS = 60


@dataclass(frozen=True, eq=False)
class NumberProfile:
    """A numeric column. Arrays other than `values` have one entry per cluster."""

    name: str
    values: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    totals: np.ndarray  # each cluster's share of the column's sum
    dominance: np.ndarray  # P(a member is above an outsider) - P(below), from -1 to 1
    mean: float
    spread: float
    separation: float  # the share of the variance that lies between clusters
    notation: Notation


@dataclass(frozen=True, eq=False)
class CategoryProfile:
    """A column of categories. The tables are cluster by level."""

    name: str
    codes: np.ndarray  # each row's level, or -1
    levels: tuple[str, ...]
    named: int  # levels from here on are the pool of rare values
    counts: np.ndarray
    shares: np.ndarray
    dominance: np.ndarray  # the share among members minus the share among outsiders
    overall: np.ndarray
    separation: float


Profile = NumberProfile | CategoryProfile


def as_floats(column: pd.Series) -> np.ndarray:
    values = as_numbers(column)
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def profile_numbers(column: pd.Series, everyone: Membership, sample: Membership) -> NumberProfile:
    values = as_floats(column)
    known = ~np.isnan(values)
    filled = np.where(known, values, 0.0)
    unit = 2.0 ** (np.frexp(np.abs(filled).max())[1] - 1)  # keeps squares finite, and is exact
    filled /= unit
    masses, sums = everyone.total(known), everyone.total(filled)
    means, mean = ratio(sums, masses), float(ratio(sums.sum(), masses.sum()))
    within = everyone.total((filled - np.nan_to_num(means)[everyone.codes]) ** 2 * known)
    between = np.nansum(masses * (means - mean) ** 2)
    squares = between + within.sum()
    spread = float(np.sqrt(ratio(squares, masses.sum()))) * unit
    varies = spread > 1e-13 * unit
    sampled = values[sample.rows]
    return NumberProfile(
        name=str(column.name),
        values=values,
        means=means * unit,
        spreads=np.sqrt(ratio(within, masses)) * unit,
        totals=ratio(sums, sums.sum()),
        dominance=_dominance(sampled, sample),
        mean=mean * unit,
        spread=spread if varies else 0.0,
        separation=float(between / squares) if varies else 0.0,
        notation=_notation(sampled, spread if varies else mean * unit, bool(filled.min() >= 0)),
    )


def _dominance(values: np.ndarray, sample: Membership) -> np.ndarray:
    """Cliff's delta of each cluster against the rest: by rank, so one far row cannot sway it."""
    known = ~np.isnan(values)
    places = np.unique(values, return_inverse=True)[1]
    at_value = np.bincount(places, sample.weights * known)
    ranks = ratio(np.cumsum(at_value) - at_value / 2, at_value.sum())[places]
    masses = sample.total(known)
    lift = ratio(sample.total(ranks * known), masses) - 0.5
    return np.nan_to_num(ratio(2 * lift * masses.sum(), masses.sum() - masses))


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


def pool_rare(column: pd.Series) -> tuple[np.ndarray, tuple[str, ...], int]:
    """Each row's level, the levels' names in order, and how many precede the pooled one."""
    codes, values = as_categories(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    kept = [place for place in commonest if counts[place] >= FEWEST_SHARING]
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        kept.sort(key=lambda place: column.cat.codes.iloc[np.argmax(codes == place)])
    else:
        kept.sort(key=lambda place: natural_order(values[place]))
    levels = [values[place] for place in kept]
    if len(kept) < len(values):
        levels.append("other (rare values)" if "other" in map(str.lower, levels) else "other")
    recoded = np.append(np.full(len(values), len(kept)), -1)
    recoded[kept] = np.arange(len(kept))
    return recoded[codes], tuple(levels), len(kept)


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def profile_categories(column: pd.Series, everyone: Membership) -> CategoryProfile:
    codes, levels, named = pool_rare(column)
    table = everyone.tally(codes, len(levels))
    masses = everyone.masses[:, None]  # a blank cell counts, so shares are shares of the cluster
    shares, overall = ratio(table, masses), ratio(table.sum(axis=0), masses.sum())
    outside = ratio(table.sum(axis=0) - table, masses.sum() - masses)
    between = np.nansum(masses * (shares - overall) ** 2) / masses.sum()
    return CategoryProfile(
        name=str(column.name),
        codes=codes,
        levels=levels,
        named=named,
        counts=everyone.tally(codes, len(levels), weighted=False),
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
