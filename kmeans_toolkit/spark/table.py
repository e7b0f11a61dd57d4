"""A table in Spark, seen from Python a batch of rows at a time."""

import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.preparation.cleaning import SAMPLE_ROWS
from kmeans_toolkit.reading.frames import unique_names
from kmeans_toolkit.reading.numerals import matches
from kmeans_toolkit.reading.table import Table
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

    def checked_sample(self, options: ReadOptions, seed: int) -> pa.Table:
        """The sample, unless it shows that the text was decoded wrongly."""
        sample, is_guessed = self.sample(seed), self.sep and not options.encoding
        if is_guessed and any(matches(cells, "\ufffd").any() for cells in sample.columns):
            raise InputError("The file is not UTF-8 text. Set the encoding option.")
        return sample

    def partitioned_by(self, name: str) -> Self:
        """The same rows, with those that agree in this column in one partition."""
        shuffled = copy(self)
        shuffled.frame = self.frame.repartition(self._partitions, f"c{self.names.index(name)}")
        return shuffled

    @property
    def _partitions(self) -> int:
        """Each task has a fixed cost, so small partitions are joined."""
        cells = self.count * len(self.names)
        return max(self.context.defaultParallelism, cells // _PARTITION_CELLS)

    def map(self, task: Callable[[Iterator[pa.Table]], Iterable[Any]]) -> Any:
        """An RDD of what `task` makes of each partition's batches."""
        from pyspark import RDD
        from pyspark.serializers import CPickleSerializer

        names = self.names

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            with without_row_numbers():
                for made in task(_gathered(batches, names)):
                    yield pa.record_batch({"made": pa.array([pickle.dumps(made, 5)], pa.binary())})

        pickles = _map_in_arrow(self.frame.coalesce(self._partitions), run, "made binary")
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
