"""What marks a cluster that is ordinary in every column alone: one column against another."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from kmeans_toolkit.explain.membership import Membership, ratio
from kmeans_toolkit.explain.profiles import NumberProfile
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING

TELLING_GAP = 0.5  # in standard deviations; a smaller one does not tell clusters apart
_CANDIDATES = 8  # columns from each end of the cluster's profile
_LEAST_SPREAD = 0.01  # of a difference of z-scores; less is one column in two units


class Leaning(NamedTuple):
    """A cluster's rows are high in one column, for what they have of another."""

    high: str
    low: str


def find_leaning(numbers: Sequence[NumberProfile], sample: Membership, code: int) -> Leaning | None:
    """The two columns whose difference in z-scores sets a cluster furthest apart, if any do."""
    ranked = sorted(
        (p for p in numbers if p.spread and np.isfinite(p.means[code])),
        key=lambda p: (p.means[code] - p.mean) / p.spread,
    )
    scores = {
        p.name: (p.values - p.mean) / p.spread for p in ranked[:_CANDIDATES] + ranked[-_CANDIDATES:]
    }
    leads = {
        Leaning(high, low): _lead(scores[high] - scores[low], sample, code)
        for high, low in permutations(scores, 2)
    }
    telling = [leaning for leaning, lead in leads.items() if lead >= TELLING_GAP]
    return max(telling, key=leads.__getitem__, default=None)


def _lead(values: np.ndarray, sample: Membership, code: int) -> float:
    """How far a cluster's mean lies above everyone's, in standard deviations."""
    known = ~np.isnan(values)
    if sample.count(known)[code] < FEWEST_SHARING:
        return 0.0
    masses, values = sample.total(known), np.nan_to_num(values)
    gaps = (values - sample.total(values).sum() / masses.sum()) * known
    spread = np.sqrt(sample.total(gaps**2).sum() / masses.sum())
    return float(ratio(sample.total(gaps), masses)[code] / max(spread, _LEAST_SPREAD))
