"""One recommendation for the number of clusters, with every criterion's own view."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.ranking import rank_by_size
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.selection import curves
from kmeans_toolkit.selection.evidence import Evidence, costs_of
from kmeans_toolkit.selection.exemplars import Affinity, propagate
from kmeans_toolkit.selection.gap import Gap, measure_gap
from kmeans_toolkit.selection.recommendation import Structure, recommend
from kmeans_toolkit.selection.shape import is_wrong_shape
from kmeans_toolkit.selection.silhouette import Silhouette
from kmeans_toolkit.selection.sweeping import fewest_members, find_strays, fit_at, sample_of

if TYPE_CHECKING:
    import pandas as pd

FIRST_RANGE = 12
SECOND_OPINION_ROWS = 200
LOSS_LIMIT = 0.2
_GAP_RANGE = 20


@dataclass(frozen=True, eq=False)
class Choice:
    """The recommended k, and the evidence. Curves start at k=1."""

    k: int
    structure: Structure
    reason: str
    alternatives: tuple[int, ...]
    picks: dict[str, int | None]  # None where a criterion has no answer; `notes` says why
    notes: dict[str, str] = field(repr=False)
    wrong_shape: bool = field(repr=False)
    fits: tuple[Fit, ...] = field(repr=False)  # of the rows in `sample`
    sample: np.ndarray = field(repr=False)  # the numbers of the rows that were used
    sample_weights: np.ndarray = field(repr=False)
    sampled: bool = field(repr=False)
    strays: np.ndarray = field(repr=False)  # the numbers of far-out rows that were set aside
    row_silhouettes: np.ndarray = field(repr=False)  # k × sample
    weakest_dips: np.ndarray = field(repr=False)
    calinski_harabasz: np.ndarray = field(repr=False)
    gap: Gap | None = field(repr=False)
    affinity: Affinity = field(repr=False)

    @property
    def costs(self) -> np.ndarray:
        return costs_of(self.fits)

    @property
    def silhouettes(self) -> np.ndarray:
        return np.average(self.row_silhouettes, axis=1, weights=self.sample_weights)

    def silhouette_at(self, k: int | None = None) -> Silhouette:
        """Each sampled row's silhouette in the sweep's fit, with clusters numbered by size."""
        if not 1 <= (k := k or self.k) <= len(self.fits):
            raise InputError(f"k={k} is outside the sweep. Give a k from 1 to {len(self.fits)}.")
        labels = self.fits[k - 1].labels
        numbers = rank_by_size(np.bincount(labels, self.sample_weights)) + 1
        return Silhouette(self.row_silhouettes[k - 1], numbers[labels], self.sample_weights)

    @property
    def useful_k(self) -> int:
        """k or, where there are no clusters, a number of segments that is worth describing."""
        if self.k > 1 or len(self.fits) == 1:
            return self.k
        for k in range(min(self.picks["elbow"] or 3, 5, len(self.fits)), 2, -1):
            labels = self.fits[k - 1].labels
            shares = np.bincount(labels, self.sample_weights) / self.sample_weights.sum()
            if shares.min() >= 0.05 and np.bincount(labels).min() >= max(
                5, fewest_members(len(labels))
            ):
                return k
        return 2

    def fit(self, rows: Rows, k: int, search: Search, rng: np.random.Generator) -> Fit:
        """The best fit to every row, in which the strays are placed but pull no centre."""
        pulling = rows
        if len(self.strays):
            weights = rows.weights.copy()
            weights[self.strays] = 0
            pulling = rows.metric.hold(rows.data, weights)
        fits = [search.fit(pulling, k, rng)]
        if search.refine and k <= len(self.fits):
            fits.append(search.finish(pulling, self.fits[k - 1].centres))
        fit = min(fits, key=lambda candidate: candidate.inertia)
        return replace(fit, inertia=rows.total(rows.own_costs(fit.centres, fit.labels)))

    def to_frame(self) -> "pd.DataFrame":
        """Every curve, by k."""
        import pandas as pd

        columns: dict[str, Any] = {
            "inertia": self.costs,
            "silhouette": self.silhouettes,
            "gap": self.gap.values if self.gap else [],
            "gap_error": self.gap.errors if self.gap else [],
            "calinski_harabasz": self.calinski_harabasz,
            "weakest_dip": self.weakest_dips,
        }
        frame = pd.DataFrame(
            {name: pd.Series(curve, dtype=float) for name, curve in columns.items()}
        )
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="k"))


def choose_k(
    X: Any,
    k_max: int | Literal["auto"] = "auto",
    random_state: Any = 0,
    *,
    metric: Any = "euclidean",
    sample_weight: Any = None,
) -> Choice:
    """How many clusters the rows of X have: 1 if they have none. X is taken as it is."""
    limit: int | Literal["auto"] = "auto" if k_max == "auto" else to_count("k_max", k_max)
    return choose(to_rows(X, metric, sample_weight), limit, to_generator(random_state))


def sample_size(rows: Rows) -> int:
    """The most rows that the diagnostics use: 10,000, or down to 1,000 in a very wide table."""
    cells_in_a_row = rows.data.size / rows.count * (40 if rows.is_sparse else 1)
    return int(np.clip(round(2_500_000 / max(cells_in_a_row, 1), -3), 1_000, 10_000))


def choose(rows: Rows, k_max: int | Literal["auto"], rng: np.random.Generator) -> Choice:
    with one_blas_thread():
        seed = int(rng.integers(2**31))
        numbers, sample = sample_of(rows, sample_size(rows), rng)
        sampled = len(numbers) < int(np.count_nonzero(rows.weights))
        stray = _strays(sample, seed)
        evidence = Evidence(sample.subset(np.flatnonzero(~stray)) if stray.any() else sample, seed)
        if k_max == "auto":
            evidence.extend(min(FIRST_RANGE, max(2, evidence.rows.count // 3)))
            evidence.extend_while_rising()
        else:
            evidence.extend(k_max)
        return _conclude(evidence, numbers[~stray], numbers[stray], sampled, rng)


def _strays(rows: Rows, seed: int) -> np.ndarray:
    """Set far rows aside in rounds, since the farthest can hide others."""
    stray = np.zeros(rows.count, bool)
    for _ in range(4):
        kept = np.flatnonzero(~stray)
        rest = rows.subset(kept)
        k = rest.distinct(min(FIRST_RANGE, max(2, rest.count // (3 * fewest_members(rest.count)))))
        if not (found := find_strays(rest, fit_at(rest, k, seed))).any():
            break
        stray[kept[found]] = True
    return stray


def _conclude(
    evidence: Evidence,
    sample: np.ndarray,
    strays: np.ndarray,
    sampled: bool,
    rng: np.random.Generator,
) -> Choice:
    rows, fits = evidence.rows, evidence.fits[: evidence.k_max]
    costs, gap, variance_ratio = costs_of(fits), None, np.full(len(fits), np.nan)
    notes = {
        "elbow": "no elbow",
        "silhouette": "undefined for one cluster",
        "gap": "still rising",
        "calinski_harabasz": "undefined for one cluster",
        "information_loss": "limit not reached",
        "affinity": "did not converge",
    }
    if rows.metric.straight_line:
        variance_ratio = curves.calinski_harabasz(costs, rows.count)
    else:
        notes["calinski_harabasz"] = f"undefined for the {rows.metric.name} metric"
    if evidence.euclidean and len(fits) > 1:
        gap = measure_gap(rows, fits[:_GAP_RANGE], evidence.seed)
    else:
        notes["gap"] = (
            "undefined for sparse rows" if rows.metric.squared else notes["calinski_harabasz"]
        )
    even_spread = gap
    if gap is None and evidence.smooth is not None and len(fits) > 1:
        even_spread = measure_gap(evidence.smooth, evidence.smooth_fits[:_GAP_RANGE], evidence.seed)
    verdict = recommend(evidence, even_spread)
    affinity = propagate(rows, None, rng, SECOND_OPINION_ROWS)
    picks = {
        "elbow": curves.elbow(costs),
        "silhouette": curves.peak(evidence.silhouettes),
        "gap": gap.pick if gap else None,
        "calinski_harabasz": curves.peak(variance_ratio),
        "information_loss": curves.information_loss(costs, fraction=LOSS_LIMIT),
        "affinity": affinity.k,
    }
    return Choice(
        k=verdict.k,
        structure=verdict.structure,
        reason=verdict.reason,
        alternatives=verdict.alternatives,
        picks=picks,
        notes={name: note for name, note in notes.items() if picks[name] is None},
        wrong_shape=evidence.euclidean and is_wrong_shape(evidence, verdict.k),
        fits=tuple(fits),
        sample=sample,
        sample_weights=rows.weights,
        sampled=sampled,
        strays=strays,
        row_silhouettes=evidence.row_silhouettes[: len(fits)],
        weakest_dips=verdict.weakest_dips,
        calinski_harabasz=variance_ratio,
        gap=gap,
        affinity=affinity,
    )
