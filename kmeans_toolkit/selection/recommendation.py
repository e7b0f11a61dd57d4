"""The rule that turns the evidence into one k. docs/choosing-k.md gives it in a paragraph."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from kmeans_toolkit.selection.curves import BEND, SHARP_BEND, SOME_BEND, elbow, peak, sharpness
from kmeans_toolkit.selection.dips import CLEAR, DEEP, EVIDENT, TRACE
from kmeans_toolkit.selection.evidence import Evidence, costs_of
from kmeans_toolkit.selection.gap import GAP_RANGE, Gap, measure_gap
from kmeans_toolkit.selection.learning import Learner

Structure = Literal["distinct", "overlapping", "none"]

_NEARLY_EMPTY = 0.2  # the depth of the shallowest dip
_CLEAR_IF_SHALLOW = 4.5  # correlated flags and skew leave shallow dips of up to this strength
# With this many rows in a cluster, the dip test sees tails, and rules out an even spread itself.
_MANY_ROWS = 500
# Past this k, only the best silhouette and bends of at least this sharpness are worth a test.
_ALL_TESTED, _SLIGHT_BEND = 20, 1.5


@dataclass(frozen=True)
class Verdict:
    k: int
    structure: Structure
    reason: str
    alternatives: tuple[int, ...]
    weakest_dips: np.ndarray  # at k = 1, 2, …; NaN where not tested
    supported_k: int | None  # k or, without groups, that of a split with at least a trace of dips


def recommend(evidence: Evidence, gap: Gap | None) -> Verdict:
    """The largest k at which rows thin out between every pair of neighbouring clusters."""
    last, silhouettes = evidence.k_max, evidence.silhouettes
    bends = np.nan_to_num(sharpness(costs_of(evidence.smooth_fits)), nan=1)[:last]
    weakest, shallowest = np.full((2, last), np.nan)
    for k in range(2, last + 1):
        worth_a_test = k <= _ALL_TESTED or bends[k - 1] > _SLIGHT_BEND or k == peak(silhouettes)
        if worth_a_test and (dips := evidence.dips(k)):
            weakest[k - 1], shallowest[k - 1] = dips.weakest, dips.depths.max()
    faint = (weakest >= EVIDENT) & (bends >= BEND)
    trace = (weakest >= TRACE) & (bends >= SHARP_BEND)
    real = weakest >= np.where(shallowest <= DEEP, CLEAR, _CLEAR_IF_SHALLOW)
    if (~real & (faint | trace)).any():
        trace &= (beats := _beats_an_even_spread(evidence, gap))
        many = evidence.rows.count / np.arange(1, last + 1) >= _MANY_ROWS
        real |= faint & beats | trace & many & (evidence.smooth is None)  # ties leave traces too
    # Past a sharp bend, shallow dips are the unevenness within groups.
    if len(sharp := np.flatnonzero(real & (bends >= SHARP_BEND))):
        real[sharp[-1] + 1 :] &= shallowest[sharp[-1] + 1 :] <= DEEP
    if not real.any():
        reason = (
            f"At no k up to {last} do rows thin out between all neighbouring clusters by more than "
            "chance would explain, so the table looks like one continuum."
        )
        return Verdict(1, "none", reason, (), weakest, peak(np.where(trace, bends, np.nan)))

    *coarser, k = (np.flatnonzero(real) + 1).tolist()
    picks = (elbow(costs_of(evidence.fits)[:last]), peak(silhouettes))
    near = [pick for pick in picks if pick and k / 2 <= pick <= 2 * k and evidence.dips(pick)]
    others = dict.fromkeys(near + sorted(coarser, key=lambda other: -bends[other - 1]))
    alternatives = [other for other in others if other != k and bends[other - 1] >= SOME_BEND]
    return _groups(k, shallowest[k - 1], tuple(alternatives[:2]), weakest)


def with_learned(plain: Verdict, learner: Learner) -> Verdict:
    """The verdict once learned distances have had their say. They never lower k."""
    weakest = np.fmax(plain.weakest_dips, learner.supports(len(plain.weakest_dips)))
    finest, levels = learner.finest, learner.clear_levels
    if finest is None:
        return replace(plain, weakest_dips=weakest)
    if not learner.has_groups:
        return replace(plain, weakest_dips=weakest, supported_k=finest.k)
    others = dict.fromkeys([plain.k, *levels[::-1], *plain.alternatives])
    alternatives = [other for other in others if 1 < other < finest.k]
    return _groups(finest.k, finest.shallowest, tuple(alternatives[:2]), weakest)


def _groups(k: int, depth: float, alternatives: tuple[int, ...], weakest: np.ndarray) -> Verdict:
    distinct = depth <= _NEARLY_EMPTY
    reason = (
        f"At k={k}, {'almost no rows lie' if distinct else 'rows thin out'} between each pair of "
        "neighbouring clusters, and no finer split is as clean."
    )
    structure: Structure = "distinct" if distinct else "overlapping"
    return Verdict(k, structure, reason, alternatives, weakest, k)


def _beats_an_even_spread(evidence: Evidence, gap: Gap | None) -> np.ndarray:
    """Whether each k's gap, with ties spread out, tops every smaller k's, and far exceeds k=1's."""
    beats, fits = np.zeros(evidence.k_max, bool), evidence.smooth_fits[: evidence.k_max][:GAP_RANGE]
    left_out: np.ndarray | float = evidence.unsearched[: len(fits)]
    if gap is None:
        if evidence.smooth is None:
            return beats
        gap, left_out = measure_gap(evidence.smooth, fits, evidence.seed), 0.0
    with np.errstate(divide="ignore", invalid="ignore"):
        values = gap.expected - np.log(costs_of(fits)) + left_out
        rising = values >= np.maximum.accumulate(values)
        beats[: len(fits)] = rising & (values - values[0] > CLEAR * gap.errors)
    beats[len(fits) :] = True  # the sweep came this far only because the evidence kept rising
    return beats
