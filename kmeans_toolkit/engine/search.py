"""The whole search for the best clustering at one k: start, Lloyd, restart, refine."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_toolkit.engine.euclidean import EuclideanRows
from kmeans_toolkit.engine.lloyd import Fit, lloyd, too_few_rows
from kmeans_toolkit.engine.one_column import exact_centres
from kmeans_toolkit.engine.refinement import breathe, polish, swap
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.sampling import summarise
from kmeans_toolkit.engine.seeding import Start, plus_plus

_SWAP_WORK = 2_000_000  # small tables can afford a long search: about this many row-passes of it


@dataclass(frozen=True)
class Search:
    start: Start = plus_plus
    restarts: int = 1
    refine: bool = True
    most_swaps: int = 200
    bounded: bool = True
    max_iter: int = 300
    tol: float = 1e-4

    def fit(self, rows: Rows, k: int, rng: np.random.Generator) -> Fit:
        if k > (usable := int(np.count_nonzero(rows.weights)) if rows.weighted else rows.count):
            raise too_few_rows(k, rows.distinct(usable))
        if self.refine and (spare := rows.distinct(k + 5) - k) < 0:
            raise too_few_rows(k, k + spare)
        if self.refine and _solved_exactly(rows):
            return self.settle(rows, exact_centres(rows, k))
        attempt = self._refined if self.refine and k > 1 else self._plain
        attempts = (attempt(rows, k, rng) for _ in range(self.restarts))
        return min(attempts, key=lambda fit: fit.inertia)

    def settle(self, rows: Rows, centres: np.ndarray) -> Fit:
        """Plain Lloyd from these centres."""
        least_shift = self.tol and self.tol * rows.variance
        return lloyd(rows.run(self.bounded), centres, self.max_iter, least_shift)

    def _plain(self, rows: Rows, k: int, rng: np.random.Generator) -> Fit:
        return self.settle(rows, self.start(rows, k, rng))

    def _refined(self, rows: Rows, k: int, rng: np.random.Generator) -> Fit:
        centres, enough = self.start(rows, k, rng), max(20_000, 200 * k)
        if rows.count > 2 * enough:  # where the centres belong shows in a sample
            sample = rows.subset(*summarise(rows, centres, enough, rng))
            if sample.distinct(k) == k:
                return self.finish(rows, self._improve(sample, centres, rng).centres)
        return self.finish(rows, self._improve(rows, centres, rng).centres)

    def _improve(self, rows: Rows, centres: np.ndarray, rng: np.random.Generator) -> Fit:
        k, rough = len(centres), replace(self, tol=max(self.tol, 1e-3))

        def settle(centres: np.ndarray) -> Fit:
            return rough.settle(rows, centres)

        fit = breathe(rows, settle(centres), settle, rows.distinct(k + 5) - k, rng)
        swaps = min(int(_SWAP_WORK * 10 / rows.work(k) ** 1.25 * 2), self.most_swaps, 20 * k)
        return swap(rows, fit, settle, swaps, rng)

    def finish(self, rows: Rows, centres: np.ndarray) -> Fit:
        """Lloyd from centres that are nearly right, then single-row moves."""
        fit = self.settle(rows, centres)
        polished = polish(rows, fit, lambda centres: self.settle(rows, centres))
        return replace(polished, n_iter=fit.n_iter, skipped=fit.skipped)


def _solved_exactly(rows: Rows) -> bool:
    return rows.columns == 1 and isinstance(rows, EuclideanRows) and rows.metric.squared
