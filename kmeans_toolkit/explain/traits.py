"""What sets one cluster apart, as sentences in the table's own units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.membership import Membership, ratio, too_few
from kmeans_toolkit.explain.profiles import (
    CategoryProfile,
    NumberProfile,
    Profile,
    are_whole,
    is_yes_or_no,
    quoted_level,
    stacked,
    visibly_apart,
)
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.preparation.scaling import stray_count
from kmeans_toolkit.wording import is_worded, magnitude, one_line, percent

CLEAR_LEAD = 0.3  # a member is on that side of an outsider in about two pairs of three
BINS = 24
_USUAL_COUNT = 100  # larger whole numbers, such as earnings, are seldom spoken of as few or many
_BULK = np.array([0.005, 0.995])  # the quantiles between which bins are laid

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
    count: bool = False  # mostly small whole numbers, such as children or orders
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
    if not profiles:
        return [()] * sample.k
    strengths = _strengths(profiles, sample, show_rows)
    series = [p for p in profiles if isinstance(p, NumberProfile) and not is_worded(p.name)]
    standing = _Standing.of(series) if len(series) == len(profiles) >= 5 else None
    found = []
    for code, by_column in enumerate(strengths.T):
        places = np.argsort(-by_column, kind="stable")[: 3 * limit]
        places = places[by_column[places] > by_column.max(initial=0) / 4]
        traits: dict[tuple[float, float], Trait] = {}
        for place in places:
            if len(traits) < limit:  # columns that give the very same figures say one thing
                strength = float(by_column[place])
                trait = _trait(profiles[place], code, strength, sample, naming, glossary)
                if standing:
                    holds = standing.holds(code, trait.direction)
                    trait = replace(trait, stretch=_stretch(series, place, holds))
                traits.setdefault((trait.inside, trait.overall), trait)
        found.append(_with_contrast_second(list(traits.values())))
    return found


def _stretch(series: Sequence[NumberProfile], place: int, holds: np.ndarray) -> str:
    """The run of neighbouring columns, such as years, over which a trait `holds`."""
    breaks = np.flatnonzero(~holds)
    first = breaks[breaks <= place].max(initial=-1) + 1
    last = breaks[breaks >= place].min(initial=len(series)) - 1
    if (length := last - first + 1) == len(series):
        return "throughout"
    return (
        f"from {one_line(series[first].name)} to {one_line(series[last].name)}"
        if length >= 3
        else ""
    )


def _with_contrast_second(traits: list[Trait]) -> tuple[Trait, ...]:
    """Move a strong trait of another direction into second place, where a name will use it.

    High income with few visits says more than two columns that rise together.
    """
    for place, trait in enumerate(traits):
        if trait.direction != traits[0].direction and trait.strength >= 0.7 * traits[0].strength:
            return (traits[0], trait, *traits[1:place], *traits[place + 1 :])
    return tuple(traits)


def _strengths(profiles: Sequence[Profile], sample: Membership, show_rows: bool) -> np.ndarray:
    """Column by cluster: how strongly the column marks the cluster."""
    leads = np.zeros((len(profiles), sample.k))
    numeric = {at: p for at, p in enumerate(profiles) if isinstance(p, NumberProfile)}
    if numbers := list(numeric.values()):
        standing, dominance = _Standing.of(numbers), stacked(numbers, "dominance")
        lead = np.where(standing.one_sided, np.abs(dominance), standing.tightness)
        # The mean of a cell or two says nothing of a large cluster.
        known = stacked(numbers, "sampled")
        leads[list(numeric)] = lead * (known >= np.minimum(FEWEST_SHARING, sample.sizes // 2 + 1))
    for at, profile in enumerate(profiles):
        if isinstance(profile, CategoryProfile):
            leads[at] = _category_leads(profile).max(axis=1, initial=0)
    shareable = ~too_few(stacked(profiles, "known"), show_rows)
    return leads * (1 + stacked(profiles, "separation")) / 2 * shareable


class _Standing(NamedTuple):
    """Where each cluster stands in some numeric columns. The tables are column by cluster."""

    one_sided: np.ndarray  # most members lie on one side of the others, and visibly the mean too
    mid_range: np.ndarray
    lead: np.ndarray  # of the mean over everyone's, in standard deviations
    tightness: np.ndarray  # how well it keeps to one part of a column, with clusters on both sides

    @classmethod
    def of(cls, profiles: Sequence[NumberProfile]) -> "_Standing":
        means, mean, spread, dominance = (
            stacked(profiles, field) for field in ("means", "mean", "spread", "dominance")
        )
        lowest, highest = (end.reduce(means, axis=1, keepdims=True) for end in (np.fmin, np.fmax))
        mid_range = np.abs(means - (lowest + highest) / 2) < 0.3 * (highest - lowest)
        tightness = 1 - ratio(stacked(profiles, "spreads"), spread)
        flanked = (means > lowest) & (means < highest)
        kept = flanked & (tightness > 0.4) & (stacked(profiles, "separation") > 0.4)
        agrees = np.sign(means - mean) == np.sign(dominance)
        agrees &= visibly_apart(means - mean, mean, spread, stacked(profiles, "notation.positive"))
        one_sided = agrees & (np.abs(dominance) >= np.where(mid_range & kept, 2, 1) * CLEAR_LEAD)
        lead = np.nan_to_num(ratio(means - mean, spread))
        return cls(
            one_sided, mid_range, lead, np.where(kept, tightness / np.where(mid_range, 2, 4), 0)
        )

    def holds(self, code: int, direction: Direction) -> np.ndarray:
        """The columns in which a cluster lies in this direction."""
        lead, middle = self.lead[:, code], self.mid_range[:, code] & (direction == "middle")
        return {"high": lead > 0.25, "low": lead < -0.25}.get(direction, middle)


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
    if not (standing := _Standing.of([profile])).one_sided[0, code]:
        direction = "middle" if standing.mid_range[0, code] else "around"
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
        count=_are_counts(known),
        binary=bool(((known == 0) | (known == 1)).all()),
        answer=glossary.answer(profile.name, mean, profile.mean) if one_sided else "",
        distribution=_distribution(profile, code, sample),
    )


def _are_counts(known: np.ndarray) -> bool:
    mostly_small = 2 * np.count_nonzero(known <= _USUAL_COUNT) >= len(known)
    return are_whole(known) and bool(mostly_small and (known >= 0).all())


def far_out(values: np.ndarray) -> np.ndarray:
    """Which values are lone outliers, beyond the rest by over three times the rest's range.

    In a table, each line is judged on its own.
    """
    if not values.size:
        return np.zeros(values.shape, bool)
    ordered, known = np.sort(values), (~np.isnan(values)).sum(axis=-1, keepdims=True)
    trimmed = np.reshape([stray_count(count) for count in known.ravel().tolist()], known.shape)
    low, high = (np.take_along_axis(ordered, at, -1) for at in (trimmed, known - 1 - trimmed))
    margin = np.where(high > low, 3 * (high - low), np.inf)
    return (values < low - margin) | (values > high + margin)


def bin_edges(values: np.ndarray, cover: Iterable[float] = (), bins: int = BINS) -> np.ndarray:
    """Round, equal bins over the bulk of `values` and all of `cover`, whatever lies far out."""
    values = np.sort(values[~np.isnan(values)])
    values = values[~far_out(values)]
    bulk = values[np.rint(_BULK * (len(values) - 1)).astype(int)] if len(values) else [0.0]
    low, high = np.nanmin([*bulk, *cover]), np.nanmax([*bulk, *cover])
    rough = (high - low or abs(low) or 1) / min(bins, max(8, len(values) // 3))
    step = next(s for m in (1, 2, 2.5, 5, 10) if (s := m * 10.0 ** magnitude(rough)) >= rough * 0.7)
    whole = are_whole(values)
    if whole:  # each bin must hold equally many whole numbers
        step = np.ceil(step)
    first = np.floor(low / step)
    last = np.floor(high / step) + 1 if whole else np.ceil(high / step)
    return step * (first + np.arange(max(last - first, 1) + 1))


def bin_places(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin, or -1 where it is missing."""
    nudge = (edges[1] - edges[0]) * 1e-9  # 0.3 belongs above the edge 3 * 0.1
    return np.where(np.isnan(values), -1, edges[1:-1].searchsorted(values + nudge, "right"))


def _distribution(profile: NumberProfile, code: int, sample: Membership) -> Distribution:
    values = profile.values
    edges = bin_edges(values, [profile.means[code]])
    table = sample.tally(bin_places(values, edges), len(edges) - 1)
    inside, overall = (np.nan_to_num(ratio(t, t.sum())) for t in (table[code], table.sum(axis=0)))
    one_value_each = edges[1] - edges[0] == 1 and are_whole(values)
    ends = profile.notation.exact(edges[0]), profile.notation.exact(edges[-1 - one_value_each])
    return Distribution(
        tuple(edges.tolist()), tuple(inside.tolist()), tuple(overall.tolist()), ends
    )
