"""What sets one cluster apart, as sentences in the table's own units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

import numpy as np

from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.membership import Membership, ratio, too_few
from kmeans_toolkit.explain.profiles import (
    CategoryProfile,
    NumberProfile,
    Profile,
    is_yes_or_no,
    quoted_level,
    visibly_apart,
)
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.preparation.scaling import stray_count
from kmeans_toolkit.wording import is_worded, magnitude, one_line, percent

CLEAR_LEAD = 0.3  # a member is on that side of an outsider in about two pairs of three
BINS = 24

Direction = Literal["high", "low", "none", "middle", "around", "category", "flag"]


@dataclass(frozen=True)
class Distribution:
    """Shares of a cluster and of everyone in equal bins. The end bins take what lies beyond."""

    edges: tuple[float, ...]
    inside: tuple[float, ...]
    overall: tuple[float, ...]
    ends: tuple[str, str]


@dataclass(frozen=True)
class Trait:
    """A mean, or a category's share, within a cluster and overall."""

    column: str
    direction: Direction
    strength: float
    inside: float
    overall: float
    subject: str
    inside_text: str
    overall_text: str
    category: str | None = None
    extreme: bool = False  # no other cluster goes as far
    count: bool = False  # small whole numbers, such as children
    binary: bool = False  # only 0 and 1, so that the mean is a share
    stretch: str = ""  # in a series of columns, where this holds: "from 1990 to 2005"
    answer: str = ""  # on a scale with words, where the cluster stands: "Agree"
    distribution: Distribution | None = None

    @property
    def sentence(self) -> str:
        return f"{self.subject} {self.inside_text} against {self.overall_text} overall"


def find_traits(
    profiles: Sequence[Profile],
    sample: Membership,
    limit: int,
    *,
    glossary: Glossary,
    show_rows: bool,
    naming: bool = False,
) -> list[tuple[Trait, ...]]:
    """Each cluster's strongest traits, at most one per column.

    A two-valued column is quoted by the same value for every cluster, so that they can be compared.
    Traits for `naming` the clusters quote the value that the name will hold.
    """
    strengths = np.array(
        [_strengths(p, sample) * ~too_few(p.known, show_rows) for p in profiles]
    ).reshape(-1, sample.k)
    series = [p for p in profiles if isinstance(p, NumberProfile) and not is_worded(p.name)]
    found = []
    for code, by_column in enumerate(strengths.T):
        places = np.argsort(-by_column, kind="stable")[: 3 * limit]
        places = places[by_column[places] > by_column.max(initial=0) / 4]
        traits: dict[tuple[float, float], Trait] = {}
        for place in places:
            if len(traits) < limit:  # columns that give the very same figures say one thing
                strength = float(by_column[place])
                trait = _trait(profiles[place], code, strength, sample, naming, glossary)
                if len(series) == len(profiles) >= 5:
                    trait = replace(trait, stretch=_stretch(series, place, code, trait.direction))
                traits.setdefault((trait.inside, trait.overall), trait)
        found.append(_with_contrast_second(list(traits.values())))
    return found


def _stretch(series: Sequence[NumberProfile], place: int, code: int, direction: Direction) -> str:
    """The run of neighbouring columns, such as years, over which a trait holds."""

    def holds(p: NumberProfile) -> bool:
        lead = (p.means[code] - p.mean) / (p.spread or np.inf)
        middle = direction == "middle" and _is_mid_range(p)[code]
        return {"high": lead > 0.25, "low": lead < -0.25}.get(direction, middle)

    before, after = (list(takewhile(holds, side)) for side in (series[place::-1], series[place:]))
    if (length := len(before) + len(after) - 1) == len(series):
        return "throughout"
    return f"from {one_line(before[-1].name)} to {one_line(after[-1].name)}" if length >= 3 else ""


def _with_contrast_second(traits: list[Trait]) -> tuple[Trait, ...]:
    """Move a strong trait of another direction into second place, where a name will use it.

    High income with few visits says more than two columns that rise together.
    """
    for place, trait in enumerate(traits):
        if trait.direction != traits[0].direction and trait.strength >= 0.7 * traits[0].strength:
            return (traits[0], trait, *traits[1:place], *traits[place + 1 :])
    return tuple(traits)


def _strengths(profile: Profile, sample: Membership) -> np.ndarray:
    if isinstance(profile, CategoryProfile):
        lead = _category_leads(profile).max(axis=1, initial=0)
    else:
        lead = np.where(_is_one_sided(profile), np.abs(profile.dominance), _tightness(profile))
        # The mean of a cell or two says nothing of a large cluster.
        known = np.bincount(sample.codes, ~np.isnan(profile.values), sample.k)
        lead *= known >= np.minimum(FEWEST_SHARING, sample.sizes // 2 + 1)
    return lead * (1 + profile.separation) / 2


def _is_one_sided(profile: NumberProfile) -> np.ndarray:
    """Whether most members lie on one side of the others, with the mean visibly there too."""
    gaps = profile.means - profile.mean
    agrees = np.sign(gaps) == np.sign(profile.dominance)
    agrees &= visibly_apart(gaps, profile.mean, profile.spread, profile.notation)
    in_between = _is_mid_range(profile) & (_tightness(profile) > 0)
    return agrees & (np.abs(profile.dominance) >= np.where(in_between, 2, 1) * CLEAR_LEAD)


def _tightness(profile: NumberProfile) -> np.ndarray:
    """How tightly a cluster keeps to one part of a column, with clusters on both sides."""
    means, tightness = profile.means, 1 - ratio(profile.spreads, profile.spread)
    flanked = (means > np.fmin.reduce(means)) & (means < np.fmax.reduce(means))
    kept = flanked & (tightness > 0.4) & (profile.separation > 0.4)
    return np.where(kept, tightness / np.where(_is_mid_range(profile), 2, 4), 0)


def _is_mid_range(profile: NumberProfile) -> np.ndarray:
    lowest, highest = np.fmin.reduce(profile.means), np.fmax.reduce(profile.means)
    return np.abs(profile.means - (lowest + highest) / 2) < 0.3 * (highest - lowest)


def _category_leads(profile: CategoryProfile) -> np.ndarray:
    """The lead of each level that is clearly commoner in a cluster, and 0 for the others."""
    counts = profile.counts.sum(axis=1, keepdims=True)
    chance = np.sqrt(ratio(np.abs(profile.overall * (1 - profile.overall)), counts))
    clear = (profile.shares - profile.overall > 2.5 * chance) | (profile.dominance > 0.6)
    marked = (profile.dominance >= 0.12) | (profile.shares >= 2 * profile.overall + 0.02)
    if profile.named == 2:  # the news may be how few have the quoted value
        quoted = quoted_level(profile.levels, profile.counts.sum(axis=0))
        marked[:, 1 - quoted] |= profile.shares[:, quoted] <= profile.overall[quoted] / 2 - 0.01
    leads = np.where(clear & marked & (profile.counts >= FEWEST_SHARING), profile.dominance, 0)
    return leads[:, : profile.named]


def _trait(
    profile: Profile,
    code: int,
    strength: float,
    sample: Membership,
    naming: bool,
    glossary: Glossary,
) -> Trait:
    if isinstance(profile, CategoryProfile):
        flag, level = is_yes_or_no(profile.levels), int(_category_leads(profile)[code].argmax())
        if profile.named == 2 and (flag or not naming):
            level = quoted_level(profile.levels, profile.counts.sum(axis=0))
        inside, overall = float(profile.shares[code, level]), float(profile.overall[level])
        category = profile.levels[level]
        subject = f"{glossary.subject(profile.name)} is {one_line(category)}:"
        texts = subject, percent(inside), percent(overall)
        kind: Direction = "flag" if flag else "category"
        return Trait(profile.name, kind, strength, inside, overall, *texts, category)
    mean, others = float(profile.means[code]), np.delete(profile.means, code)
    direction: Direction = "high" if mean > profile.mean else "low"
    if not _is_one_sided(profile)[code]:
        direction = "middle" if _is_mid_range(profile)[code] else "around"
    elif mean == 0 and profile.notation.positive:
        direction = "none"
    write, sampled = profile.notation.write, profile.values
    subject, scale = glossary.subject(profile.name), glossary.scale(profile.name)
    subject += f" ({scale})" if scale else ""
    colon = ":" if scale or subject[-1:].isdigit() else ""
    one_sided = direction in ("high", "low", "none")
    known = sampled[~np.isnan(sampled)]
    return Trait(
        column=profile.name,
        direction=direction,
        strength=strength,
        inside=mean,
        overall=profile.mean,
        subject=subject + (" is mid-range:" if direction == "middle" else colon),
        inside_text=write(mean),
        overall_text=write(profile.mean),
        extreme=not (others >= mean).any() or not (others <= mean).any(),
        count=bool((known % 1 == 0).all() and (known >= 0).all() and (known <= 100).all()),
        binary=bool(np.isin(known, (0, 1)).all()),
        answer=glossary.answer(profile.name, mean, profile.mean) if one_sided else "",
        distribution=_distribution(profile, code, sample),
    )


def far_out(values: np.ndarray) -> np.ndarray:
    """Which values are lone outliers, beyond the rest by over three times the rest's range."""
    known = np.sort(values[~np.isnan(values)])
    trimmed = stray_count(len(known))
    low, high = known[[trimmed, -1 - trimmed]] if len(known) else (0, 0)
    margin = 3 * (high - low) or np.inf
    return (values < low - margin) | (values > high + margin)


def bin_edges(values: np.ndarray, cover: Iterable[float] = (), bins: int = BINS) -> np.ndarray:
    """Round, equal bins over the bulk of `values` and all of `cover`, whatever lies far out."""
    values = values[~np.isnan(values)]
    values = values[~far_out(values)]
    bulk = np.quantile(values, [0.005, 0.995], method="nearest") if len(values) else [0.0]
    low, high = np.nanmin([*bulk, *cover]), np.nanmax([*bulk, *cover])
    rough = (high - low or abs(low) or 1) / min(bins, max(8, len(values) // 3))
    step = next(s for m in (1, 2, 2.5, 5, 10) if (s := m * 10.0 ** magnitude(rough)) >= rough * 0.7)
    whole = not (values % 1).any()
    if whole:  # each bin must hold equally many whole numbers
        step = np.ceil(step)
    first = np.floor(low / step)
    last = np.floor(high / step) + 1 if whole else np.ceil(high / step)
    return step * (first + np.arange(max(last - first, 1) + 1))


def bin_places(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin, or -1 where it is missing."""
    nudge = (edges[1] - edges[0]) * 1e-9  # 0.3 belongs above the edge 3 * 0.1
    return np.where(np.isnan(values), -1, np.digitize(values + nudge, edges[1:-1]))


def _distribution(profile: NumberProfile, code: int, sample: Membership) -> Distribution:
    values = profile.values
    edges = bin_edges(values, [profile.means[code]])
    table = sample.tally(bin_places(values, edges), len(edges) - 1)
    inside, overall = (np.nan_to_num(ratio(t, t.sum())) for t in (table[code], table.sum(axis=0)))
    one_value_each = edges[1] - edges[0] == 1 and not (np.nan_to_num(values) % 1).any()
    ends = profile.notation.exact(edges[0]), profile.notation.exact(edges[-1 - one_value_each])
    return Distribution(
        tuple(edges.tolist()), tuple(inside.tolist()), tuple(overall.tolist()), ends
    )
