"""Each row's chance of joining the sample, raised where an even sample would miss a group."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.seeding import plus_plus

_LANDMARKS = 24
_NEAR_EACH = 100  # rows drawn around each landmark, however rare its neighbours are
_MOST_BOOST = 1_000


@dataclass(frozen=True)
class Odds:
    """Inclusion probabilities for Poisson sampling, learned from an even sample, the pilot.

    Distance counts by rank, so the top-up is a few thousand rows whatever the table's size.
    """

    seed: int
    share: float  # of the table's rows, in the pilot
    landmarks: np.ndarray
    neighbours: np.ndarray  # the pilot's rows around each landmark
    worst_costs: np.ndarray  # the pilot's highest, ascending
    mean_weight: float
    capped: int  # the pilot's rows beyond a cap, which hides how far out they are

    @classmethod
    def learn(cls, pilot: Rows, share: float, seed: int, capped: int = 0) -> Self:
        rows, rng = pilot.metric.hold(pilot.data), np.random.default_rng([seed, 3])
        landmarks = plus_plus(rows, rows.distinct(_LANDMARKS), rng, greedy=False)
        labels = rows.labels(landmarks)
        worst = np.sort(rows.own_costs(landmarks, labels))[-_MOST_BOOST:]
        neighbours = np.bincount(labels, minlength=len(landmarks)).clip(1)
        return cls(
            seed, share, landmarks, neighbours, worst, float(pilot.weights.mean()) or 1.0, capped
        )

    def chances(self, rows: Rows, placed: np.ndarray, capped: np.ndarray | bool) -> np.ndarray:
        """For every row of a batch, of which `rows` are the `placed` ones."""
        boosts = np.ones(len(placed))
        if rows.count and self.share < 1:
            labels = rows.labels(self.landmarks)
            costs = rows.own_costs(self.landmarks, labels)
            as_far = len(self.worst_costs) - np.searchsorted(self.worst_costs, costs)
            as_far = np.where(capped, np.minimum(as_far, self.capped), as_far)
            far, rare = _MOST_BOOST / (1 + as_far), _NEAR_EACH / self.neighbours[labels]
            heavy = rows.weights / self.mean_weight
            boosts[placed] = np.maximum.reduce([far, rare, heavy]).clip(1, _MOST_BOOST)
        return np.minimum(self.share * boosts, 1)
