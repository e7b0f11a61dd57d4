"""The rule that turns the evidence into one k. docs/choosing-k.md gives it in a paragraph."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kmeans_toolkit.selection.curves import elbow, peak, sharpness
from kmeans_toolkit.selection.evidence import Evidence, costs_of
from kmeans_toolkit.selection.gap import Gap

Structure = Literal["distinct", "overlapping", "none"]

FAINT, CLEAR, BEYOND_DOUBT = 0.8, 2.5, 4.5  # strengths of the weakest dip
_ENOUGH = 3.6  # a clear dip needs a bend of sharpness 1.7, and a faint one a bend of 4
_EMPTY, _NEARLY_EMPTY = 0.05, 0.2  # depths of the shallowest dip
_ALL_TESTED = 20  # past this k, only bends and the best silhouette are worth a test


@dataclass(frozen=True)
class Verdict:
    k: int
    structure: Structure
    reason: str
    alternatives: tuple[int, ...]
    weakest_dips: np.ndarray  # at k = 1, 2, …; NaN where not tested


def recommend(evidence: Evidence, gap: Gap | None) -> Verdict:
    last, silhouettes = evidence.k_max, evidence.silhouettes
    bends = np.nan_to_num(sharpness(costs_of(evidence.smooth_fits)), nan=1)[:last]
    weakest, shallowest = np.full((2, last), np.nan)
    for k in range(2, last + 1):
        worth_a_test = k <= _ALL_TESTED or bends[k - 1] > 1.5 or k == peak(silhouettes)
        if worth_a_test and (dips := evidence.dips(k)):
            weakest[k - 1], shallowest[k - 1] = dips.weakest, dips.depths.max()
    # Chance leaves faint dips in any even spread, and skew makes any table beat an even spread.
    sure = weakest >= BEYOND_DOUBT
    real = sure | (weakest >= FAINT) & _beats_an_even_spread(evidence, gap, sure)
    at_a_bend = real & (np.minimum(weakest, CLEAR) + 2 * np.log(bends) >= _ENOUGH)
    # A slight bend after a sharp one is the trace of the clusters' shapes, not of more clusters.
    at_a_bend &= bends >= min(3, np.sqrt(bends[at_a_bend].max(initial=0)))
    clear = real & (weakest >= CLEAR + FAINT)
    # A small group adds too little to bend the curve, but empty ground around it is proof enough.
    islands = (weakest >= 1.5 * BEYOND_DOUBT) & (shallowest <= _EMPTY)
    if (at_a_bend | islands).any():
        k = int(np.flatnonzero(at_a_bend | islands)[-1]) + 1
        why = (
            "and more clusters would gain far less"
            if at_a_bend[k - 1]
            else "and no finer split is as clean"
        )
    elif clear.any():
        k = peak(np.where(clear, silhouettes, np.nan)) or 1
        why = "and no other such split has a better silhouette"
    else:
        reason = (
            f"At no k up to {last} do rows thin out between all neighbouring clusters by more than "
            "chance would explain, so the table looks like one continuum."
        )
        return Verdict(1, "none", reason, (), weakest)

    picks = (elbow(costs_of(evidence.fits)[:last]), peak(silhouettes))
    near = [pick for pick in picks if pick and k / 2 <= pick <= 2 * k and evidence.dips(pick)]
    sharpest_first = [int(i) + 1 for i in np.argsort(-bends) if real[i] and bends[i] > 2]
    others = dict.fromkeys(near + sharpest_first)
    alternatives = [other for other in others if other != k and bends[other - 1] > 1.7]
    distinct = shallowest[k - 1] <= _NEARLY_EMPTY
    between = "almost no rows lie" if distinct else "rows thin out"
    reason = f"At k={k}, {between} between each pair of neighbouring clusters, {why}."
    structure: Structure = "distinct" if distinct else "overlapping"
    return Verdict(k, structure, reason, tuple(alternatives[:2]), weakest)


def _beats_an_even_spread(evidence: Evidence, gap: Gap | None, sure: np.ndarray) -> np.ndarray:
    """Whether each k's gap, with ties spread out, tops every smaller k's.

    It must far exceed that of k=1, and of any smaller k that is `sure`.
    """
    beats = np.zeros(evidence.k_max, bool)
    if gap is None:
        return beats
    count = min(len(gap.values), evidence.k_max)
    smooth = costs_of(evidence.smooth_fits[:count])
    with np.errstate(divide="ignore", invalid="ignore"):
        values = gap.expected[:count] - np.log(smooth)
        rising = values >= np.maximum.accumulate(values)
        to_beat = np.maximum.accumulate(np.where(sure[:count], values, values[0]))
        beats[:count] = rising & (values - to_beat > 3.5 * gap.errors[:count])
    beats[count:] = True  # the sweep came this far only because the evidence kept rising
    return beats
