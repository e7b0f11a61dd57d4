"""What an analysis asks of a table, wherever its rows are, and how one in memory answers."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.explain.membership import Membership
from kmeans_toolkit.explain.statistics import Task
from kmeans_toolkit.model.encoding import Encoder
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.features import Prepared
from kmeans_toolkit.preparation.logs.summary import (
    Log,
    Summary,
    with_earlier_recipe,
    with_identifiers,
)
from kmeans_toolkit.reading.table import Table, load_table
from kmeans_toolkit.reading.writing import write_table
from kmeans_toolkit.spark import is_spark

Assigned = tuple[pd.DataFrame, Membership]  # placed rows in their own units, and their clusters


class Source(Protocol):
    """A whole table, of which only samples need fit in memory.

    Roles and scaling are learned from an even `sample`. Clusters are then sought among the drawn
    rows, and refined and measured on every row. Arguments named `drawn` are about those rows.
    """

    sample: Table
    rows: int  # in the whole table
    labels_name: str  # of what `write_labels` writes

    def working(self) -> AbstractContextManager[None]:
        """The span of an analysis, at whose end any cache is released."""

    def draw(
        self, encoder: Encoder, prepared: Prepared, rows: Rows
    ) -> tuple[Table, np.ndarray] | None:
        """Given the encoded sample: the drawn rows, and how many of the table's each stands for.

        None if they are the sample itself.
        """

    def refine(self, encoder: Encoder, fit: Fit, drawn: Rows) -> tuple[Fit, np.ndarray]:
        """The fit to every row, with the drawn rows' labels, and the clusters' full sizes."""

    def total(
        self,
        assign: Callable[[pd.DataFrame], Assigned],
        drawn: Assigned,
        task: Task,
        columns: Sequence[str],
    ) -> Any:
        """The sum of `task` over every batch of these columns, once it has been assigned."""

    def steps(self, drawn: Table) -> tuple[str, ...]:
        """Sentences on how the rows were made, and which figures come from which of them."""

    def labels(self, model: Model, drawn: pd.Series) -> Any:
        """Every row's cluster."""

    def place(self, model: Model) -> Any:
        """`Model.place` of every row."""

    def write_labels(self, model: Model, labels: Any, path: Path) -> None:
        """Write the table's rows with what `labels` gave, and the clusters' names."""


class InMemory:
    """The table is its own sample, so what is known of the drawn rows is known of all."""

    labels_name = "labels.csv"

    def __init__(self, table: Table) -> None:
        self.sample, self.rows = table, len(table.frame)

    def working(self) -> AbstractContextManager[None]:
        return nullcontext()

    def draw(self, encoder: Encoder, prepared: Prepared, rows: Rows) -> None:
        return None

    def refine(self, encoder: Encoder, fit: Fit, drawn: Rows) -> tuple[Fit, np.ndarray]:
        return fit, np.bincount(fit.labels)

    def total(
        self,
        assign: Callable[[pd.DataFrame], Assigned],
        drawn: Assigned,
        task: Task,
        columns: Sequence[str],
    ) -> Any:
        return task(*drawn)

    def steps(self, drawn: Table) -> tuple[str, ...]:
        return self.sample.steps if isinstance(self.sample, Summary) else ()

    def labels(self, model: Model, drawn: pd.Series) -> pd.Series:
        return drawn

    def place(self, model: Model) -> pd.DataFrame:
        return model.place(self.sample)

    def write_labels(self, model: Model, labels: pd.Series, path: Path) -> None:
        write_table(
            with_identifiers(self.sample), model.with_names(labels.to_frame("cluster")), path
        )


def open_source(
    data: Any, options: Options, previous: Model | None = None
) -> tuple[Source, Options]:
    """Open a table in memory or on Spark. The options come back in a form that may be shared.

    A log becomes its summary, if `per` or the `previous` model says that it is one.
    """
    if options.spark or is_spark(data):
        from kmeans_toolkit.spark.source import open_on_spark

        opened, options = open_on_spark(data, options, previous)
        return InMemory(opened) if isinstance(opened, Table) else opened, options
    earlier, features = (previous.recipe, previous.features) if previous else (None, ())
    if isinstance(data, Summary) or not (options.per or options.amount or earlier):
        return InMemory(load_table(data, options)), options
    log = Log.load(data, options)
    options = with_earlier_recipe(options, log.names, earlier, features)
    table = log.as_table(data) if options.per is None else log.summarised(options, earlier)
    return InMemory(table), options
