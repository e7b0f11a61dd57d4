"""One recommendation for the number of clusters, with every criterion's own view."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.ranking import rank_by_size
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.selection import curves
from kmeans_toolkit.selection.coordinates import turned
from kmeans_toolkit.selection.evidence import Evidence, costs_of
from kmeans_toolkit.selection.exemplars import Affinity, propagate
from kmeans_toolkit.selection.gap import Gap
from kmeans_toolkit.selection.learning import Learner, Split
from kmeans_toolkit.selection.recommendation import Structure, recommend, with_learned
from kmeans_toolkit.selection.shape import is_wrong_shape
from kmeans_toolkit.selection.silhouette import Silhouette, silhouette_table
from kmeans_toolkit.selection.stability import agreement
from kmeans_toolkit.selection.sweeping import (
    FIRST_RANGE,
    fewest_members,
    find_strays_in_rounds,
    originals,
    sample_of,
)

if TYPE_CHECKING:
    import pandas as pd

SECOND_OPINION_ROWS = 200
LOSS_LIMIT = 0.2
SMALLEST_SEGMENT = 0.05  # a share below which a segment is seldom worth acting on
_FEWEST_IN_A_SEGMENT = 5  # fewer rows could not be described without pointing to them
_SAMPLE_CELLS = 2_500_000  # which bound the work of a sweep
_SPARSE_CELL = 40  # how many dense cells cost as much as one stored sparse cell


@dataclass(frozen=True, eq=False)
class Choice:
    """The recommended k, and the evidence. Curves start at k=1."""

    k: int
    structure: Structure
    reason: str
    alternatives: tuple[int, ...]
    supported_k: int | None = field(repr=False)  # see `Verdict`
    picks: dict[str, int | None]  # None where a criterion has no answer; `notes` says why
    notes: dict[str, str] = field(repr=False)
    wrong_shape: bool = field(repr=False)
    fits: tuple[Fit, ...] = field(repr=False)  # of the rows in `sample`
    sample: np.ndarray = field(repr=False)  # the numbers of the rows that were used
    sample_rows: Rows = field(repr=False)  # at their own distances, but see `turned`
    sampled: bool = field(repr=False)
    strays: np.ndarray = field(repr=False)  # the numbers of far-out rows that were set aside
    row_silhouettes: np.ndarray = field(repr=False)  # k × sample
    weakest_dips: np.ndarray = field(repr=False)
    calinski_harabasz: np.ndarray = field(repr=False)
    gap: Gap | None = field(repr=False)
    affinity: Affinity = field(repr=False)
    learner: Learner | None = field(default=None, repr=False)  # if other distances were tried
    split: Split | None = field(default=None, repr=False)  # whose distance the curves are in
    preferred_k: int | None = field(default=None, repr=False)  # once solutions have been weighed

    @property
    def sample_weights(self) -> np.ndarray:
        return self.sample_rows.weights

    @property
    def costs(self) -> np.ndarray:
        return costs_of(self.fits)

    @property
    def silhouettes(self) -> np.ndarray:
        return np.average(self.row_silhouettes, axis=1, weights=self.sample_weights)

    def silhouette_at(self, k: int | None = None) -> Silhouette:
        """Each sampled row's silhouette in the sweep's fit, with clusters numbered by size.

        Parameters
        ----------
        k : int, optional
            By default, the recommended one.

        Returns
        -------
        Silhouette
            Its `values`, `mean` and `by_cluster`.

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> flowers = kt.read_table("iris").drop(columns="species")
        >>> round(kt.choose_k(flowers, k_max=3).silhouette_at(2).mean, 2)
        0.68
        """
        if not 1 <= (k := k or self.k) <= len(self.fits):
            raise InputError(f"k={k} is outside the sweep. Give a k from 1 to {len(self.fits)}.")
        labels = self.fits[k - 1].labels
        numbers = rank_by_size(np.bincount(labels, self.sample_weights)) + 1
        return Silhouette(self.row_silhouettes[k - 1], numbers[labels], self.sample_weights)

    @property
    def useful_k(self) -> int:
        """k or, where there are no clusters, a number of segments that is worth describing."""
        if self.preferred_k:
            return self.preferred_k
        if self.supported_k or len(self.fits) == 1:
            return self.supported_k or 1
        for k in range(min(self.picks["elbow"] or 3, 5, len(self.fits)), 2, -1):
            labels = self.fits[k - 1].labels
            shares = np.bincount(labels, self.sample_weights) / self.sample_weights.sum()
            fewest = max(_FEWEST_IN_A_SEGMENT, fewest_members(len(labels)))
            if shares.min() >= SMALLEST_SEGMENT and np.bincount(labels).min() >= fewest:
                return k
        return 2

    def fit(self, rows: Rows, k: int, search: Search, rng: np.random.Generator) -> Fit:
        """The best fit to every row, in which the strays are placed but pull no centre."""
        swept = not self.split and search.refine and k <= len(self.fits)
        is_sample = rows.count == self.sample_rows.count
        if swept and self.sampled and is_sample:
            return self.fits[k - 1]
        pulling = rows
        if len(self.strays):
            weights = rows.weights.copy()
            weights[self.strays] = 0
            pulling = rows.metric.hold(rows.data, weights)
        if self.split:  # a tighter fit would leave the groups that the distance was learned from
            fits = [search.settle(pulling, self.split.centres)]
        elif self.sampled and self.structure == "distinct" and k == self.k and swept:
            fits = []  # the sample holds every cluster, and has shown where each ends
        elif is_sample and self.sample_rows.columns < rows.columns:
            labels = search.fit(self.sample_rows, k, rng).labels
            fits = [search.settle(rows, rows.metric.centres(rows, labels, k))]
        else:
            fits = [search.fit(pulling, k, rng)]
        if swept:
            fits.append(search.finish(pulling, self.fits[k - 1].centres))
        fit = min(fits, key=lambda candidate: candidate.inertia)
        return replace(fit, inertia=rows.total(rows.own_costs(fit.centres, fit.labels)))

    def in_distance_of(self, split: Split, rows: Rows, *, curves: bool) -> Self:
        """The same verdict for `rows`, which `split` has mapped, with or without their curves."""
        sample = rows.subset(self.sample, self.sample_weights)
        mapped = replace(self, split=split, sample_rows=sample)
        if not curves:
            return replace(mapped, row_silhouettes=self.row_silhouettes[:0])
        with one_blas_thread():
            evidence = Evidence(sample, split.seed)
            evidence.extend(max(min(len(self.fits), FIRST_RANGE), split.k))
            criteria = _criteria(evidence, np.random.default_rng(split.seed))
        dips = np.append(self.weakest_dips, np.full(evidence.k_max, np.nan))[: evidence.k_max]
        return replace(mapped, **criteria, weakest_dips=dips)

    def silhouettes_under(self, labels: np.ndarray) -> np.ndarray:
        """Those of the sampled rows. The sweep has them already, if it found the same clusters."""
        at = labels.max()
        if at < len(self.row_silhouettes) and agreement(labels, self.fits[at].labels) == 1:
            return self.row_silhouettes[at]
        return silhouette_table(self.sample_rows, [labels])[0]

    def to_frame(self) -> "pd.DataFrame":
        """Every curve, by k.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import kmeans_toolkit as kt
        >>> flowers = kt.read_table("iris").drop(columns="species")
        >>> kt.choose_k(flowers, k_max=3).to_frame().index.tolist()
        [1, 2, 3]
        """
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

    def _repr_html_(self) -> str:
        from kmeans_toolkit.sections.summaries import of_choice

        return of_choice(self)


def choose_k(
    X: Any,
    k_max: int | Literal["auto"] = "auto",
    random_state: Any = 0,
    *,
    metric: Any = "euclidean",
    sample_weight: Any = None,
) -> Choice:
    """How many clusters the rows of X have: 1 if they have none. X is taken as it is.

    Parameters
    ----------
    X : array or DataFrame
        Numbers, which are taken as they are.
    k_max : int or "auto"
        The largest k to try. "auto" goes on while the evidence rises.
    random_state : int or Generator
        Fixes the random draws.
    metric : str or Metric
        The distance, as for `KMeans`.
    sample_weight : array, optional
        How much each row counts.

    Returns
    -------
    Choice
        The recommended `k`, its `reason` and `alternatives`, and each criterion's own in `picks`.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> kt.choose_k(flowers).k
    2
    """
    limit: int | Literal["auto"] = "auto" if k_max == "auto" else to_count("k_max", k_max)
    return choose(to_rows(X, metric, sample_weight), limit, to_generator(random_state))


def sample_size(rows: Rows) -> int:
    """The most rows that the diagnostics use: 10,000, or down to 1,000 in a very wide table."""
    cells_in_a_row = rows.data.size / rows.count * (_SPARSE_CELL if rows.is_sparse else 1)
    return int(np.clip(round(_SAMPLE_CELLS / max(cells_in_a_row, 1), -3), 1_000, 10_000))


def choose(
    rows: Rows,
    k_max: int | Literal["auto"],
    rng: np.random.Generator,
    blanks: np.ndarray | None = None,
    learn: bool = False,
) -> Choice:
    """Weigh the evidence for each k. `blanks` marks filled cells; `learn` tries other distances."""
    with one_blas_thread():
        seed = int(rng.integers(2**31))
        numbers, sample = sample_of(rows, sample_size(rows), rng)
        sampled = len(numbers) < int(np.count_nonzero(rows.weights))
        original = originals(sample)
        kept, copies = np.unique(original, return_counts=True)
        if len(kept) < sample.count:
            sample = sample.subset(kept, np.bincount(original, sample.weights)[kept])
        stray = find_strays_in_rounds(narrow := turned(sample), seed)
        used, strays = numbers[kept[~stray]], numbers[np.isin(original, kept[stray])]
        if stray.any():
            narrow = turned(sample := sample.subset(np.flatnonzero(~stray)))
        filled = None if blanks is None else blanks[used]
        evidence = Evidence(sample, seed, filled, copies[~stray], narrow)
        if k_max == "auto":
            evidence.extend(min(FIRST_RANGE, max(2, evidence.rows.count // 3)))
            evidence.extend_while_rising()
        else:
            evidence.extend(k_max)
        criteria = _criteria(evidence, rng)
        verdict = recommend(evidence, criteria["gap"])
        plain_k, learner, labels = verdict.k, None, None
        if learn and (learner := Learner.of(evidence, verdict.supported_k or 1, verdict.k > 1)):
            verdict = with_learned(verdict, learner)
            labels = learner.finest.labels if learner.finest and verdict.k > 1 else None
        return Choice(
            **vars(verdict),
            **criteria,
            wrong_shape=evidence.euclidean and is_wrong_shape(evidence, plain_k, labels),
            sample=used,
            sample_rows=evidence.turned,
            sampled=sampled,
            strays=strays,
            learner=learner,
        )


def _criteria(evidence: Evidence, rng: np.random.Generator) -> dict[str, Any]:
    """The fields of a `Choice` that are measured in the evidence's distance."""
    rows, fits = evidence.turned, evidence.fits[: evidence.k_max]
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
        notes["calinski_harabasz"] = f"undefined for the {rows.metric.label} metric"
    if evidence.euclidean and len(fits) > 1:
        gap = evidence.gap()
    else:
        notes["gap"] = (
            "undefined for sparse rows" if rows.metric.squared else notes["calinski_harabasz"]
        )
    affinity = propagate(rows, None, rng, SECOND_OPINION_ROWS)
    picks = {
        "elbow": curves.elbow(costs),
        "silhouette": curves.peak(evidence.silhouettes),
        "gap": gap.pick if gap else None,
        "calinski_harabasz": curves.peak(variance_ratio),
        "information_loss": curves.information_loss(costs, fraction=LOSS_LIMIT),
        "affinity": affinity.k,
    }
    return {
        "picks": picks,
        "notes": {name: note for name, note in notes.items() if picks[name] is None},
        "fits": tuple(fits),
        "row_silhouettes": evidence.row_silhouettes[: len(fits)],
        "calinski_harabasz": variance_ratio,
        "gap": gap,
        "affinity": affinity,
    }
