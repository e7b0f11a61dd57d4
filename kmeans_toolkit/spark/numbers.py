"""What the estimator does with a Spark DataFrame, whose numbers it takes as they are."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pyarrow as pa

from kmeans_toolkit.engine.inputs import to_matrix
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Metric, Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.model.encoding import batch_weights
from kmeans_toolkit.spark.cells import Typing
from kmeans_toolkit.spark.rows import EncodedBatch, cached_rows, check_metric
from kmeans_toolkit.spark.sampling import Odds
from kmeans_toolkit.spark.session import plain_errors
from kmeans_toolkit.spark.table import SparkTable


@dataclass(frozen=True)
class Numbers:
    """Which columns are clustered on, and how a batch of them is read."""

    features: list[str]
    weight: str | None
    metric: Metric

    def __call__(self, batch: pa.Table) -> EncodedBatch:
        decimals = {field.name: "." for field in batch.schema if pa.types.is_decimal(field.type)}
        frame = Typing(decimals, {}).frame(batch, [*self.features, *filter(None, [self.weight])])
        weights = batch_weights(frame.pop(self.weight)) if self.weight else None
        # An array of floats spares each executor the import of scikit-learn's checks.
        is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
        data = to_matrix(frame.to_numpy(np.float64) if is_numeric else frame, self.features)
        data = data.astype(np.float64, copy=False)
        return EncodedBatch(self.metric.prepare(data), weights, np.ones(len(batch), bool))

    def rows(self, batch: pa.Table) -> Rows:
        encoded = self(batch)
        return self.metric.hold(encoded.data, encoded.weights)

    def labelled(self, frame: Any, centres: np.ndarray) -> Any:
        """A lazy DataFrame: `frame` with `cluster`, counted from 0."""
        table, unweighted = SparkTable(frame), Numbers(self.features, None, self.metric)
        if absent := [name for name in self.features if name not in table.names]:
            raise unknown("column", absent[0], table.names)
        if len(self.features) != centres.shape[1]:
            raise InputError(
                f"The table has {len(self.features)} columns. Give the {centres.shape[1]} fitted."
            )
        return table.with_columns(
            {"cluster": "int"}, lambda batch: {"cluster": unweighted.rows(batch).labels(centres)}
        )


def fit_numbers(
    frame: Any,
    weight: Any,
    metric: Metric,
    search: Search,
    start: Callable[[Rows], np.ndarray],
    seed: int | None,
) -> tuple[Numbers, Fit]:
    """Lloyd on every row, from what `start` makes of a sample. With no `seed`, it needs none."""
    check_metric(metric)
    table = SparkTable(frame)
    if weight is not None and not isinstance(weight, str):
        raise InputError("On Spark, sample_weight is not an array. Give a column's name.")
    if weight is not None and weight not in table.names:
        raise unknown("column", weight, table.names)
    numbers = Numbers([name for name in table.names if name != weight], weight, metric)
    with plain_errors():
        pilot = numbers.rows(table.sample(seed or 0))
        odds = None if seed is None else Odds.learn(pilot, table.sampled_share, seed)
        with cached_rows(table, numbers, metric, odds) as everyone:
            if odds:
                batch, stands_for = everyone.drawn()
                pilot = numbers.rows(batch)
                pilot = metric.hold(pilot.data, pilot.weights * stands_for)
                everyone.variance = pilot.variance  # near enough for a tolerance, and saves passes
            return numbers, search.settle(cast(Rows, everyone), start(pilot))
