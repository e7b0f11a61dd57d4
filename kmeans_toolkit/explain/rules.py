"""A short rule that picks out a cluster: searched for on a sample, then scored on every row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.membership import FEWEST_CELLS, Membership
from kmeans_toolkit.explain.profiles import NumberProfile, Profile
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


@dataclass(frozen=True)
class Rule:
    """Conditions that must all hold. A missing cell meets none."""

    text: str
    conditions: tuple[Condition, ...]
    precision: float  # of the rows that meet the rule, the share in the cluster
    coverage: float  # of the cluster's rows, the share that meet the rule


def find_rule(
    candidates: Sequence[Profile], code: int, everyone: Membership, sample: Membership
) -> Rule | None:
    """Add the best condition for as long as it pays. None when nothing beats a guess."""
    profiles = {profile.name: profile for profile in candidates}
    rows, members = sample.rows, sample.codes == code
    stands_for = (everyone.sizes / sample.sizes)[sample.codes]
    size = int(everyone.sizes[code])
    if size < FEWEST_SHARING:  # some rule fits any handful of rows, and would single them out
        return None
    score = 2 * size / (size + len(everyone.rows))
    chosen: dict[tuple[str, str], Condition] = {}
    for _ in range(MOST_CONDITIONS):
        used = dict.fromkeys(column for column, _ in chosen)
        offers = [
            offer
            for name in (used if len(used) == MOST_COLUMNS else profiles)
            for offer in _offers(profiles[name], rows, stands_for, members, size)
        ]
        best, condition = max(offers, key=lambda offer: offer[0], default=(0.0, None))
        if condition is None or best < score * WORTH_A_CONDITION:
            break
        kept = _meets(profiles[condition.column], condition, rows)
        if members[kept].sum() < FEWEST_CELLS:
            break
        score, chosen[condition.column, condition.test] = best, condition
        rows, members, stands_for = rows[kept], members[kept], stands_for[kept]
    if not chosen:
        return None
    conditions = tuple(chosen.values())
    met = np.logical_and.reduce([_meets(profiles[c.column], c, slice(None)) for c in conditions])
    hits = int((everyone.codes[met] == code).sum())
    columns = dict.fromkeys(condition.column for condition in conditions)
    text = listed(_word(profiles[name], conditions) for name in columns)
    return Rule(text, conditions, hits / int(met.sum()), hits / size)


def find_breaks(features: Sequence[Profile], everyone: Membership) -> tuple[float, ...]:
    """With one numeric feature, round numbers that lie between neighbouring clusters."""
    if len(features) != 1 or not isinstance(profile := features[0], NumberProfile):
        return ()
    spans = pd.Series(profile.values).groupby(everyone.codes).agg(["min", "max"]).dropna()
    neighbours = pairwise(sorted(spans.to_numpy().tolist()))
    return tuple(_roundest(low, high) for (_, low), (high, _) in neighbours if low < high)


def _meets(profile: Profile, condition: Condition, rows: np.ndarray | slice) -> np.ndarray:
    if not isinstance(profile, NumberProfile):
        return profile.codes[rows] == profile.levels.index(str(condition.value))
    return condition.admits(profile.values[rows])


def _offers(
    profile: Profile, rows: np.ndarray, weights: np.ndarray, members: np.ndarray, size: int
) -> Iterator[tuple[float, Condition]]:
    """The best conditions on one column, each with the F1 score that the rule would then have."""
    if not isinstance(profile, NumberProfile):
        met, hits = (
            np.bincount(profile.codes[rows] + 1, w, profile.named + 1)[1 : profile.named + 1]
            for w in (weights, weights * members)
        )
        for level, score in zip(profile.levels, 2 * hits / (met + size), strict=False):
            yield score, Condition(profile.name, "is", level)
        return
    known = ~np.isnan(profile.values[rows])
    values, places = np.unique(profile.values[rows][known], return_inverse=True)
    if len(values) < 2:
        return
    met, hits = (np.bincount(places, w[known]).cumsum() for w in (weights, weights * members))
    below = 2 * hits[:-1] / (met[:-1] + size)
    above = 2 * (hits[-1] - hits[:-1]) / (met[-1] - met[:-1] + size)
    yield below.max(), Condition(profile.name, "at most", _round_cut(values, below))
    yield above.max(), Condition(profile.name, "above", _round_cut(values, above))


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
