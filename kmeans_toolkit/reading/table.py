"""From a file, a bundled name, a frame or an array to a typed table."""

import codecs
import hashlib
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.reading import formats, given
from kmeans_toolkit.reading.bundled import BUNDLED
from kmeans_toolkit.reading.cells import TypedColumn, decimal_mark, type_columns
from kmeans_toolkit.reading.delimited import (
    NO_SEPARATOR,
    SEPARATORS,
    SPACES,
    WIDE_SPACES,
    split_text,
)
from kmeans_toolkit.reading.frames import stored_column, text_cells, to_frame, unique_names
from kmeans_toolkit.reading.grid import Grid
from kmeans_toolkit.reading.lakes import check_local_folder
from kmeans_toolkit.reading.layout import Layout, cut_table
from kmeans_toolkit.reading.limits import check_bytes, check_shape
from kmeans_toolkit.reading.plain import plain_cells, read_plain

_DEFAULTS = ReadOptions.parse({})
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_COLUMN_NOTES = 10
HELD_BYTES = 32_000_000  # a file up to this size is kept, so that it may change once it is read
PERCENT_COLUMNS = "percent_columns"  # the key in a frame's `attrs`
_AS_IN_FRAME = frozenset({""})  # no column has a blank name


@dataclass(frozen=True, eq=False)
class Table:
    """A typed table, and how it was read. The notes quote no cell, so they are safe to share."""

    frame: pd.DataFrame = field(repr=False)
    name: str = "table"
    notes: tuple[str, ...] = ()
    label: str | None = None
    credit: str | None = None
    file_hash: str | None = None
    original: Callable[[], pd.DataFrame] | None = field(default=None, repr=False)
    separator: str = ","  # between the cells of a text file
    decimal: str = "."  # the mark that the file's numbers use
    decimal_given: bool = False  # whether the user set that mark
    percent_columns: frozenset[str] = _AS_IN_FRAME  # typed as text such as 21%, and read as 0.21
    skipped: tuple[str, ...] = ()  # the notes on lines that were not empty, yet were left out
    questions: Mapping[str, str] = field(default_factory=dict)  # a question's text, by column
    # By column, the words for each code. The frame holds the codes.
    value_labels: Mapping[str, Mapping[float, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.percent_columns == _AS_IN_FRAME:
            object.__setattr__(self, "percent_columns", _marked_percents(self.frame))

    @cached_property
    def fingerprint(self) -> str:
        """A short SHA-256 of the file's bytes, or of the frame's content."""
        if self.file_hash:
            return self.file_hash[:12]
        rows = pd.util.hash_pandas_object(self.frame, index=False).to_numpy()
        return hashlib.sha256(repr(list(self.frame)).encode() + rows.tobytes()).hexdigest()[:12]

    def with_own_label(self, options: Options) -> Options:
        """A bundled table brings its label, unless the options give that column another role."""
        claimed = (*(options.features or ()), *options.exclude, options.weight)
        if options.label is None and self.label and self.label not in claimed:
            return options.model_copy(update={"label": self.label})
        return options

    def as_given(self) -> pd.DataFrame:
        """The table's rows and columns with the cells that the source has.

        A text file's cells and names are text, exactly as typed, and its empty cells are missing.
        Other sources keep their values and types. A large file is read again for this, and is
        refused if it has changed.
        """
        return self.original() if self.original else self.frame.copy(deep=False)


def _marked_percents(frame: pd.DataFrame) -> frozenset[str]:
    return frozenset(name for name in frame.attrs.get(PERCENT_COLUMNS, ()) if name in frame)


def read_table(source: Any, **options: Any) -> pd.DataFrame:
    """Read a file, a bundled name, a frame or an array as a typed DataFrame.

    The options `sheet`, `encoding`, `sep`, `decimal` and `header` settle an ambiguous file.
    """
    return load_table(source, ReadOptions.parse(options), hashed=False).frame


def load_table(source: Any, options: ReadOptions = _DEFAULTS, hashed: bool = True) -> Table:
    """Like `read_table`, with the table's name and the notes on how it was read."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return type_frame(to_frame(source), options)
    name = os.fspath(source)
    if name in BUNDLED and not Path(name).is_file():
        bundled = BUNDLED[name]
        table = type_frame(bundled.load(), options)
        return replace(table, name=name, label=bundled.label, credit=bundled.credit)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    check_local_folder(path)
    stamp = given.stamp(path)
    is_default = not any(getattr(options, option) for option in ReadOptions.model_fields)
    if is_default and (plain := read_plain(path)):
        rows = pd.RangeIndex(len(next(iter(plain.columns.values())).values))
        table = _assemble(plain.columns, rows, _separator_notes(plain.sep), options)
        source = given.Source(path.resolve(), stamp, None)
        if path.stat().st_size <= HELD_BYTES:
            source = replace(source, held=path.read_bytes())
        cells = partial(_plain_as_given, source, plain.sep, plain.header, len(rows))
        table = replace(table, separator=plain.sep, original=cells)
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
    grid, sep = split_text(_to_text(_unpacked(source.read()), options.encoding, []), options.sep)
    layout = cut_table(grid, options.header, sep in (SPACES, WIDE_SPACES))
    columns = [layout.body.columns[at] for at in layout.names]
    return given.text_frame(list(layout.names.values()), columns)


def _sheet_as_given(
    data: bytes, sheet: str | None, names: dict[int, str], lines: np.ndarray
) -> pd.DataFrame:
    rows, _ = formats.sheet_rows(data, sheet)
    return given.sheet_frame(names, [rows[line - 1] for line in lines])


def _separator_notes(sep: str) -> list[str]:
    return [f"Cells are separated by {SEPARATORS[sep]}."] if sep in SEPARATORS else []


def _from_file(path: Path, stamp: given.Stamp, options: ReadOptions, digest: Any) -> Table:
    data = _read_bytes(path)
    if digest:
        digest.update(data)
    is_held = len(data) <= HELD_BYTES or not path.is_file()  # a pipe can be read only once
    source = given.Source(path.resolve(), stamp, data if is_held else None)
    data = _unpacked(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        grid, notes = formats.read_workbook(data, options.sheet)
        table, layout = _from_grid(grid, None, options, notes)
        cells = partial(_sheet_as_given, data, options.sheet, layout.names, layout.body.lines)
        return replace(table, original=cells)
    if data.startswith(b"PAR1") and b"\0" in data:
        return type_frame(formats.read_parquet(data), options)
    if data.startswith(b"\x93NUMPY"):
        return type_frame(formats.read_npy(data), options)
    notes = []
    data = _to_text(data, options.encoding, notes)
    if _JSON.match(data) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return type_frame(formats.read_json(data), options)
    grid, sep = split_text(data, options.sep)
    del data  # a large file need not be held while its cells are typed
    table, _ = _from_grid(grid, sep, options, notes + _separator_notes(sep))
    separator = "," if sep in (SPACES, WIDE_SPACES, NO_SEPARATOR) else sep
    return replace(table, separator=separator, original=partial(_text_as_given, source, options))


def _unpacked(data: bytes) -> bytes:
    return formats.unzip(data) if data.startswith(b"\x1f\x8b") else data


def _to_text(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    return _to_utf8(data, encoding, notes).removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")


def _read_bytes(path: Path) -> bytes:
    try:
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(
            f"There is no file {str(path)!r}. Give a table's path, or one of {', '.join(BUNDLED)}."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot read {str(path)!r}: {error.strerror}. Give the path of a readable file."
        ) from None


def _to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is not None:
        try:
            return data.decode(encoding).encode()
        except (LookupError, ValueError):
            raise InputError(
                f"The file cannot be decoded as {encoding!r}. Set another encoding option."
            ) from None
    # Tables are not prose. Judged as such, valid UTF-8 with many − signs loses to Windows-1252.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if match is None:
        raise InputError(
            "The file is not UTF-8, UTF-16 or Windows-1252 text. Set the encoding option."
        )
    if match.encoding == "cp1252":
        notes.append("The text was read as Windows-1252. If letters look wrong, set the encoding.")
    return data if match.encoding == "utf_8" else str(match).encode()


def _from_grid(
    grid: Grid, sep: str | None, options: ReadOptions, notes: list[str]
) -> tuple[Table, Layout]:
    layout = cut_table(grid, options.header, sep in (SPACES, WIDE_SPACES))
    positions = dict(zip(unique_names(layout.names.values()), layout.names, strict=True))
    texts = {name: layout.body.columns[at] for name, at in positions.items()}
    native = {name for name, at in positions.items() if at in grid.native}
    columns, number_notes = type_columns(texts, options.decimal, sep, native)
    rows = pd.RangeIndex(len(layout.body))
    table = _assemble(columns, rows, notes + layout.notes + number_notes, options)
    return replace(table, skipped=tuple(layout.skipped)), layout


def type_frame(frame: pd.DataFrame, options: ReadOptions, sep: str | None = None) -> Table:
    """A frame as a table. `sep` is the separator, if its cells were split from a text file."""
    check_shape(*frame.shape)
    if frame.empty:
        raise InputError(
            f"The table has {len(frame)} rows and {frame.shape[1]} columns. Give one with data."
        )
    cells = dict(zip(unique_names(frame.columns), (s for _, s in frame.items()), strict=True))
    stored = {name: stored_column(series) for name, series in cells.items()}
    texts = {name: text_cells(cells[name]) for name, column in stored.items() if column is None}
    native = {name for name in texts if pd.api.types.infer_dtype(cells[name]) != "string"}
    typed, notes = type_columns(texts, options.decimal, sep, native)
    columns = {name: stored[name] or typed[name] for name in cells}
    for name in _marked_percents(frame).intersection(columns):
        columns[name] = replace(columns[name], is_percent=columns[name].values.dtype.kind in "if")
    table = _assemble(columns, frame.index, notes, options, is_borrowed=True)
    changed = {
        name: series.copy(deep=False)
        for name, series in cells.items()
        if name in texts
        or columns[name].removed is not None
        or series.dtype != table.frame[name].dtype
    }
    return replace(table, original=partial(given.stored_frame, table.frame, changed))


def _assemble(
    columns: Mapping[str, TypedColumn],
    index: pd.Index,
    notes: list[str],
    options: ReadOptions,
    is_borrowed: bool = False,
) -> Table:
    values = {name: column.values for name, column in columns.items()}
    # A copy also gathers the columns in blocks, which pandas needs to be quick on a wide table.
    frame = pd.DataFrame(values, index=index, copy=is_borrowed or len(values) > 50)
    remarks = [f"Column {name!r} {c.remark}." for name, c in columns.items() if c.remark]
    if len(remarks) > _COLUMN_NOTES + 1:
        rest = len(remarks) - _COLUMN_NOTES
        remarks[_COLUMN_NOTES:] = [f"Another {rest:,} columns also mix numbers with other cells."]
    if percents := [name for name, column in columns.items() if column.is_percent]:
        frame.attrs[PERCENT_COLUMNS] = percents
        remarks.append("Percentages were read as fractions, so 21% is 0.21.")
    return Table(
        frame,
        notes=(*notes, *remarks),
        decimal=options.decimal or decimal_mark(columns),
        decimal_given=options.decimal is not None,
    )
