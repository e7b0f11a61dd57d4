"""Methods whose centres are rows of the table: affinity propagation and k-medoids.

Both need the distance between every two rows, so a large table is summarised first.
"""

from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.engine.lloyd import Fit, too_few_rows
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.selection.sweeping import sample_of

AFFINITY_ROWS = 1_000
MEDOID_ROWS = 4_000
_DAMPINGS = 0.7, 0.95  # more damping is slower, but ends most oscillation
_STEADY, _PATIENCE = 7.5, 50  # rounds, counted as if they were not damped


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
    """Affinity propagation. By default, with a preference that gives few clusters."""
    numbers, costs = _cost_table(rows, most, rng)
    preference = -float(costs.max()) if preference is None else preference
    likeness, found = -costs, np.empty(0, int)
    np.fill_diagonal(likeness, preference)
    others = likeness[~np.eye(len(costs), dtype=bool)]
    if len(np.unique(others)) > 1:  # among rows that are all equally far apart, any choice would do
        likeness *= 1 + 1e-15 * rng.normal(size=costs.shape)  # ties would make the messages swing
        for damping in _DAMPINGS:
            if len(found := _pass_messages(likeness, damping)):
                break
    chosen = numbers[_most_central(likeness, found)]
    distinct = np.unique(rows.take(chosen), axis=0, return_index=True)[1]
    return Affinity(chosen[np.sort(distinct)], preference, len(numbers))


def _pass_messages(likeness: np.ndarray, damping: float) -> np.ndarray:
    """Frey and Dueck's exemplars, or none if they keep changing.

    scikit-learn has this too, but importing it takes longer than a small table's whole analysis.
    """
    every = np.arange(len(likeness))
    responsibility, availability = np.zeros((2, *likeness.shape))
    leaders, steady = every[:0], 0
    for _ in range(round(_PATIENCE / (1 - damping))):
        offers = likeness + availability
        best = every, offers.argmax(axis=1)
        update = likeness - offers[best][:, None]
        offers[best] = -np.inf
        update[best] = likeness[best] - offers.max(axis=1)
        responsibility += (1 - damping) * (update - responsibility)

        support = np.maximum(responsibility, 0)
        np.fill_diagonal(support, responsibility.diagonal())
        from_others = support.sum(axis=0) - support
        update = np.minimum(from_others, 0)
        np.fill_diagonal(update, from_others.diagonal())
        availability += (1 - damping) * (update - availability)

        latest = np.flatnonzero(responsibility.diagonal() + availability.diagonal() > 0)
        leaders, steady = latest, steady + 1 if np.array_equal(latest, leaders) else 1
        if len(leaders) and steady >= round(_STEADY / (1 - damping)):
            return leaders
    return every[:0]


def _most_central(likeness: np.ndarray, leaders: np.ndarray) -> np.ndarray:
    """Among each leader's followers, the row that serves them best."""
    if not len(leaders):
        return leaders
    follows = leaders[likeness[:, leaders].argmax(axis=1)]
    follows[leaders] = leaders
    groups = (np.flatnonzero(follows == leader) for leader in leaders)
    return np.sort([rows[likeness[np.ix_(rows, rows)].sum(axis=0).argmax()] for rows in groups])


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
