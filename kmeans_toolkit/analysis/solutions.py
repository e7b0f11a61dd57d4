"""Solutions for several values of k side by side, and the choice among them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.describing import name_fit
from kmeans_toolkit.analysis.fitting import fit_table, in_best_distance
from kmeans_toolkit.analysis.numbering import number_clusters
from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.methods import METHODS, Fitted
from kmeans_toolkit.selection.silhouette import Silhouette, silhouette_table
from kmeans_toolkit.selection.stability import measure_stability
from kmeans_toolkit.selection.sweeping import fewest_members

SEGMENT_COUNTS = range(3, 7)  # two halves of a continuum are only "high" and "low"
SMALLEST_SEGMENT = 0.05  # a share below which a segment is seldom worth acting on
AS_STABLE = 0.03  # about the bootstrap's own error, within which the finer solution says more
WORTH_A_CHANGE = 0.15  # the gain in stability for which an earlier model's k is given up
MOST_WITH_NEIGHBOURS = 12  # with more clusters, one more or less is no real choice
_WEIGHED_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Candidate:
    """The solution for one k."""

    clusters: pd.DataFrame  # as `Analysis.clusters`
    silhouette: float
    labels: np.ndarray  # the cluster number of each drawn row that was placed


@dataclass(frozen=True)
class Merit:
    """What a solution is judged by, where the evidence for groups does not settle k."""

    smallest_share: float
    smallest_size: int
    lowest_stability: float


class Rivals:
    """The solutions of one study, each fitted to the drawn rows when it is first asked for."""

    def __init__(self, problem: Problem, choice: Choice, stands_for: np.ndarray | None) -> None:
        """`problem` and `choice` are as they were before any distance was learned."""
        self.problem, self.choice, self._stands_for = problem, choice, stands_for
        self._fitted: dict[int, Candidate] = {}

    @property
    def supported(self) -> list[int]:
        """The values of k that the evidence supports as groups, the best first."""
        choice = self.choice
        return [k for k in (choice.k, *choice.alternatives) if k > 1]

    def at(self, k: int) -> Candidate:
        if k not in self._fitted:
            with one_blas_thread():
                self._fitted[k] = self._fit(k)
        return self._fitted[k]

    def _fit(self, k: int) -> Candidate:
        options = self.problem.options.model_copy(update={"k": k, "names": ()})
        problem = replace(self.problem, options=options)
        problem, choice = in_best_distance(problem, self.choice, curves=False)
        fitted = fit_table(problem, choice)
        labels = fitted.fit.labels
        sizes = np.bincount(labels, self._stands_for).round().astype(int)
        ids = number_clusters(problem, fitted, labels, sizes, None).ids
        silhouette, stability = validate(problem, choice, fitted, ids)
        masses = np.bincount(labels, problem.rows.weights)
        figures = {
            "name": pd.Series(name_fit(problem, ids[labels])),
            "size": pd.Series(sizes, ids),
            "share": pd.Series(masses / masses.sum(), ids),
            "stability": pd.Series(stability),
        }
        return Candidate(pd.DataFrame(figures).sort_index(), silhouette.mean, ids[labels])

    def preferred(self, ks: range | None, earlier: int | None) -> int | None:
        """The k of a range that the evidence supports, or else the one that `weigh` prefers."""
        if ks is None:
            return None
        finest = self.choice.learner and self.choice.learner.finest
        for k in (*self.supported, *([finest.k] if finest else [])):
            if k in ks:
                return k
        tables = {k: self.at(k).clusters for k in ks}
        merits = {
            k: Merit(table["share"].min(), table["size"].min(), table["stability"].min())
            for k, table in tables.items()
        }
        return weigh(merits, earlier) or ks[0]

    def beside(self, k: int, asked: range | None) -> list[int]:
        """The values of k to show with the one that is reported."""
        if asked:
            return list(asked)
        if METHODS[self.problem.options.method].finds_k or k > MOST_WITH_NEIGHBOURS:
            return [k]
        others = [other for other in self.supported if other != k] or [k - 1, k + 1]
        most = min(len(self.choice.fits), MOST_WITH_NEIGHBOURS)
        return sorted([k, *[other for other in others if 2 <= other <= most][:2]])

    def table(self, candidates: Mapping[int, Candidate], reported: int) -> pd.DataFrame:
        """See `Analysis.solutions`."""
        lines = {
            k: {
                "reported": k == reported,
                "supported": k in self.supported,
                "smallest_size": candidate.clusters["size"].min(),
                "smallest_share": candidate.clusters["share"].min(),
                "lowest_stability": candidate.clusters["stability"].min(),
                "silhouette": candidate.silhouette,
                "clusters": tuple(candidate.clusters.index),
                "names": tuple(candidate.clusters["name"]),
                "sizes": tuple(candidate.clusters["size"]),
                "shares": tuple(candidate.clusters["share"]),
                "stabilities": tuple(candidate.clusters["stability"]),
            }
            for k, candidate in candidates.items()
        }
        return pd.DataFrame(list(lines.values()), pd.Index(list(lines), name="k"))

    def flows(self, candidates: Mapping[int, Candidate]) -> pd.DataFrame:
        """See `Analysis.flows`."""
        weights, lines = self.problem.rows.weights, []
        counts = 1 if self._stands_for is None else self._stands_for
        rows = pd.DataFrame({"rows": counts, "share": weights / weights.sum()})
        for (k, coarse), (next_k, fine) in pairwise(candidates.items()):
            sums = rows.groupby([coarse.labels, fine.labels]).sum()
            for (cluster, next_cluster), size, share in sums.itertuples():
                lines.append((k, cluster, next_k, next_cluster, round(size), share))
        return pd.DataFrame(lines, columns=["k", "cluster", "next_k", "next_cluster", *rows])


def weigh(merits: Mapping[int, Merit], earlier: int | None = None) -> int | None:
    """The k whose least stable segment is most stable, among those with no tiny segment.

    Parameters
    ----------
    merits : mapping
        By k.
    earlier : int, optional
        The k of an earlier model, which is kept unless another is much more stable.

    Returns
    -------
    int or None
        None if every solution has a segment of only a handful of rows.
    """
    proper = {k: merit for k, merit in merits.items() if merit.smallest_size >= FEWEST_SHARING}
    large = {k: merit for k, merit in proper.items() if merit.smallest_share >= SMALLEST_SEGMENT}
    scores = {k: merit.lowest_stability for k, merit in (large or proper).items()}
    best = max(scores.values(), default=0)
    if earlier in scores and scores[earlier] >= best - WORTH_A_CHANGE:
        return earlier
    return max((k for k, score in scores.items() if score >= best - AS_STABLE), default=None)


def segments_of_continuum(problem: Problem, choice: Choice, earlier: int | None) -> int | None:
    """How many segments to cut where nothing supports a split, judged on the sweep's own fits."""
    if choice.structure != "none" or (choice.learner and choice.learner.finest):
        return None
    sample, merits = problem.rows.subset(choice.sample, choice.sample_weights), {}
    for fit in _with_sizeable_segments(choice, SEGMENT_COUNTS):
        with one_blas_thread():
            scores = measure_stability(sample, fit.centres, problem.options.seed, _WEIGHED_ROWS)
        share = np.bincount(fit.labels, sample.weights).min() / sample.weights.sum()
        merits[fit.k] = Merit(share, np.bincount(fit.labels).min(), scores.min())
    return weigh(merits, earlier)


def _with_sizeable_segments(choice: Choice, ks: Iterable[int]) -> Sequence[Fit]:
    fits = [choice.fits[k - 1] for k in ks if k <= len(choice.fits)]
    return [fit for fit in fits if np.bincount(fit.labels).min() >= fewest_members(len(fit.labels))]


def validate(
    problem: Problem, choice: Choice, fitted: Fitted, ids: np.ndarray
) -> tuple[Silhouette, dict[int, float]]:
    """Silhouettes and bootstrap stability, on the sample from which k was chosen."""
    sample = problem.rows.subset(choice.sample, choice.sample_weights)
    labels = fitted.fit.labels[choice.sample]
    silhouette = Silhouette(silhouette_table(sample, [labels])[0], ids[labels], sample.weights)
    scores = fitted.stability(sample, fitted.fit.centres, problem.options.seed)
    return silhouette, dict(sorted(zip(ids.tolist(), scores.tolist(), strict=True)))
