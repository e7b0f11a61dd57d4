"""Every column by cluster: what market researchers call a banner table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.chance import beyond_chance, mean_p_values, share_p_values
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.membership import ratio, too_few
from kmeans_toolkit.explain.profiles import (
    CategoryProfile,
    NumberProfile,
    Profile,
    quoted_level,
    stacked,
)
from kmeans_toolkit.explain.statistics import Statistics
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING

EVERYONE = "all"  # heads the whole table's figures, after the clusters' numbers


class _Lines(NamedTuple):
    """Some lines of the banner. Each field has an entry, or a row of figures, for each line."""

    columns: np.ndarray
    levels: np.ndarray
    values: np.ndarray  # by cluster, then everyone
    known: np.ndarray  # by cluster
    p_values: np.ndarray  # by cluster
    differences: np.ndarray  # of the line's column
    indexed: np.ndarray
    complements: np.ndarray


def banner_of(
    profiles: Mapping[str, Profile],
    roles: Mapping[str, str],
    statistics: Statistics,
    numbers: list[int],
    glossary: Glossary,
    *,
    show_rows: bool,
) -> pd.DataFrame:
    """Lay out the profiles as `Analysis.banner` describes.

    Parameters
    ----------
    profiles, roles : mapping
        By column name.
    statistics : Statistics
    numbers : list of int
        The clusters' numbers.
    glossary : Glossary
    show_rows : bool
        Whether figures from very few rows may be given.

    Returns
    -------
    DataFrame
    """
    averaged = [p for p in profiles.values() if isinstance(p, NumberProfile)]
    parts = [_means(averaged, statistics, roles)] if averaged else []
    parts += [
        _shares(p, statistics, roles[p.name] != "feature")
        for p in profiles.values()
        if isinstance(p, CategoryProfile)
    ]
    lines = _Lines._make(map(np.concatenate, zip(*parts, strict=True)))
    order = np.lexsort([pd.Index(list(profiles)).get_indexer(lines.columns), -lines.differences])
    lines = _Lines._make(field[order] for field in lines)
    labels = list(zip(lines.columns.tolist(), lines.levels.tolist(), strict=True))
    about = pd.DataFrame(
        {
            "role": [roles[name] for name, _ in labels],
            "statistic": ["share" if level else "mean" for _, level in labels],
            "question": [glossary.questions.get(name, "") for name, _ in labels],
            "scale": ["" if level else glossary.scale(name) for name, level in labels],
            "difference": lines.differences,
            "complement": lines.complements,
        },
        pd.MultiIndex.from_tuples(labels, names=["column", "level"]),
    )
    values, bases = lines.values, np.column_stack([lines.known, lines.known.sum(axis=1)])
    made = (about["role"] == "feature").to_numpy()[:, None]
    # As on a card, nothing but its features is told of a handful of rows.
    handful = np.append(statistics.sizes, np.inf) < (0 if show_rows else FEWEST_SHARING)
    values = np.where(too_few(bases, show_rows) | (handful & ~made), np.nan, values)
    inside, whole = values[:, :-1], values[:, -1:]
    marked = beyond_chance(np.where(np.isnan(inside), np.nan, lines.p_values))
    blocks = {
        "value": values,
        "index": np.where(lines.indexed[:, None], 100 * ratio(inside, whole), np.nan),
        "base": bases,
        "mark": np.where(marked, np.where(inside > whole, 1, -1), 0),
    }
    heads = [*numbers, EVERYONE]
    frames = {n: pd.DataFrame(b, about.index, heads[: b.shape[1]]) for n, b in blocks.items()}
    frames |= {name: about[name].to_frame("") for name in about}
    banner = pd.concat(frames, axis=1)
    return banner.set_axis(_as_ordered(banner.index)).set_axis(_as_ordered(banner.columns), axis=1)


def _as_ordered(index: pd.Index) -> pd.MultiIndex:
    """The same labels, with levels in order of appearance, so that pandas looks them up quietly."""
    codes, levels = zip(*(pd.factorize(index.get_level_values(at)) for at in (0, 1)), strict=True)
    return pd.MultiIndex(levels, codes, names=index.names)


def _means(
    profiles: Sequence[NumberProfile], statistics: Statistics, roles: Mapping[str, str]
) -> _Lines:
    known = stacked(profiles, "known")
    p_values = np.full(known.shape, np.nan)
    for at, profile in enumerate(profiles):
        if roles[profile.name] != "feature":
            effective = profile.known * statistics.efficiencies
            p_values[at] = mean_p_values(statistics.numbers[profile.name], effective)
    return _Lines(
        columns=np.array([profile.name for profile in profiles], object),
        levels=np.full(len(profiles), "", object),
        values=np.hstack([stacked(profiles, "means"), stacked(profiles, "mean")]),
        known=known,
        p_values=p_values,
        differences=stacked(profiles, "value_separation").ravel(),
        indexed=stacked(profiles, "is_amount").ravel(),
        complements=np.zeros(len(profiles), bool),
    )


def _shares(profile: CategoryProfile, statistics: Statistics, tested: bool) -> _Lines:
    shares, overall, masses = profile.shares.T, profile.overall[:, None], profile.masses
    effective, count = profile.known * statistics.efficiencies, len(profile.levels)
    between = np.nansum(masses * (shares - overall) ** 2, axis=1, keepdims=True)
    explained = np.nan_to_num(ratio(between, masses.sum() * overall * (1 - overall)))
    complements = np.zeros(count, bool)
    if count == profile.named == 2:
        complements[1 - quoted_level(profile.levels, profile.counts.sum(axis=0))] = True
    return _Lines(
        columns=np.full(count, profile.name, object),
        levels=np.array(profile.levels, object),
        values=np.hstack([shares, overall]),
        known=np.tile(profile.known, (count, 1)),
        p_values=share_p_values(shares, masses, effective) if tested else shares * np.nan,
        differences=np.full(count, explained.max(initial=0)),
        indexed=np.ones(count, bool),
        complements=complements,
    )
