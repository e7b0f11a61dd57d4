"""From a source and options to rows that are ready to be clustered."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.metrics import find_metric
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.model.distance import Distance
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.features import (
    Preparation,
    Prepared,
    row_weights,
)
from kmeans_toolkit.preparation.learning import learn_preparation
from kmeans_toolkit.preparation.roles import Column, assign_roles
from kmeans_toolkit.reading.table import Table, load_table
from kmeans_toolkit.selection.methods import METHODS


@dataclass(frozen=True, eq=False)
class Problem:
    table: Table
    options: Options
    columns: tuple[Column, ...]
    preparation: Preparation
    prepared: Prepared
    distance: Distance
    rows: Rows

    def prepared_by(self, preparation: Preparation) -> Self:
        """The same rows and weights, under other caps."""
        prepared, metric = preparation.apply(self.table.frame), self.rows.metric
        rows = metric.hold(metric.prepare(prepared.matrix), self.rows.given_weights)
        return replace(self, preparation=preparation, prepared=prepared, rows=rows)

    @cached_property
    def plain_rows(self) -> Rows:
        """The rows without any learned map."""
        if not self.distance.axes:
            return self.rows
        metric = self.distance.unmapped().metric(self.preparation.n_categorical)
        return metric.hold(self.prepared.matrix, self.rows.weights)


def set_up(source: Any, options: Options) -> Problem:
    METHODS[options.method].check(options)
    asked = find_metric("euclidean" if options.metric == "auto" else options.metric)
    if not asked.takes_negatives and options.scale in ("standard", "rows"):
        raise InputError(
            f"The {asked.label} metric cannot take the negative values that scale "
            f"{options.scale!r} makes. Set scale to none."
        )
    table = load_table(source, options)
    columns = assign_roles(table.frame, table.with_own_label(options), table.value_labels)
    raw = options.scale in ("auto", "robust") and asked.needs_raw_values
    preparation = learn_preparation(table.frame, columns, "none" if raw else options.scale)
    prepared = preparation.apply(table.frame)
    distance = _distance(options, preparation, prepared.matrix)
    weights = row_weights(table.frame, columns)
    metric = distance.metric(preparation.n_categorical)
    weights = None if weights is None else weights[prepared.placed]
    rows = to_rows(prepared.matrix, metric, weights, preparation.features)
    return Problem(table, options, columns, preparation, prepared, distance, rows)


def _distance(options: Options, preparation: Preparation, matrix: np.ndarray) -> Distance:
    numbers = matrix[:, : len(preparation.numbers)]
    if options.metric not in ("auto", "euclidean"):
        if preparation.categories:
            raise InputError(
                f"The {options.metric} metric cannot compare the category "
                f"{preparation.categories[0].name!r}. Leave it out, or leave metric unset."
            )
        return Distance(options.metric)
    if METHODS[options.method].prefers_gower and options.metric == "auto":
        return Distance(
            "gower", ranges=tuple(float(span) or 1.0 for span in np.ptp(numbers, axis=0))
        )
    if preparation.categories:  # a mismatch costs as much as a typical number's variance
        return Distance(
            "prototypes", float(numbers.var(axis=0).mean()) or 1.0 if numbers.size else 1.0
        )
    return Distance("euclidean")
