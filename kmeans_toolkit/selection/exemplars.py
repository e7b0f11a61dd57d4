"""Methods whose centres are rows of the table: affinity propagation and k-medoids.

Both need the distance between every two rows, so a large table is summarised first.
"""

import warnings
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.engine.lloyd import Fit, too_few_rows
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.selection.sweeping import sample_of

AFFINITY_ROWS = 1_000
MEDOID_ROWS = 4_000


@dataclass(frozen=True)
class Affinity:
    exemplars: np.ndarray  # row numbers; none if it did not converge
    preference: float
    rows_used: int

    @property
    def converged(self) -> bool:
        return len(self.exemplars) > 0

    @property
    def k(self) -> int | None:
        return len(self.exemplars) or None


def propagate(
    rows: Rows, preference: float | None, rng: np.random.Generator, most: int = AFFINITY_ROWS
) -> Affinity:
    """scikit-learn's affinity propagation. By default, a preference that gives few clusters."""
    from sklearn.cluster import affinity_propagation  # a slow import

    numbers, costs = _cost_table(rows, most, rng)
    preference = -float(costs.max()) if preference is None else preference
    exemplars: list[int] = []
    for damping in (0.7, 0.95):  # more damping is slower, but ends most oscillation
        with warnings.catch_warnings(record=True) as complaints:
            warnings.simplefilter("always")
            found, _ = affinity_propagation(
                -costs,
                preference=preference,
                damping=damping,
                convergence_iter=round(7.5 / (1 - damping)),
                max_iter=round(50 / (1 - damping)),
                random_state=int(rng.integers(2**31)),
            )
        if not any("converge" in str(c.message) or "equal" in str(c.message) for c in complaints):
            exemplars = list(found)
            break
    chosen = numbers[exemplars]
    distinct = np.unique(rows.take(chosen), axis=0, return_index=True)[1]
    return Affinity(chosen[np.sort(distinct)], preference, len(numbers))


def medoids(rows: Rows, k: int, rng: np.random.Generator, most: int = MEDOID_ROWS) -> np.ndarray:
    """The row numbers of k medoids, by FasterPAM."""
    import kmedoids  # imports scikit-learn

    numbers, costs = _cost_table(rows, most, rng)
    if (distinct := rows.subset(numbers).distinct(k)) < k:
        raise too_few_rows(k, distinct)
    seeds = rng.integers(2**31, size=3).tolist()
    attempts = (kmedoids.fasterpam(costs, k, random_state=seed, n_cpu=1) for seed in seeds)
    return numbers[min(attempts, key=lambda attempt: attempt.loss).medoids]


def fit_around(rows: Rows, exemplars: np.ndarray) -> Fit:
    centres = rows.take(exemplars)
    found = rows.nearest(centres)
    return Fit(centres, found.labels, rows.total(found.cost), 0, converged=True, skipped=0.0)


def _cost_table(rows: Rows, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, and the weighted cost of each (down) having each (across) as its centre."""
    numbers, sample = sample_of(rows, most, rng)
    costs = sample.costs(sample.take(slice(None))).T
    return numbers, np.ascontiguousarray(costs * (sample.weights / sample.weights.mean())[:, None])
