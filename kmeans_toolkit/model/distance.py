"""The distance that a model stores, and the engine's metric that measures it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kmeans_toolkit.engine.mapped import Mapped
from kmeans_toolkit.engine.metrics import Prototypes, find_metric
from kmeans_toolkit.engine.mixed import Gower
from kmeans_toolkit.engine.rows import Metric
from kmeans_toolkit.preparation.features import Preparation


@dataclass(frozen=True)
class Distance:
    """A metric's name, and what it learned from the table.

    With `axes`, prepared rows are first mapped onto them. They have a row for each number, then one
    for each of the `levels` of each category, the last of which is "other".
    """

    name: str
    mismatch: float = 1.0  # for "prototypes", and for categories without the map
    ranges: tuple[float, ...] = ()  # for "gower"
    axes: tuple[tuple[float, ...], ...] = ()  # for "euclidean"
    levels: tuple[int, ...] = ()

    def metric(self, categorical: int) -> Metric:
        if self.axes:
            return Mapped(np.array(self.axes), self.levels)
        if self.name == "gower":
            return Gower(self.ranges, categorical)
        if self.name == "prototypes":
            return Prototypes(categorical, self.mismatch)
        return find_metric(self.name)

    def check(self, preparation: Preparation) -> None:
        ranges = len(preparation.numbers) if self.name == "gower" else 0
        positive = (self.mismatch, *self.ranges)
        if len(self.ranges) != ranges or not all(0 < x < math.inf for x in positive):
            raise ValueError("the distance does not suit the features")
        if self.axes:
            axes, levels = np.array(self.axes), preparation.level_counts
            if tuple(self.levels) != levels or len(axes) != len(preparation.numbers) + sum(levels):
                raise ValueError("the map needs a row for each number and each level")
            if self.name != "euclidean" or not axes.size or not (abs(axes) < 1e50).all():
                raise ValueError("the map needs finite numbers, and the euclidean metric")
        self.metric(preparation.n_categorical)

    def unmapped(self) -> Self:
        """The distance between prepared rows as they are."""
        plain = "prototypes" if self.levels else self.name
        return replace(self, name=plain, axes=(), levels=())
