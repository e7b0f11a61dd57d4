"""Gower's distance, for k-medoids on numbers and categories together."""

import numpy as np

from kmeans_toolkit.engine.distances import Form, pairwise
from kmeans_toolkit.engine.metrics import Manhattan, Prototypes, one_hot
from kmeans_toolkit.engine.rows import Rows


class Gower(Manhattan):
    """The mean, over the columns, of differences as shares of the range, and of mismatches."""

    name = "gower"

    def __init__(self, ranges: tuple[float, ...], categorical: int) -> None:
        self.categorical, self.mismatch = categorical, 1 / (len(ranges) + categorical)
        self._units = np.append(np.divide(ranges, self.mismatch), np.ones(categorical))

    def prepare(self, data: np.ndarray) -> np.ndarray:
        return data / self._units

    def restore(self, centres: np.ndarray) -> np.ndarray:
        return centres * self._units

    def points(self, data: np.ndarray) -> np.ndarray:
        return one_hot(data, self.categorical, self.mismatch)

    def distance(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return pairwise(rows, centres, Form.ABSOLUTE, self.categorical, self.mismatch)

    def centres(self, rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
        centres, first = super().centres(rows, labels, k), rows.columns - self.categorical
        centres[:, first:] = Prototypes(self.categorical).centres(rows, labels, k)[:, first:]
        return centres
