"""From a file, a bundled name, a frame or an array to a typed table."""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.reading import files, formats, given
from kmeans_toolkit.reading.bundled import BUNDLED
from kmeans_toolkit.reading.cells import (
    TypedColumn,
    type_columns,
)
from kmeans_toolkit.reading.delimited import (
    NO_SEPARATOR,
    SEPARATORS,
    SIMPLE_SEPARATORS,
    SPACES,
    WIDE_SPACES,
    split_text,
)
from kmeans_toolkit.reading.files import Format
from kmeans_toolkit.reading.frames import stored_column, text_cells, to_frame, unique_names
from kmeans_toolkit.reading.grid import Grid
from kmeans_toolkit.reading.json_tables import read_json
from kmeans_toolkit.reading.lakes import check_local_folder
from kmeans_toolkit.reading.layout import Layout, cut_table, skipped_note
from kmeans_toolkit.reading.limits import check_shape
from kmeans_toolkit.reading.plain import plain_cells, read_plain
from kmeans_toolkit.reading.subtotals import find_subtotals, with_block_labels
from kmeans_toolkit.reading.ticks import TICKS, find_ticks
from kmeans_toolkit.reading.typed import PERCENT_COLUMNS, Table, assemble, marked_percents
from kmeans_toolkit.reading.vectors import stored_vectors
from kmeans_toolkit.reading.wide import read_wide
from kmeans_toolkit.reading.workbooks import read_sheet

__all__ = ["PERCENT_COLUMNS", "Table", "load_table", "read_table", "type_frame"]

_DEFAULTS = ReadOptions.parse({})
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_ARFF = re.compile(rb"(?i)(?:\s*%[^\r\n]*+)*+\s*@relation\b")
HELD_BYTES = 32_000_000  # a file up to this size is kept, so that it may change once it is read


def read_table(source: Any, **options: Any) -> pd.DataFrame:
    """Read a file, a bundled name, a frame or an array as a typed DataFrame.

    Parameters
    ----------
    source : str, path, DataFrame or array
        A text file, a workbook, Parquet, JSON, an SPSS, Stata, SAS, ARFF or NumPy file, the name
        of a bundled table, or a table in memory.
    **options
        `sheet`, `encoding`, `sep`, `decimal` and `header` settle an ambiguous file.

    Returns
    -------
    pandas.DataFrame
        The rows of data, without titles, totals or footnotes. Numbers are `int64` or `float64`,
        however they were written.

    Raises
    ------
    InputError
        If the source is no table, or could be read in two ways. The message gives the fix.

    Examples
    --------
    >>> read_table("iris").shape
    (150, 5)
    >>> import pandas as pd
    >>> read_table(pd.DataFrame({"price": ["1.234,50 €", "n/a"]}))["price"].tolist()
    [1234.5, nan]
    """
    return load_table(source, ReadOptions.parse(options), hashed=False).frame


def load_table(source: Any, options: ReadOptions = _DEFAULTS, hashed: bool = True) -> Table:
    """Like `read_table`, with the table's name and the notes on how it was read.

    If the options name `features`, each is read as numbers wherever it can be.
    """
    table = _load(source, options, hashed)
    pa.default_memory_pool().release_unused()  # or Arrow keeps the memory that reading took
    if not isinstance(options, Options) or not options.features:
        return table

    def is_named(name: str, patterns: Collection[str]) -> bool:
        parts = {part.strip() for text in patterns for part in (text, *text.split(","))}
        return name in parts or any(p not in table.frame and fnmatchcase(name, p) for p in parts)

    texts = (name for name, kind in table.frame.dtypes.items() if isinstance(kind, pd.StringDtype))
    chosen = (name for name in texts if is_named(name, options.features))
    return table.read_as({name: "" for name in chosen if not is_named(name, options.categories)})


def _load(source: Any, options: ReadOptions, hashed: bool) -> Table:
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_frame(to_frame(source), options)
    name = os.fspath(source)
    if name in BUNDLED and not Path(name).is_file():
        bundled = BUNDLED[name]
        table = _from_frame(bundled.load(), options)
        return replace(table, name=name, label=bundled.label, credit=bundled.credit)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    check_local_folder(path)
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return replace(
            _from_frame(formats.read_parquet_folder(path), options), name=path.resolve().name
        )
    stamp = given.stamp(path)
    is_default = not any(getattr(options, option) for option in ReadOptions.model_fields)
    if is_default and (plain := read_wide(path) or read_plain(path)):
        rows = pd.RangeIndex(len(next(iter(plain.columns.values())).values))
        table = assemble(
            _with_ticks(plain.columns, {}),
            rows,
            [*_separator_notes(plain.sep), *plain.notes],
            options,
        )
        source = given.Source(path.resolve(), stamp, None)
        if path.stat().st_size <= HELD_BYTES:
            source = replace(source, held=path.read_bytes())
        cells = partial(_plain_as_given, source, plain.sep, plain.header, len(rows))
        lines = given.PlainLines(cells, source, plain.sep, plain.header, plain.has_names)
        table = replace(table, separator=plain.sep, original=lines)
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256") if hashed else None
    else:
        table = _from_file(path, stamp, options, digest := hashlib.sha256() if hashed else None)
    return replace(table, name=path.name, file_hash=digest.hexdigest() if digest else None)


def _plain_as_given(source: given.Source, sep: str, header: list[str], rows: int) -> pd.DataFrame:
    with source.open() as file:
        columns = plain_cells(file, sep, len(header))
    if len(columns[0]) != rows:  # a line that only pandas' parser takes
        return _text_as_given(source, _DEFAULTS)
    return given.text_frame(header, columns)


def _text_as_given(source: given.Source, options: ReadOptions) -> pd.DataFrame:
    data, _ = files.unpacked(source.read(), source.path.name)
    grid, sep = split_text(files.to_text(data, options.encoding, []), options.sep)
    layout = cut_table(grid, options.header, sep in (SPACES, WIDE_SPACES))
    columns = [layout.with_totals.columns[at] for at in layout.names]
    return given.text_frame(list(layout.names.values()), columns)


def _sheet_as_given(
    data: bytes, sheet: str | None, names: dict[int, str], lines: np.ndarray
) -> pd.DataFrame:
    rows = read_sheet(data, sheet).rows
    return given.sheet_frame(names, [rows[line - 1] for line in lines])


def _separator_notes(sep: str) -> list[str]:
    return [f"Cells are separated by {SEPARATORS[sep]}."] if sep in SEPARATORS else []


def _from_file(path: Path, stamp: given.Stamp, options: ReadOptions, digest: Any) -> Table:
    data = files.read_bytes(path)
    if digest:
        digest.update(data)
    is_held = len(data) <= HELD_BYTES or not path.is_file()  # a pipe can be read only once
    source = given.Source(path.resolve(), stamp, data if is_held else None)
    is_bare = not options.encoding and given.is_bare(data)
    data, name = files.unpacked(data, path.name)
    match kind := files.format_in(data):
        case Format.WORKBOOK:
            return _from_workbook(data, options)
        case Format.PARQUET:
            frame = formats.read_parquet(data)
            del data  # a large file need not be held while its cells are typed
            return _from_frame(frame, options)
        case Format.NUMPY:
            return _from_frame(formats.read_npy(data), options)
        case Format.SPSS | Format.STATA | Format.SAS | Format.SAS_TRANSPORT:
            return _from_statistics(data, kind, options)
    notes: list[str] = []
    data = files.to_text(data, options.encoding, notes)
    if _JSON.match(data) or name.lower().endswith((".json", ".jsonl", ".ndjson")):
        return _from_frame(read_json(data), options)
    if _ARFF.match(data):
        return _from_frame(formats.read_arff(data), options)
    grid, sep = split_text(data, options.sep)
    del data
    is_bare &= not notes  # on another encoding
    table, layout = _from_grid(grid, sep, options, notes + _separator_notes(sep))
    cells: Callable[[], pd.DataFrame] = partial(_text_as_given, source, options)
    if is_bare and sep in SIMPLE_SEPARATORS and layout.fills(grid):
        has_names = len(layout.with_totals) < len(grid)
        cells = given.PlainLines(cells, source, sep, list(layout.names.values()), has_names)
    separator = "," if sep in (SPACES, WIDE_SPACES, NO_SEPARATOR) else sep
    return replace(table, separator=separator, original=cells)


def _from_workbook(data: bytes, options: ReadOptions) -> Table:
    sheet = read_sheet(data, options.sheet)
    table, layout = _from_grid(sheet.grid(), None, options, sheet.notes)
    warnings = sheet.warnings(set(layout.body.lines.tolist()))
    return replace(
        table,
        notes=(*warnings, *table.notes),
        skipped=(*table.skipped, *warnings),
        original=partial(
            _sheet_as_given, data, options.sheet, layout.names, layout.with_totals.lines
        ),
    )


def _from_statistics(data: bytes, kind: Format, options: ReadOptions) -> Table:
    read = formats.read_statistics(data, kind, options.encoding)
    return replace(
        _from_frame(read.frame, options),
        questions=read.questions,
        value_labels=read.value_labels,
        original=partial(formats.statistics_as_given, data, kind, options.encoding),
    )


def _from_grid(
    grid: Grid, sep: str | None, options: ReadOptions, notes: list[str]
) -> tuple[Table, Layout]:
    layout = cut_table(grid, options.header, sep in (SPACES, WIDE_SPACES))
    positions = dict(zip(unique_names(layout.names.values()), layout.names, strict=True))
    native = {name for name, at in positions.items() if at in grid.native}
    questions = {name: text for name, at in positions.items() if (text := layout.questions.get(at))}

    def typed(body: Grid) -> tuple[dict[str, TypedColumn], list[str]]:
        texts = {name: body.columns[at] for name, at in positions.items()}
        return type_columns(texts, options.decimal, sep, native)

    columns, number_notes = typed(layout.body)
    subtotals = find_subtotals(columns)
    left_out = skipped_note(layout.body.lines[subtotals], "row", "of subtotals")
    if left_out:
        columns, number_notes = typed(layout.body.drop(subtotals))
        columns = with_block_labels(columns, subtotals)
    rows = pd.RangeIndex(len(layout.body) - len(subtotals))
    notes = notes + left_out + layout.notes + number_notes
    table = assemble(_with_ticks(columns, questions), rows, notes, options)
    skipped = (*layout.skipped, *left_out)
    is_total = ~np.isin(layout.with_totals.lines, np.delete(layout.body.lines, subtotals))
    totals = tuple(np.flatnonzero(is_total).tolist())
    return replace(table, skipped=skipped, questions=questions, totals=totals), layout


def _with_ticks(
    columns: dict[str, TypedColumn], questions: Mapping[str, str]
) -> dict[str, TypedColumn]:
    ticked = {name: pd.notna(columns[name].values) for name in find_ticks(columns, questions)}
    return columns | {
        name: TypedColumn(np.asarray(found, np.int64), unit=TICKS) for name, found in ticked.items()
    }


def type_frame(
    frame: pd.DataFrame, options: ReadOptions, sep: str | None = None, has_measures: bool = False
) -> Table:
    """A sample of a larger table, typed.

    `sep` is the separator, if the cells were split from a text file. Without `has_measures`,
    measures written as text, lists and tick boxes stay text.
    """
    return _from_frame(frame, options, sep, has_measures)


def _from_frame(
    frame: pd.DataFrame, options: ReadOptions, sep: str | None = None, has_measures: bool = True
) -> Table:
    check_shape(*frame.shape)
    if frame.empty:
        raise InputError(
            f"The table has {len(frame)} rows and {frame.shape[1]} columns. Give one with data."
        )
    cells = dict(zip(unique_names(frame.columns), (s for _, s in frame.items()), strict=True))
    stored = {name: stored_column(series) for name, series in cells.items()}
    for name in (name for name in cells if has_measures and stored[name] is None):
        if (vectors := stored_vectors(cells[name])) is not None:
            stored[name] = TypedColumn(vectors)
    texts = {name: text_cells(cells[name]) for name, column in stored.items() if column is None}
    native = {name for name in texts if pd.api.types.infer_dtype(cells[name]) != "string"}
    typed, notes = type_columns(texts, options.decimal, sep, native, has_measures)
    columns = {name: stored[name] or typed[name] for name in cells}
    for name in marked_percents(frame).intersection(columns):
        columns[name] = replace(columns[name], is_percent=columns[name].values.dtype.kind in "if")
    columns = _with_ticks(columns, {}) if has_measures else columns
    table = assemble(columns, frame.index, notes, options, is_borrowed=True)
    dtypes = dict(zip(table.frame, table.frame.dtypes, strict=True))
    changed = {
        name: series.copy(deep=False)
        for name, series in cells.items()
        if name in texts
        or name in table.embeddings
        or columns[name].removed is not None
        or series.dtype != dtypes[name]
    }
    return replace(table, original=partial(given.stored_frame, table.frame, list(cells), changed))
