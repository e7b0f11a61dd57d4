"""The whole search for the best clustering at one k: start, Lloyd, restart, refine."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_toolkit.engine.coresets import coreset
from kmeans_toolkit.engine.euclidean import EuclideanRows
from kmeans_toolkit.engine.lloyd import Fit, lloyd, too_few_rows
from kmeans_toolkit.engine.one_column import exact_centres
from kmeans_toolkit.engine.refinement import MOST_ADDED, breathe, hartigan_moves, random_swap
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.seeding import Start, plus_plus

_ONE_SWAP = 40_000  # rows × k at which a search gets one random swap; smaller tables get more
_SWAP_WORK = 30_000_000  # and a cap on their work, for wide tables
_SLOW_SWAP = 8  # how many times as much a swap costs off the dense Euclidean path
_CORESET_ROWS, _CORESET_ROWS_A_CLUSTER = 20_000, 200  # the least that stand in for a long table
_MOST_VARIANCE = 100  # times the variance within clusters, that `tol` may be relative to


@dataclass(frozen=True)
class Search:
    """How to fit. `KMeans` documents these settings, under scikit-learn's names."""

    start: Start = plus_plus
    restarts: int = 1
    refine: bool = True
    most_swaps: int = 300
    bounded: bool = True
    max_iter: int = 300
    tol: float = 1e-4

    def fit(self, rows: Rows, k: int, rng: np.random.Generator) -> Fit:
        if k > (usable := int(np.count_nonzero(rows.weights)) if rows.weighted else rows.count):
            raise too_few_rows(k, rows.distinct(usable))
        if self.refine and (spare := rows.distinct(k + MOST_ADDED) - k) < 0:
            raise too_few_rows(k, k + spare)
        if self.refine and _solved_exactly(rows):
            return self.settle(rows, exact_centres(rows, k))
        attempt = self._refined if self.refine and k > 1 else self._plain
        if self.restarts == 1:
            return attempt(rows, k, rng)
        attempts = (attempt(rows, k, rng) for _ in range(self.restarts))
        return min(attempts, key=lambda fit: fit.inertia)

    def settle(self, rows: Rows, centres: np.ndarray) -> Fit:
        """Plain Lloyd from these centres."""
        least_shift = self.tol and self.tol * rows.variance
        return lloyd(rows.run(self.bounded), centres, self.max_iter, least_shift)

    def _plain(self, rows: Rows, k: int, rng: np.random.Generator) -> Fit:
        return self.settle(rows, self.start(rows, k, rng))

    def _refined(self, rows: Rows, k: int, rng: np.random.Generator) -> Fit:
        centres, searched = self.start(rows, k, rng), rows
        enough = max(_CORESET_ROWS, _CORESET_ROWS_A_CLUSTER * k)
        if rows.count > 2 * enough:
            sample = rows.subset(*coreset(rows, centres, enough, rng))
            searched = sample if sample.distinct(k) == k else rows
        search = self._with_robust_tolerance(searched, centres)
        return search.finish(rows, search._improve(searched, centres, rng).centres)

    def _with_robust_tolerance(self, rows: Rows, centres: np.ndarray) -> "Search":
        """This search, with `tol` relative to a variance that is capped by that within clusters.

        One outlier can inflate the total variance until every run stops at its first step.
        """
        if not rows.metric.squared or not rows.variance:
            return self
        within = rows.total(rows.own_costs(centres, rows.labels(centres))) / rows.weights.sum()
        cap = _MOST_VARIANCE * within / rows.columns
        return replace(self, tol=self.tol * min(1, cap / rows.variance))

    def _improve(self, rows: Rows, centres: np.ndarray, rng: np.random.Generator) -> Fit:
        k, rough = len(centres), replace(self, tol=10 * self.tol)

        def run_lloyd(centres: np.ndarray) -> Fit:
            return rough.settle(rows, centres)

        fit = breathe(rows, run_lloyd(centres), run_lloyd, rows.distinct(k + MOST_ADDED) - k, rng)
        affordable = min((_ONE_SWAP / (rows.count * k)) ** 2, _SWAP_WORK / rows.work(k))
        if not isinstance(rows, EuclideanRows):
            affordable /= _SLOW_SWAP
        swaps = min(int(affordable), self.most_swaps, 4 * k**2)
        return random_swap(rows, fit, run_lloyd, swaps, rng)

    def finish(self, rows: Rows, centres: np.ndarray) -> Fit:
        """Lloyd from centres that are nearly right, then single-row moves."""
        fit = self.settle(rows, centres)
        moved = hartigan_moves(rows, fit, lambda centres: self.settle(rows, centres))
        return replace(moved, n_iter=fit.n_iter, skipped=fit.skipped)


def _solved_exactly(rows: Rows) -> bool:
    return rows.columns == 1 and isinstance(rows, EuclideanRows) and rows.metric.squared
