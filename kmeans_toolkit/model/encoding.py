"""From any batch of a table's rows to the rows that are compared with the centres."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.engine.rows import Metric, Rows
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.model.distance import Distance
from kmeans_toolkit.preparation.cleaning import as_numbers
from kmeans_toolkit.preparation.features import Preparation, Prepared


@dataclass(frozen=True)
class Encoder:
    """Holds no row, so that it can be sent to wherever the rows are. Equal ones give equal rows."""

    preparation: Preparation
    distance: Distance
    weight: str | None  # the column of weights

    @property
    def columns(self) -> list[str]:
        """Those that `encode` reads."""
        return [*self.preparation.features, *filter(None, [self.weight])]

    @property
    def metric(self) -> Metric:
        return self.distance.metric(self.preparation.n_categorical)

    def encode(self, frame: pd.DataFrame) -> tuple[Prepared, Rows]:
        """What was done to the cells, and the placed rows with their weights."""
        prepared, metric = self.preparation.apply(frame), self.metric
        weights = batch_weights(frame[self.weight])[prepared.placed] if self.weight else None
        return prepared, metric.hold(metric.prepare(prepared.matrix), weights)


def batch_weights(cells: pd.Series) -> np.ndarray:
    """One batch's weights, which may all be zero."""
    weights = as_numbers(cells)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(
            f"Weight column {cells.name!r} has a blank or negative value. "
            "Give every row a weight of 0 or more."
        )
    return weights
