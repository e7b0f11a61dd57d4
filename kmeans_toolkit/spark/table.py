"""A table in Spark, seen from Python a batch of rows at a time."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.preparation.cleaning import SAMPLE_ROWS
from kmeans_toolkit.reading.frames import text_cells, to_frame, unique_names
from kmeans_toolkit.reading.numerals import NO_TEXT, Cells, Numerals, is_among, keep, matches
from kmeans_toolkit.reading.table import PERCENT_COLUMNS, Table, type_frame
from kmeans_toolkit.spark.session import context_of, without_row_numbers

_BATCH_CELLS = 400_000
_PARTITION_CELLS = 16_000_000
_SAMPLE_CELLS = 5_000_000
_ARROW_TYPES = {
    "int": pa.int32(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "string": pa.string(),
}


class SparkTable:
    def __init__(self, frame: Any, name: str = Table.name, sep: str | None = None) -> None:
        self.context, self.name, self.sep = context_of(frame), name, sep
        self.names = unique_names(frame.columns)
        # Spark reads dots and backticks in a name as syntax.
        self.frame = frame.toDF(*(f"c{at}" for at in range(len(self.names))))

    @cached_property
    def count(self) -> int:
        if not (count := self.frame.count()):
            raise InputError("The table has no rows. Give one with data.")
        return count

    @property
    def sampled_share(self) -> float:
        return min(1.0, np.clip(_SAMPLE_CELLS // len(self.names), 2_000, SAMPLE_ROWS) / self.count)

    def sample(self, seed: int) -> pa.Table:
        """Rows from every partition, each with the same chance."""
        # Under the bare seed, a column made by Spark's rand(seed) would decide who is drawn.
        own_seed = int(np.random.default_rng([seed, 6]).integers(2**62))
        sampled = self.frame.sample(float(self.sampled_share), own_seed)
        return sampled.toArrow().rename_columns(self.names)

    def map(self, task: Callable[[Iterator[pa.Table]], Iterable[Any]]) -> Any:
        """An RDD of what `task` makes of each partition's batches."""
        from pyspark import RDD
        from pyspark.serializers import CPickleSerializer

        names = self.names

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with without_row_numbers():
                for made in task(_gathered(batches, names)):
                    yield pa.record_batch({"made": pa.array([pickle.dumps(made, 5)], pa.binary())})

        # Each task has a fixed cost, so small partitions are joined.
        most = max(self.context.defaultParallelism, self.count * len(names) // _PARTITION_CELLS)
        pickles = _map_in_arrow(self.frame.coalesce(most), run, "made binary")
        # DataFrame.rdd would spell the bytes out as text, which takes most of each pass.
        as_bytes = getattr(pickles._jdf, "as")(
            self.context._jvm.org.apache.spark.sql.Encoders.BINARY()
        )
        return RDD(as_bytes.javaRDD(), self.context, CPickleSerializer())

    def with_columns(
        self, types: Mapping[str, str], compute: Callable[[pa.Table], Mapping[str, Any]]
    ) -> Any:
        """A lazy DataFrame with columns appended. A clashing `x` is kept as `x (input)`."""
        from pyspark.sql.functions import lit

        names, kept = self.names, list(self.names)
        for at, name in enumerate(names):
            while name.lower() in types or (name != names[at] and name in kept):
                name += " (input)"
            kept[at] = name

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in _gathered(batches, names):
                with without_row_numbers():
                    added = compute(batch)
                batch = batch.rename_columns([f"c{at}" for at in range(len(names))])
                for name, kind in types.items():
                    batch = batch.append_column(name, pa.array(added[name], _ARROW_TYPES[kind]))
                yield from batch.to_batches()

        blanks = {name: lit(None).cast(kind) for name, kind in types.items()}
        schema = self.frame.withColumns(blanks).schema
        return _map_in_arrow(self.frame, run, schema).toDF(*kept, *types)


def _map_in_arrow(frame: Any, run: Callable, schema: Any) -> Any:
    # pyspark warns of its support for pandas 3, which plays no part here.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return frame.mapInArrow(run, schema)


def _gathered(batches: Iterable[pa.RecordBatch], names: list[str]) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(map(len, waiting)) * len(names) >= _BATCH_CELLS:
            yield pa.Table.from_batches(waiting).rename_columns(names)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting).rename_columns(names)


@dataclass(frozen=True)
class Typing:
    """How the local reader typed a sample, so that every batch is typed alike."""

    marks: Mapping[str, str]  # the decimal mark of each column of numbers stored as text
    blanks: Mapping[str, frozenset[str]]  # the words that mean "missing" in each text column
    percents: frozenset[str] = frozenset()  # the columns typed as text such as 21%

    @classmethod
    def learn(cls, table: SparkTable, options: ReadOptions, seed: int) -> tuple[Self, Table]:
        """The typing, and the typed sample."""
        sample = table.sample(seed)
        is_guessed = table.sep and not options.encoding
        if is_guessed and any(matches(cells, "\ufffd").any() for cells in sample.columns):
            raise InputError("The file is not UTF-8 text. Set the encoding option.")
        typed, marks, blanks = type_frame(to_frame(sample), options, table.sep), {}, {}
        for name, cells in typed.frame.items():
            stored = sample[name]
            is_written = _is_text(stored) or pa.types.is_decimal(stored.type)
            for mark in ".," if is_written and cells.dtype.kind in "if" else "":
                if np.array_equal(_numbers(stored, mark), cells, equal_nan=True):
                    marks[name] = mark
                    break
            if name not in marks and (is_written or cells.dtype == "str"):
                blanks[name] = frozenset({"", *NO_TEXT} - set(cells.dropna().unique()))
        return cls(marks, blanks, typed.percent_columns), replace(typed, name=table.name)

    def frame(self, batch: pa.Table, names: Sequence[str]) -> pd.DataFrame:
        frame = pd.DataFrame({name: self._column(name, batch[name]) for name in names}, copy=False)
        if self.percents:
            frame.attrs[PERCENT_COLUMNS] = sorted(self.percents)
        return frame

    def _column(self, name: str, cells: Cells) -> Any:
        if name in self.marks:
            return _numbers(cells, self.marks[name])
        if name not in self.blanks:
            return cells.to_pandas()
        if not _is_text(cells):
            cells = text_cells(cells.to_pandas(integer_object_nulls=True))
        cells = pc.utf8_trim_whitespace(cells)
        return pd.array(keep(cells, ~is_among(cells, self.blanks[name])), dtype="str")


def _is_text(cells: Cells) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def _numbers(cells: Cells, mark: str) -> np.ndarray:
    """Text or decimals as numbers, with NaN for a cell that holds no finite one."""
    cells = cells.cast(pa.string())  # Arrow rounds a decimal correctly only by way of its digits
    for kind in (pa.int64(), pa.float64()) if mark == "." else ():
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(kind)  # fails early: Arrow is slow to reject a long column
            values = cells.cast(kind).to_numpy()
            if not np.isinf(values).any():
                return values
    values = Numerals.of(pc.utf8_trim_whitespace(cells)).plain(mark).cast(pa.float64()).to_numpy()
    return np.where(np.isinf(values), np.nan, values)
