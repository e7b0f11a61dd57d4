"""Coresets: small weighted samples whose k-means cost approximates that of all the rows."""

import numpy as np

from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.seeding import draw


def coreset(
    rows: Rows, centres: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A coreset by sensitivity sampling: the numbers of about `size` rows, and their weights.

    Half of the draws go by weight, a quarter by distance from `centres` and a quarter equally to
    each centre's rows, so that a rare or distant group is not missed.
    """
    labels = rows.labels(centres)
    costs = rows.own_costs(centres, labels)
    masses = np.bincount(labels, rows.weights)
    by_cluster = 2 / masses.sum() + 1 / np.where(masses > 0, masses * len(masses), np.inf)
    rates = by_cluster[labels] + costs / (rows.total(costs) or 1)
    odds = rates * rows.weights
    numbers, draws = np.unique(draw(odds, size, rng), return_counts=True)
    return numbers, draws * odds.sum() / (size * rates[numbers])
