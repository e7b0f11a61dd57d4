"""Solutions for several values of k side by side, and the choice among them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.describing import name_fit
from kmeans_toolkit.analysis.fitting import fit_table, in_best_distance
from kmeans_toolkit.analysis.numbering import number_clusters
from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.selection.choice import SMALLEST_SEGMENT, Choice
from kmeans_toolkit.selection.learning import MOST_SEGMENTS
from kmeans_toolkit.selection.methods import METHODS, Fitted
from kmeans_toolkit.selection.silhouette import Silhouette
from kmeans_toolkit.selection.stability import FAIRLY_STABLE
from kmeans_toolkit.selection.sweeping import fewest_members

FEWEST_SEGMENTS = 3  # two halves of a continuum are only "high" and "low"
AS_STABLE = 0.03  # the bootstrap's own error; within it, a finer stable solution says more
WORTH_A_CHANGE = 0.15  # the gain in stability for which an earlier model's k is given up
MOST_WITH_NEIGHBOURS = 12  # with more clusters, one more or less is no real choice


@dataclass(frozen=True, eq=False)
class Candidate:
    """The solution for one k."""

    clusters: pd.DataFrame  # the size, share and stability of each, by number
    silhouette: float
    labels: np.ndarray  # the cluster number of each drawn row that was placed
    names: Callable[[], Mapping[int, str]]  # by number; worked out only if they are shown


class Rivals:
    """The solutions of one study, each fitted to the drawn rows when it is first asked for.

    Those of a range are fitted to every drawn row, as if each k had been given. Others are only
    shown in passing, so where k was chosen on a sample, they are fitted and named on that sample.
    """

    def __init__(self, problem: Problem, choice: Choice, stands_for: np.ndarray | None) -> None:
        """`problem` and `choice` are as they were before any distance was learned."""
        self.problem, self.choice, self._stands_for = problem, choice, stands_for
        self._fitted: dict[tuple[int, bool], Candidate] = {}
        self._names: dict[tuple[int, bool], dict[int, str]] = {}
        self._validated: dict[tuple[int, bytes], tuple[np.ndarray, np.ndarray]] = {}

    @property
    def supported(self) -> list[int]:
        """The values of k that the evidence supports as groups, the best first."""
        return [k for k in (self.choice.k, *self.choice.alternatives) if k > 1]

    def at(self, k: int, *, asked: bool) -> Candidate:
        key = k, self.choice.sampled and not asked
        if key not in self._fitted:
            with one_blas_thread():
                self._fitted[key] = self._fit(*key)
        return self._fitted[key]

    def _fit(self, k: int, on_sample: bool) -> Candidate:
        options = self.problem.options
        problem = replace(self.problem, options=options.model_copy(update={"k": k, "names": ()}))
        problem, choice = in_best_distance(problem, self.choice, curves=False)
        if on_sample:
            sample = problem.rows.subset(choice.sample, choice.sample_weights)
            without_strays = replace(choice, strays=choice.strays[:0])  # the sample has none
            fitted = fit_table(replace(problem, rows=sample), without_strays)
            labels = problem.rows.labels(fitted.fit.centres)
            fitted = replace(fitted, fit=replace(fitted.fit, labels=labels))
        else:
            fitted = fit_table(problem, choice)
        labels = fitted.fit.labels
        sizes = np.bincount(labels, self._stands_for).round().astype(int)
        ids = number_clusters(problem, fitted, labels, sizes, None).ids
        silhouette, stability = self.validate(choice, fitted, ids)
        masses = np.bincount(labels, problem.rows.weights)
        clusters = pd.DataFrame({"size": sizes, "share": masses / masses.sum()}, ids).sort_index()
        clusters["stability"] = pd.Series(stability)
        return Candidate(clusters, silhouette.mean, ids[labels], partial(self._name, k, on_sample))

    def validate(
        self, choice: Choice, fitted: Fitted, ids: np.ndarray
    ) -> tuple[Silhouette, dict[int, float]]:
        """Silhouettes and bootstrap stability, on the sample from which k was chosen.

        They are kept, since the solution that is reported was often weighed as a rival first.
        """
        k, labels = fitted.fit.k, fitted.fit.labels[choice.sample]
        if (key := (k, labels.tobytes())) not in self._validated:
            scores = fitted.stability(labels, k, self.problem.options.seed)
            self._validated[key] = choice.silhouettes_under(labels), scores
        values, scores = self._validated[key]
        stability = dict(sorted(zip(ids.tolist(), scores.tolist(), strict=True)))
        return Silhouette(values, ids[labels], choice.sample_weights), stability

    def _name(self, k: int, on_sample: bool) -> dict[int, str]:
        if (key := (k, on_sample)) not in self._names:
            choice, labels = self.choice, self._fitted[key].labels
            rows = choice.sample if on_sample else slice(None)
            weights = choice.sample_weights if on_sample else self.problem.rows.weights
            self._names[key] = name_fit(self.problem, rows, labels[rows], weights)
        return self._names[key]

    @property
    def _segment_counts(self) -> list[int]:
        """The values of k to weigh where no split is supported, or only two shaky halves."""
        choice = self.choice
        if choice.k > 1 or METHODS[self.problem.options.method].finds_k:
            return []
        if (k := choice.supported_k) and (
            k >= FEWEST_SEGMENTS
            or self.at(k, asked=False).clusters["stability"].min() >= FAIRLY_STABLE
        ):
            return []
        sizes = {fit.k: np.bincount(fit.labels) for fit in choice.fits[:MOST_SEGMENTS]}
        fewest = max(FEWEST_SHARING, fewest_members(len(choice.sample)))
        return [k for k in sizes if k >= FEWEST_SEGMENTS and sizes[k].min() >= fewest]

    def preferred(self, asked: range | None, earlier: int | None) -> int | None:
        """The k to report of those `asked` for or, without any, of a continuum's usual ones.

        One that the evidence supports wins. Otherwise, `weigh` decides.
        """
        ks: Sequence[int] = asked or self._segment_counts
        for k in (*self.supported, self.choice.supported_k):
            if k in ks:
                return k
        return weigh({k: self.at(k, asked=bool(asked)).clusters for k in ks}, earlier)

    def beside(self, k: int, options: Options) -> list[int]:
        """The values of k to show, among them the one that is reported."""
        if options.compared_ks:
            return list(options.compared_ks)
        if METHODS[options.method].finds_k or k > MOST_WITH_NEIGHBOURS:
            return [k]
        if not options.fixed_k and k in (weighed := self._segment_counts):
            return weighed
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
                "names": tuple(map(candidate.names().get, candidate.clusters.index)),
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


def weigh(solutions: Mapping[int, pd.DataFrame], earlier: int | None = None) -> int | None:
    """The k whose least stable segment is most stable, among those with no small segment.

    Parameters
    ----------
    solutions : mapping
        By k, each segment's "size", "share" and "stability".
    earlier : int, optional
        The k of an earlier model, which is kept unless another is much more stable.

    Returns
    -------
    int or None
        None if there are no solutions.
    """
    least = {k: table[["size", "share", "stability"]].min() for k, table in solutions.items()}
    proper = [k for k in least if least[k]["size"] >= FEWEST_SHARING] or list(least)
    large = [k for k in proper if least[k]["share"] >= SMALLEST_SEGMENT] or proper
    scores = {k: least[k]["stability"] for k in large}
    best = max(scores.values(), default=0)
    if earlier in scores and scores[earlier] >= best - WORTH_A_CHANGE:
        return earlier
    enough = min(best, max(best - AS_STABLE, FAIRLY_STABLE))
    return max((k for k, score in scores.items() if score >= enough), default=None)
