"""What sets one cluster apart, as sentences in the table's own units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_toolkit.explain.membership import Membership, ratio
from kmeans_toolkit.explain.profiles import CategoryProfile, NumberProfile, Profile
from kmeans_toolkit.explain.wording import magnitude, mention, percent, shorten
from kmeans_toolkit.tables.cleaning import FEWEST_SHARING, name_words

CLEAR_LEAD = 0.3  # a member is on that side of an outsider in about two pairs of three
BINS = 24

# Sums mean something for money and for counts of things, but not for ages, rates or lengths.
ADDITIVE = frozenset({
    "amount", "amt", "mnt", "spend", "spent", "spending", "revenue", "sales", "turnover", "profit",
    "cost", "costs", "charges", "payments", "balance", "purchases", "orders", "transactions",
    "visits", "clicks", "units", "quantity", "qty", "population",
})  # fmt: skip
NOT_ADDITIVE = frozenset({
    "per", "rate", "ratio", "share", "pct", "prc", "percent", "average", "avg", "mean", "median",
    "min", "max", "score", "index", "rank", "frequency", "density", "growth", "days", "since",
    "unit",
})  # fmt: skip

Direction = Literal["high", "low", "none", "middle", "category"]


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
    distribution: Distribution | None = None

    @property
    def sentence(self) -> str:
        return f"{self.subject} {self.inside_text} against {self.overall_text} overall"


@dataclass(frozen=True)
class Total:
    """A cluster's share of a column's sum."""

    column: str
    share: float


def find_traits(
    profiles: Sequence[Profile], sample: Membership, limit: int
) -> list[tuple[Trait, ...]]:
    """Each cluster's strongest traits, at most one per column."""
    strengths = np.array([_strengths(p) for p in profiles]).reshape(len(profiles), sample.k)
    return [
        tuple(
            _trait(profiles[place], code, float(by_column[place]), sample)
            for place in np.argsort(-by_column, kind="stable")[:limit]
            if by_column[place] > 0
        )
        for code, by_column in enumerate(strengths.T)
    ]


def _strengths(profile: Profile) -> np.ndarray:
    if isinstance(profile, CategoryProfile):
        lead = _category_leads(profile).max(axis=1, initial=0)
    else:
        lead = np.where(_leans(profile), np.abs(profile.dominance), _middling(profile))
    return lead * (1 + profile.separation) / 2


def _leans(profile: NumberProfile) -> np.ndarray:
    """Whether most members lie on one side of the others, with the mean on that side too."""
    agrees = np.sign(profile.means - profile.mean) == np.sign(profile.dominance)
    return agrees & (np.abs(profile.dominance) >= CLEAR_LEAD)


def _middling(profile: NumberProfile) -> np.ndarray:
    """How tightly a cluster keeps to the middle of a column, with clusters on both sides."""
    means, tightness = profile.means, 1 - ratio(profile.spreads, profile.spread)
    flanked = (means > np.fmin.reduce(means)) & (means < np.fmax.reduce(means))
    central = flanked & (np.abs(profile.dominance) < 2 * CLEAR_LEAD) & (profile.separation > 0.4)
    return np.where(central & (tightness > 0.3), tightness / 2, 0)


def _category_leads(profile: CategoryProfile) -> np.ndarray:
    """The lead of each level that is clearly commoner in a cluster, and 0 for the others."""
    counts = profile.counts.sum(axis=1, keepdims=True)
    chance = np.sqrt(ratio(np.abs(profile.overall * (1 - profile.overall)), counts))
    clear = (profile.shares - profile.overall > 2.5 * chance) | (profile.dominance > 0.6)
    marked = (profile.dominance >= 0.12) | (profile.shares >= 2 * profile.overall + 0.02)
    leads = np.where(clear & marked & (profile.counts >= FEWEST_SHARING), profile.dominance, 0)
    if profile.levels[: profile.named] in {("0", "1"), ("False", "True"), ("No", "Yes")}:
        leads[:, 0] /= 2  # having something says more than lacking it
    return leads[:, : profile.named]


def _trait(profile: Profile, code: int, strength: float, sample: Membership) -> Trait:
    if isinstance(profile, CategoryProfile):
        level = int(_category_leads(profile)[code].argmax())
        inside, overall = float(profile.shares[code, level]), float(profile.overall[level])
        category = profile.levels[level]
        subject = f"{mention(profile.name)} is {shorten(category)}:"
        texts = subject, percent(inside), percent(overall)
        return Trait(profile.name, "category", strength, inside, overall, *texts, category)
    mean, others = float(profile.means[code]), np.delete(profile.means, code)
    direction: Direction = "high" if mean > profile.mean else "low"
    if not _leans(profile)[code]:
        direction = "middle"
    elif mean == 0 and profile.notation.positive:
        direction = "none"
    write = profile.notation.write
    return Trait(
        column=profile.name,
        direction=direction,
        strength=strength,
        inside=mean,
        overall=profile.mean,
        subject=mention(profile.name) + (":" if profile.name[-1:].isdigit() else ""),
        inside_text=write(mean),
        overall_text=write(profile.mean),
        extreme=not (others >= mean).any() or not (others <= mean).any(),
        distribution=_distribution(profile, code, sample),
    )


def bin_edges(values: np.ndarray, cover: Iterable[float] = (), bins: int = BINS) -> np.ndarray:
    """Round, equal bins over the bulk of `values` and all of `cover`, whatever lies far out."""
    values = values[~np.isnan(values)]
    bulk = np.quantile(values, [0.005, 0.995], method="nearest") if len(values) else [0.0]
    low, high = np.nanmin([*bulk, *cover]), np.nanmax([*bulk, *cover])
    rough = (high - low or abs(low) or 1) / bins
    step = next(s for m in (1, 2, 2.5, 5, 10) if (s := m * 10.0 ** magnitude(rough)) >= rough * 0.7)
    if not (values % 1).any():  # bins of whole numbers must each hold equally many of them
        step = np.ceil(step)
    return step * np.arange(np.floor(low / step), np.floor(high / step) + 2)


def bin_places(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin, or -1 where it is missing."""
    nudge = (edges[1] - edges[0]) * 1e-9  # 0.3 belongs above the edge 3 * 0.1
    return np.where(np.isnan(values), -1, np.digitize(values + nudge, edges[1:-1]))


def _distribution(profile: NumberProfile, code: int, sample: Membership) -> Distribution:
    values = profile.values[sample.rows]
    edges = bin_edges(values, [profile.means[code]])
    table = sample.tally(bin_places(values, edges), len(edges) - 1)
    inside, overall = (np.nan_to_num(ratio(t, t.sum())) for t in (table[code], table.sum(axis=0)))
    one_value_each = edges[1] - edges[0] == 1 and not (np.nan_to_num(values) % 1).any()
    ends = profile.notation.exact(edges[0]), profile.notation.exact(edges[-1 - one_value_each])
    return Distribution(
        tuple(edges.tolist()), tuple(inside.tolist()), tuple(overall.tolist()), ends
    )


def find_totals(profiles: Sequence[Profile], k: int, limit: int = 3) -> list[tuple[Total, ...]]:
    """Each cluster's share of the same few columns: amounts that are most unevenly shared."""
    amounts = [p for p in profiles if isinstance(p, NumberProfile) and _adds_up(p)]
    amounts = sorted(amounts, key=lambda p: -p.separation)[:limit]
    return [tuple(Total(p.name, float(p.totals[code])) for p in amounts) for code in range(k)]


def _adds_up(profile: NumberProfile) -> bool:
    words = set(name_words(profile.name))
    named_so = bool(words & ADDITIVE) and not words & NOT_ADDITIVE and "%" not in profile.name
    return named_so and profile.notation.positive and profile.separation > 0
