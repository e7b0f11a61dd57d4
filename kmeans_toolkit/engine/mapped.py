"""The straight-line distance after a linear map, which is how a learned distance is held."""

import numpy as np

from kmeans_toolkit.engine.euclidean import Euclidean
from kmeans_toolkit.engine.rows import Matrix


class Mapped(Euclidean):
    """`axes` has a row for each number, then one for each of the `levels` of each category."""

    takes_sparse = False

    def __init__(self, axes: np.ndarray, levels: tuple[int, ...] = ()) -> None:
        self.numbers, *self.by_level = np.split(
            axes, len(axes) - sum(levels) + np.cumsum([0, *levels[:-1]]) if levels else []
        )

    def prepare(self, data: Matrix) -> Matrix:
        count = len(self.numbers)
        mapped = data[:, :count] @ self.numbers
        for codes, places in zip(data.T[count:], self.by_level, strict=True):
            mapped += places[codes.astype(int)]
        return mapped
