"""A short rule that picks out a cluster: searched for on a sample, then scored on every row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.categories import Categories, as_floats
from kmeans_toolkit.explain.membership import FEWEST_CELLS, Membership
from kmeans_toolkit.explain.profiles import CategoryProfile, NumberProfile, Profile
from kmeans_toolkit.explain.statistics import Totalling
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.wording import listed, magnitude, mention, one_line

MOST_COLUMNS = 3
MOST_CONDITIONS = 4
WORTH_A_CONDITION = 1.035  # the factor by which one more condition must raise the F1 score
WORTH_ROUNDING = 0.995  # the share of that score kept when a threshold moves to a round number


@dataclass(frozen=True)
class Condition:
    column: str
    test: Literal["above", "at most", "is"]
    value: float | str

    def admits(self, numbers: np.ndarray) -> np.ndarray:
        """Which numbers are above the value, or at most it."""
        return (np.greater if self.test == "above" else np.less_equal)(numbers, float(self.value))


# The F1 score that a rule would have with one more condition, and a way to get that condition.
_Offer = tuple[float, Callable[[], Condition]]


@dataclass(frozen=True)
class Rule:
    """Conditions that must all hold. A missing cell meets none."""

    text: str
    conditions: tuple[Condition, ...]
    precision: float  # of the rows that meet the rule, the share in the cluster
    coverage: float  # of the cluster's rows, the share that meet the rule


def find_rules(
    candidates: Sequence[Sequence[Profile]],
    categories: Mapping[str, Categories],
    sizes: np.ndarray,
    sample: Membership,
    total: Totalling,
) -> list[Rule | None]:
    """Find a rule for each cluster.

    Parameters
    ----------
    candidates : sequence of sequences of Profile
        For each cluster, the columns that its rule may use.
    categories : mapping
        How each column of categories is read.
    sizes : ndarray
        The clusters' sizes in the whole table.
    sample : Membership
        The rows that are searched.
    total : callable
        Adds up counts over the whole table, to score the rules.

    Returns
    -------
    list
        Each cluster's `Rule`, or None where nothing beats a guess.
    """
    rising = cache(_rising)
    found = [_search(own, code, sizes, sample, rising) for code, own in enumerate(candidates)]
    if not (columns := [condition.column for conditions in found for condition in conditions]):
        return [None] * len(found)
    met = total(partial(_count_meeting, found, categories), columns)
    profiles = {profile.name: profile for own in candidates for profile in own}

    def scored(code: int, conditions: tuple[Condition, ...]) -> Rule:
        used, hits = dict.fromkeys(c.column for c in conditions), int(met[code, code])
        text = listed(_word(profiles[name], conditions) for name in used)
        return Rule(text, conditions, hits / int(met[code].sum()), hits / int(sizes[code]))

    return [scored(code, own) if own else None for code, own in enumerate(found)]


def _count_meeting(
    rules: Sequence[Sequence[Condition]],
    categories: Mapping[str, Categories],
    frame: pd.DataFrame,
    members: Membership,
) -> np.ndarray:
    """Rule by cluster: how many rows meet the rule."""

    @cache
    def read(name: str) -> np.ndarray:
        return categories[name].slots(frame[name]) if name in categories else as_floats(frame[name])

    counts = np.zeros((len(rules), members.k), int)
    for line, conditions in zip(counts, rules, strict=True):
        met = np.ones(len(frame), bool)
        for c in conditions:
            if c.test == "is":
                met &= read(c.column) == categories[c.column].values.index(str(c.value))
            else:
                met &= c.admits(read(c.column))
        line[:] = np.bincount(members.codes[met], minlength=members.k)
    return counts


def _search(
    candidates: Sequence[Profile],
    code: int,
    sizes: np.ndarray,
    sample: Membership,
    rising: Callable[[NumberProfile], np.ndarray],
) -> tuple[Condition, ...]:
    """Greedily add the condition that raises the F1 score most, for as long as it pays."""
    profiles = {profile.name: profile for profile in candidates}
    kept, members = np.ones(len(sample.rows), bool), sample.codes == code
    stands_for, size = (sizes / sample.sizes)[sample.codes], int(sizes[code])
    if size < FEWEST_SHARING:  # some rule fits any handful of rows, and would single them out
        return ()
    score = 2 * size / (size + int(sizes.sum()))
    chosen: dict[tuple[str, str], Condition] = {}

    def offers(profile: Profile) -> Iterator[_Offer]:
        if isinstance(profile, NumberProfile):
            rows = rising(profile)
            rows = rows[kept[rows]] if chosen else rows
            return _thresholds(profile, rows, stands_for[rows], members[rows], size)
        return _levels(profile, stands_for * kept, members, size)

    for _ in range(MOST_CONDITIONS):
        used = dict.fromkeys(column for column, _ in chosen)
        names = used if len(used) == MOST_COLUMNS else profiles
        made = (offer for name in names for offer in offers(profiles[name]))
        best, settle = max(made, key=lambda offer: round(offer[0], 12), default=(0.0, None))
        if settle is None or best < score * WORTH_A_CONDITION:
            break
        condition = settle()
        kept = kept & _meets(profiles[condition.column], condition)
        if members[kept].sum() < FEWEST_CELLS:
            break
        score, chosen[condition.column, condition.test] = best, condition
    return tuple(chosen.values())


def find_breaks(column: pd.Series, members: Membership) -> tuple[float, ...]:
    """Round numbers that lie between neighbouring clusters of a single numeric feature."""
    spans = pd.Series(as_floats(column)).groupby(members.codes).agg(["min", "max"]).dropna()
    neighbours = pairwise(sorted(spans.to_numpy().tolist()))
    return tuple(_roundest(low, high) for (_, low), (high, _) in neighbours if low < high)


def _meets(profile: Profile, condition: Condition) -> np.ndarray:
    if not isinstance(profile, NumberProfile):
        return profile.codes == profile.levels.index(str(condition.value))
    return condition.admits(profile.values)


def _rising(profile: NumberProfile) -> np.ndarray:
    """The sampled rows that have a value, lowest first."""
    return np.argsort(profile.values)[: np.count_nonzero(~np.isnan(profile.values))]


def _levels(
    profile: CategoryProfile, weights: np.ndarray, members: np.ndarray, size: int
) -> Iterator[_Offer]:
    met, hits = (
        np.bincount(profile.codes + 1, w, profile.named + 1)[1 : profile.named + 1]
        for w in (weights, weights * members)
    )
    for level, score in zip(profile.levels, 2 * hits / (met + size), strict=False):
        yield score, partial(Condition, profile.name, "is", level)


def _thresholds(
    profile: NumberProfile, rows: np.ndarray, weights: np.ndarray, members: np.ndarray, size: int
) -> Iterator[_Offer]:
    """The best cut from above and from below, among `rows` in rising order."""
    values = profile.values[rows]
    if not len(ends := np.flatnonzero(values[:-1] < values[1:])):
        return
    met, hits = weights.cumsum(), (weights * members).cumsum()
    below = 2 * hits[ends] / (met[ends] + size)
    above = 2 * (hits[-1] - hits[ends]) / (met[-1] - met[ends] + size)

    def settle(test: Literal["above", "at most"], scores: np.ndarray) -> Condition:
        return Condition(profile.name, test, _round_cut(values[np.append(ends, -1)], scores))

    yield below.max(), partial(settle, "at most", below)
    yield above.max(), partial(settle, "above", above)


def _round_cut(values: np.ndarray, scores: np.ndarray) -> float:
    """The roundest threshold that is nearly as good as the best. Cut i follows values[i]."""
    best = int(scores.argmax())
    worse = np.flatnonzero(scores < scores[best] * WORTH_ROUNDING)
    low = float(values[worse[worse < best].max(initial=-1) + 1])
    high = float(values[worse[worse > best].min(initial=len(scores))])
    return _roundest(low, high)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`."""
    coarsest = -magnitude(max(abs(low), abs(high))) - 1
    rounded = (
        round(near, digits)
        for digits in range(coarsest, coarsest + 16)
        for near in (low / 2 + high / 2, low)
    )
    return next((cut for cut in rounded if low <= cut < high), low)


def _word(profile: Profile, conditions: Sequence[Condition]) -> str:
    own = {c.test: c.value for c in conditions if c.column == profile.name}
    name = mention(profile.name)
    if not isinstance(profile, NumberProfile):
        return f"{name} is {one_line(own['is'])}"
    if own == {"at most": 0} and profile.notation.positive:
        return f"{name} is 0"
    limits = [f"{test} {profile.notation.exact(float(own[test]))}" for test in sorted(own)]
    return f"{name} {' but '.join(limits)}"
