"""The one way to number clusters: largest first."""

import numpy as np


def rank_by_size(sizes: np.ndarray) -> np.ndarray:
    """Each cluster's place, counted from 0, with the largest first and the earlier of two equals.

    `rank_by_size(sizes)[labels]` renumbers the rows, and `np.argsort` of it puts centres in order.
    """
    return np.argsort(np.argsort(-np.asarray(sizes), kind="stable"))
