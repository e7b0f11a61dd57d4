"""A log's lines, held in Arrow with their cells as given, and typed only where they are used.

Typing whole columns would be slow, and would blank the invoice C536379 among plain numbers.
"""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.reading import files
from kmeans_toolkit.reading.delimited import HEAD_LINES, SIMPLE_SEPARATORS, split_text
from kmeans_toolkit.reading.frames import text_cells, to_frame, unique_names
from kmeans_toolkit.reading.layout import TOTAL, cut_table
from kmeans_toolkit.reading.numerals import Cells, Numerals
from kmeans_toolkit.reading.plain import LEAST_BYTES, SUFFIXES
from kmeans_toolkit.reading.table import Table, load_table

_HEAD_BYTES = 2**18
_LAST_LINES = 3  # where totals can stand


@dataclass(frozen=True, eq=False)
class Lines:
    """A log's cells, and its name and notes in a `Table` whose frame is of no account."""

    cells: pa.Table
    origin: Table
    sep: str | None = None  # if the cells were split from a text file


def load_lines(source: Any, options: ReadOptions) -> Lines:
    """The lines of any source that `load_table` takes."""
    if not isinstance(source, str | os.PathLike | Table):
        return Lines(_in_arrow(to_frame(source)), Table(pd.DataFrame()))
    if not isinstance(source, Table) and (lines := _read_long_text(Path(source), options)):
        return lines
    table = load_table(source, options)
    cells = table.as_given().set_axis(table.source_columns, axis="columns")
    is_text = table.file_hash and all(is_text_type(c.type) for c in _in_arrow(cells[:1]).columns)
    # Its other notes are on the typing, which plays no part.
    origin = replace(table, notes=table.skipped)
    return Lines(_in_arrow(cells), origin, table.separator if is_text else None)


def _in_arrow(frame: pd.DataFrame) -> pa.Table:
    def column(cells: pd.Series) -> Any:
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = pd.Series(np.asarray(cells))
        if cells.dtype.kind in "iufbM":
            return pa.array(cells, from_pandas=True)
        if cells.dtype.kind == "m":
            return pa.array(cells.dt.total_seconds(), from_pandas=True)
        with suppress(pa.ArrowException, OverflowError):
            kind = (stored := pa.array(cells, from_pandas=True)).type
            if not (pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType)):
                return stored
        return text_cells(cells)

    if levels := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(levels)  # a log is often indexed by its time
    return pa.table([column(cells) for _, cells in frame.items()], unique_names(frame.columns))


def _read_long_text(path: Path, options: ReadOptions) -> Lines | None:
    """A long file with its names on the first line. None leaves it to the full rules."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in SUFFIXES or options.header:
        return None
    with suppress(InputError, pa.ArrowInvalid):  # the full rules either cope, or name the cause
        stored = files.read_bytes(path := Path(os.path.expanduser(path)))  # noqa: PTH111
        data, notes = files.unpacked(stored, path.name)[0], list[str]()
        if len(data) < LEAST_BYTES or files.format_in(data) is not files.Format.TEXT:
            return None
        if options.encoding or not data.isascii():
            data = files.to_text(data, options.encoding, notes)
        head = data[:_HEAD_BYTES].splitlines(keepends=True)[:-1][:HEAD_LINES]
        grid, sep = split_text(b"".join(head), options.sep)
        layout = cut_table(grid, None)
        if sep not in SIMPLE_SEPARATORS or layout.body.lines[0] != 2:
            return None
        names = unique_names(layout.names.values())
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, block_size=2**22),
            pyarrow.csv.ParseOptions(delimiter=sep, newlines_in_values=b'"' in data),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        last = cells.slice(max(len(cells) - _LAST_LINES, 0)).to_pylist()
        if not any(TOTAL.fullmatch(cell or "") for line in last for cell in line.values()):
            digest = hashlib.sha256(stored).hexdigest()
            origin = Table(pd.DataFrame(), path.name, tuple(notes), file_hash=digest, separator=sep)
            return Lines(cells, origin, sep)
    return None


def is_text_type(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def distinct_cells(cells: Cells) -> tuple[np.ndarray, Cells]:
    """Each cell's position among the distinct ones, of which a missing cell is one."""
    encoded = pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    return encoded.indices.to_numpy(), pa.chunked_array([encoded.dictionary])


def decimal_marks(stored: pa.Table, typed: pd.DataFrame) -> Mapping[str, str]:
    """For each column of numbers stored as text, the mark under which it gives `typed`."""
    marks = {}
    for name, cells in typed.items():
        kind = stored[name].type
        is_written = is_text_type(kind) or pa.types.is_decimal(kind)
        for mark in ".," if is_written and cells.dtype.kind in "if" else "":
            if np.array_equal(written_numbers(stored[name], mark), cells, equal_nan=True):
                marks[name] = mark
                break
    return marks


def written_numbers(cells: Cells, mark: str) -> np.ndarray:
    """Text or decimals as numbers, with NaN for a cell that holds no finite one."""
    cells = cells.cast(pa.string())  # Arrow rounds a decimal correctly only by way of its digits
    for kind in (pa.int64(), pa.float64()) if mark == "." else ():
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(kind)  # fails early: Arrow is slow to reject a long column
            values = cells.cast(kind).to_numpy()
            if not np.isinf(values).any():
                return values
    codes, distinct = distinct_cells(cells)
    plain = Numerals.of(pc.utf8_trim_whitespace(distinct)).plain(mark)
    values = plain.cast(pa.float64()).to_numpy()
    return np.where(np.isinf(values), np.nan, values)[codes]
