"""Every column by cluster: what market researchers call a banner table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.chance import beyond_chance, mean_p_values, share_p_values
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.membership import ratio, too_few
from kmeans_toolkit.explain.profiles import NumberProfile, Profile, quoted_level
from kmeans_toolkit.explain.statistics import Statistics
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING

EVERYONE = "all"  # heads the whole table's figures, after the clusters' numbers


@dataclass(frozen=True, eq=False)
class _Lines:
    """One column's lines of the banner. The tables are line by cluster, then everyone."""

    levels: tuple[str, ...]
    values: np.ndarray
    bases: np.ndarray
    p_values: np.ndarray  # line by cluster
    difference: float
    indexed: bool = True
    complement: int = -1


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
    found = {n: _lines(p, statistics, roles[n] != "feature") for n, p in profiles.items()}
    found = dict(sorted(found.items(), key=lambda item: -item[1].difference))
    about = pd.DataFrame(
        [
            (
                *(name, level, roles[name], "share" if level else "mean"),
                *(glossary.questions.get(name, ""), "" if level else glossary.scale(name)),
                *(lines.difference, at == lines.complement, lines.indexed),
            )
            for name, lines in found.items()
            for at, level in enumerate(lines.levels)
        ],
        columns=[
            *("column", "level", "role", "statistic", "question", "scale"),
            *("difference", "complement", "indexed"),
        ],
    ).set_index(["column", "level"])
    values, bases, p_values = (
        np.vstack([getattr(lines, table) for lines in found.values()])
        for table in ("values", "bases", "p_values")
    )
    made = (about["role"] == "feature").to_numpy()[:, None]
    # As on a card, nothing but its features is told of a handful of rows.
    handful = np.append(statistics.sizes, np.inf) < (0 if show_rows else FEWEST_SHARING)
    values = np.where(too_few(bases, show_rows) | (handful & ~made), np.nan, values)
    inside, whole = values[:, :-1], values[:, -1:]
    indexed = about.pop("indexed").to_numpy()[:, None]
    marked = beyond_chance(np.where(np.isnan(inside), np.nan, p_values))
    blocks = {
        "value": values,
        "index": np.where(indexed, 100 * ratio(inside, whole), np.nan),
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


def _lines(profile: Profile, statistics: Statistics, tested: bool) -> _Lines:
    known = profile.known.tolist()
    bases = np.array([*known, sum(known)])
    effective = profile.known * statistics.efficiencies
    if isinstance(profile, NumberProfile):
        p_values = np.full(len(effective), np.nan)
        if tested:
            p_values = mean_p_values(statistics.numbers[profile.name], effective)
        values = np.array([*profile.means.tolist(), profile.mean])
        difference, indexed = profile.value_separation, profile.is_amount
        return _Lines(("",), values[None], bases[None], p_values[None], difference, indexed)
    shares, overall, masses = profile.shares.T, profile.overall[:, None], profile.masses
    between = np.nansum(masses * (shares - overall) ** 2, axis=1, keepdims=True)
    explained = np.nan_to_num(ratio(between, masses.sum() * overall * (1 - overall)))
    pair = len(profile.levels) == profile.named == 2
    return _Lines(
        levels=profile.levels,
        values=np.hstack([shares, overall]),
        bases=np.tile(bases, (len(shares), 1)),
        p_values=share_p_values(shares, masses, effective) if tested else shares * np.nan,
        difference=float(explained.max(initial=0)),
        complement=1 - quoted_level(profile.levels, profile.counts.sum(axis=0)) if pair else -1,
    )
