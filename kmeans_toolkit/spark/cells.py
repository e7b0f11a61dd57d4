"""Type every batch of a table in Spark as the local reader typed a sample of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.reading.cells import type_as_number
from kmeans_toolkit.reading.frames import text_cells, to_frame
from kmeans_toolkit.reading.lines import decimal_marks, is_text_type, written_numbers
from kmeans_toolkit.reading.numerals import NO_NUMBER, NO_TEXT, TEXT, Cells, is_among, keep
from kmeans_toolkit.reading.table import PERCENT_COLUMNS, Table, load_table, type_frame
from kmeans_toolkit.reading.ticks import TICKS, as_ticks
from kmeans_toolkit.reading.vectors import stored_vectors, written_vectors
from kmeans_toolkit.spark.table import SparkTable


@dataclass(frozen=True)
class Typing:
    """What the reader decided for each column. It holds no row, so it can go to the executors."""

    marks: Mapping[str, str]  # the decimal mark of each column of numbers stored as text
    blanks: Mapping[str, frozenset[str]]  # the words that mean "missing" in each text column
    percents: frozenset[str] = frozenset()  # this and the rest are as in `Table`
    units: Mapping[str, str] = field(default_factory=dict)
    embeddings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    decimal: str = "."

    @classmethod
    def learn(cls, table: SparkTable, options: ReadOptions, seed: int) -> tuple[Self, Table]:
        """The typing, and the typed sample."""
        sample = table.checked_sample(options, seed)
        typed = type_frame(to_frame(sample), options, table.sep, has_measures=True)
        typed = replace(load_table(typed, options), name=table.name)
        special = {*typed.units, *typed.embeddings}
        plain, blanks = typed.frame[[name for name in table.names if name not in special]], {}
        marks = decimal_marks(sample, plain)
        for name, cells in plain.items():
            is_written = is_text_type(sample[name].type) or pa.types.is_decimal(sample[name].type)
            if name not in marks and (is_written or cells.dtype == "str"):
                blanks[name] = frozenset({"", *NO_TEXT} - set(cells.dropna().unique()))
        found = typed.percent_columns, typed.units, typed.embeddings, typed.decimal
        return cls(marks, blanks, *found), typed

    def frame(self, batch: pa.Table, names: Sequence[str]) -> pd.DataFrame:
        """These columns of the typed sample, for a batch's rows."""
        columns: dict[str, Any] = {}
        for name, parts in self.embeddings.items():
            if not set(parts).isdisjoint(names):
                columns.update(zip(parts, _vectors(name, batch[name], len(parts)).T, strict=True))
        columns |= {name: self._column(name, batch[name]) for name in names if name not in columns}
        frame = pd.DataFrame({name: columns[name] for name in names}, copy=False)
        if self.percents:
            frame.attrs[PERCENT_COLUMNS] = sorted(self.percents)
        return frame

    def table(self, batch: pa.Table, names: Sequence[str]) -> Table:
        """Likewise, with the cells as given, which a model reads again if it knows another unit."""
        frame = self.frame(batch, names)
        typed = Table(frame, decimal=self.decimal, units=self.units, embeddings=self.embeddings)
        return replace(typed, original=batch.select(typed.source_columns).to_pandas)

    def _column(self, name: str, cells: Cells) -> Any:
        if name in self.marks:
            return written_numbers(cells, self.marks[name])
        if (unit := self.units.get(name)) == TICKS:
            return as_ticks(_trimmed(cells).fill_null("")).values
        if unit is not None:
            column = type_as_number(name, _trimmed(cells), unit, self.decimal)
            return column.values if column else np.full(len(cells), np.nan)
        if name not in self.blanks:
            return cells.to_pandas()
        cells = _trimmed(cells)
        return pd.array(keep(cells, ~is_among(cells, self.blanks[name])), dtype=TEXT)


def _trimmed(cells: Cells) -> Cells:
    if not is_text_type(cells.type):
        cells = text_cells(cells.to_pandas(integer_object_nulls=True))
    return pc.utf8_trim_whitespace(cells)


def _vectors(name: str, cells: Cells, width: int) -> np.ndarray:
    """A column of lists, stored or written out, as rows by dimensions."""
    if is_text_type(cells.type):
        cells = _trimmed(cells)
        cells = keep(cells, ~is_among(pc.ascii_lower(cells), NO_NUMBER | {"[]"}))
        matrix = written_vectors(cells)
    else:
        matrix = stored_vectors(cells.to_pandas())
    if cells.null_count == len(cells):
        return np.full((len(cells), width), np.nan)
    if matrix is None or matrix.shape[1] != width:
        raise InputError(
            f"Column {name!r} mostly holds lists of {width:,} numbers, but not in every row. "
            "Correct the others, or make them blank."
        )
    return matrix
