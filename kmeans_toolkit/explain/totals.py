"""How amounts that add up, such as revenue, are shared among the clusters."""

from collections.abc import Sequence
from dataclasses import dataclass

from kmeans_toolkit.explain.membership import too_few
from kmeans_toolkit.explain.profiles import NumberProfile, Profile
from kmeans_toolkit.reading.hints import name_words
from kmeans_toolkit.wording import is_sentence

# Sums mean something for money and for counts of things, but not for ages, rates or lengths.
TAKINGS = frozenset({
    "amount", "amt", "mnt", "spend", "spent", "spending", "revenue", "sales", "turnover", "profit",
    "charges", "monetary",
})  # fmt: skip
ADDITIVE = TAKINGS | {
    "cost", "costs", "payments", "balance", "purchases", "orders", "transactions", "visits",
    "clicks", "units", "quantity", "qty", "population",
}  # fmt: skip
NOT_ADDITIVE = frozenset({
    "per", "rate", "ratio", "share", "pct", "prc", "percent", "average", "avg", "mean", "median",
    "min", "max", "score", "index", "rank", "frequency", "density", "growth", "days", "since",
    "unit",
})  # fmt: skip
# A cluster stands out when it holds this much of an amount, and this many times its share of rows.
NOTABLE_SHARE, NOTABLE_LIFT = 0.25, 1.5


@dataclass(frozen=True)
class Total:
    """A cluster's share of a column's sum."""

    column: str
    share: float


@dataclass(frozen=True)
class Concentration:
    """A cluster that holds far more than its share: "14% of customers bring 65% of revenue"."""

    cluster: int
    column: str
    share_of_rows: float  # weighted
    share_of_total: float
    is_takings: bool  # money that comes in, which rows can be said to bring


def amounts_among(profiles: Sequence[Profile], limit: int = 3) -> list[NumberProfile]:
    """The few amounts to quote: the largest takings, then those that are most unevenly shared."""
    amounts = [p for p in profiles if isinstance(p, NumberProfile) and _adds_up(p)]
    largest = max(filter(_is_takings, amounts), key=lambda p: p.mean, default=None)
    return sorted(amounts, key=lambda p: (p is not largest, -p.separation))[:limit]


def find_totals(amounts: Sequence[NumberProfile], code: int, show_rows: bool) -> tuple[Total, ...]:
    """One cluster's shares. It has none of an amount in which its refunds outweigh the rest."""
    return tuple(
        Total(p.name, float(p.totals[code]))
        for p in amounts
        if p.totals[code] >= 0 and not too_few(p.known[code], show_rows)
    )


def find_concentration(number: int, share: float, totals: Sequence[Total]) -> Concentration | None:
    """The first of a cluster's totals in which it stands out."""
    for total in totals:
        if total.share >= max(NOTABLE_SHARE, NOTABLE_LIFT * share):
            takings = bool(TAKINGS.intersection(name_words(total.column)))
            return Concentration(number, total.column, share, total.share, takings)
    return None


def _is_takings(profile: NumberProfile) -> bool:
    return bool(TAKINGS.intersection(name_words(profile.name)))


def _adds_up(profile: NumberProfile) -> bool:
    words = set(name_words(profile.name))
    named_so = bool(words & ADDITIVE) and not words & NOT_ADDITIVE and "%" not in profile.name
    named_so &= not is_sentence(profile.name)  # a question may mention a cost, and be a rating
    return named_so and profile.is_amount and profile.separation > 0 and profile.totals.max() <= 1
