"""A table in Spark, answering what an analysis asks of any table; see `analysis.source.Source`."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.engine.lloyd import Fit, lloyd
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.membership import Membership
from kmeans_toolkit.explain.statistics import Task
from kmeans_toolkit.model.encoding import Encoder
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.options import Options, ReadOptions, shareable
from kmeans_toolkit.preparation.features import Prepared
from kmeans_toolkit.preparation.logs.summary import Summary, with_earlier_recipe
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.spark.cells import Typing
from kmeans_toolkit.spark.files import check_replaceable, open_table, write_collected, write_parquet
from kmeans_toolkit.spark.logs import log_on_spark
from kmeans_toolkit.spark.rows import EncodedBatch, SparkRows, cached_rows, check_metric
from kmeans_toolkit.spark.sampling import Odds
from kmeans_toolkit.spark.session import plain_errors
from kmeans_toolkit.spark.table import SparkTable

_NAMED = {"cluster": "int", "cluster_name": "string"}
_PLACEMENT = {
    "cluster": "int",
    "distance": "double",
    "firmness": "double",
    "fits_no_cluster": "boolean",
}


class SparkSource:
    """Labels and placements are lazy Spark DataFrames with the input's columns."""

    labels_name = "labels.parquet"

    def __init__(self, table: SparkTable, options: ReadOptions, seed: int) -> None:
        self._table, self._seed, self.rows = table, seed, table.count
        self._typing, self.sample = Typing.learn(table, options, seed)
        self._cache, self._cached = ExitStack(), dict[Encoder, SparkRows]()

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            with plain_errors():
                yield
        finally:
            self._release()

    def _release(self) -> None:
        self._cached.clear()
        self._cache.close()

    def _rows(self, encoder: Encoder, odds: Odds | None = None) -> SparkRows:
        """Every row, encoded once and cached until another encoder is asked for."""
        if odds or encoder not in self._cached:
            self._release()
            encode = partial(_encode, self._typing, encoder)
            rows = cached_rows(self._table, encode, encoder.metric, odds)
            self._cached[encoder] = self._cache.enter_context(rows)
        return self._cached[encoder]

    def draw(self, encoder: Encoder, prepared: Prepared, rows: Rows) -> tuple[Table, np.ndarray]:
        if categories := encoder.preparation.categories:
            raise InputError(
                f"k-prototypes, which the category {categories[0].name!r} calls for, cannot run on "
                "Spark. Name numeric columns as the features."
            )
        check_metric(encoder.metric)
        capped = int(prepared.capped.any(axis=1).sum())
        odds = Odds.learn(rows, self._table.sampled_share, self._seed, capped)
        batch, stands_for = self._rows(encoder, odds).drawn()
        frame = self._typing.frame(batch, list(self.sample.frame))
        frame.index = pd.Index([f"sampled row {number + 1}" for number in range(len(frame))])
        drawn = replace(self.sample, frame=frame, original=None)
        if self._table.sampled_share == 1:
            return drawn, stands_for
        credit = (
            "Computed on Spark. Sizes, shares and averages come from all "
            f"{self.rows:,} rows. The number of groups, stability and the charts come from a "
            f"sample of {len(frame):,}."
        )
        return replace(drawn, notes=(), credit=credit), stands_for

    def refine(self, encoder: Encoder, fit: Fit, drawn: Rows) -> tuple[Fit, np.ndarray]:
        run = self._rows(encoder).run()
        fit = lloyd(run, fit.centres, Search.max_iter, Search.tol * drawn.variance)
        labels = drawn.labels(fit.centres)
        if len(np.unique(labels)) < fit.k:
            raise InputError(
                "A cluster has no row in the sample. Try a smaller k, or another seed."
            )
        return replace(fit, labels=labels), run.total.sizes

    def total(
        self,
        assign: Callable[[pd.DataFrame], tuple[pd.DataFrame, Membership]],
        drawn: tuple[pd.DataFrame, Membership],
        task: Task,
        columns: Sequence[str],
    ) -> Any:
        typing, names = self._typing, list(dict.fromkeys(columns))

        def over_partition(batches: Iterator[pa.Table]) -> Iterator[Any]:
            assigned = (assign(typing.frame(batch, names)) for batch in batches)
            parts = (task(frame, members) for frame, members in assigned if len(frame))
            if (first := next(parts, None)) is not None:
                yield reduce(operator.add, parts, first)

        return reduce(operator.add, self._table.map(over_partition).collect())

    def steps(self, drawn: Table) -> tuple[str, ...]:
        if self._table.sampled_share == 1:
            return ("The table was read on Spark, and was small enough to be examined whole.",)
        return (
            "From every row: the final centres and their cost, sizes, shares, averages, shares of "
            "totals, the scores of rules and counts against a label.",
            f"From a sample of {len(drawn.frame):,} rows, topped up with far-away ones and "
            "weighted to stand for all: k, the starting centres, stability, silhouettes, charts, "
            "the ranks that order the traits, the search for rules, any listed rows and the "
            "fingerprint.",
            f"From an even sample of {len(self.sample.frame):,} rows: how cells are read, column "
            "roles and scaling.",
            *(f"In the even sample: {note}" for note in self.sample.notes),
        )

    def labels(self, model: Model, drawn: pd.Series) -> Any:
        return self._with_columns({"cluster": "int"}, model, model.predict)

    def place(self, model: Model) -> Any:
        return self._with_columns(_PLACEMENT, model, model.place)

    def write_labels(self, model: Model, labels: Any, path: Path) -> None:
        with plain_errors():
            write_parquet(self._with_columns(_NAMED, model, model.predict), path, self.rows)

    def write_scores(self, model: Model, path: Path) -> None:
        write_parquet(self._with_columns(_NAMED | _PLACEMENT, model, model.place), path, self.rows)

    def _with_columns(self, types: dict[str, str], model: Model, place: Callable) -> Any:
        typing = self._typing

        def compute(batch: pa.Table) -> dict[str, pd.Series]:
            return model.with_names(pd.DataFrame(place(typing.table(batch, model.features))))

        return self._table.with_columns(types, compute)


def _encode(typing: Typing, encoder: Encoder, batch: pa.Table) -> EncodedBatch:
    prepared, rows = encoder.encode(typing.frame(batch, encoder.columns))
    capped = prepared.capped.sum(axis=1) > 0
    return EncodedBatch(rows.data, rows.given_weights, prepared.placed, capped)


@plain_errors()
def open_on_spark(
    data: Any, options: Options, previous: Model | None
) -> tuple[SparkSource | Summary, Options]:
    """The table, or a log's summary, and the options without the master's address."""
    table = open_table(data, options.spark, options)
    options = options.model_copy(update={"spark": options.spark and shareable(options.spark)})
    earlier = previous.recipe if previous else None
    options = with_earlier_recipe(
        options, table.names, earlier, previous.features if previous else ()
    )
    if options.per is not None:
        return log_on_spark(table, options).summarised(options, earlier), options
    if "method" in options.changed():  # only the default is Lloyd's algorithm
        raise InputError(f"The {options.method} method cannot run on Spark. Use kmeans.")
    return SparkSource(table, options, options.seed), options


@plain_errors()
def score_on_spark(
    model: Model, data: str, out: Path, master: str, options: ReadOptions
) -> list[str]:
    """Write the rows with the columns of `Model.place`. Returns a sample's warnings."""
    check_replaceable(out, data)
    table = open_table(data, master, options)
    if model.recipe and not model.recipe.is_summary(table.names, model.features):
        scores = model.score(log_on_spark(table, options).summarised_by(model.recipe))
        write_collected(scores.frame.reset_index(), out)
        return list(scores.warnings)
    source = SparkSource(table, options, seed=0)
    warnings = model.score(source.sample).warnings
    source.write_scores(model, out)
    return [("In a sample: " if table.sampled_share < 1 else "") + text for text in warnings]
