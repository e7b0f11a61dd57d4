"""From a file, a bundled name, a frame or an array to a typed table."""

import codecs
import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options, ReadOptions
from kmeans_toolkit.tables import formats
from kmeans_toolkit.tables.bundled import BUNDLED
from kmeans_toolkit.tables.cells import Column, type_columns
from kmeans_toolkit.tables.delimited import SEPARATORS, SPACES, WIDE_SPACES, split_text
from kmeans_toolkit.tables.frames import stored_column, text_cells, to_frame, unique_names
from kmeans_toolkit.tables.grid import Grid
from kmeans_toolkit.tables.layout import cut_table
from kmeans_toolkit.tables.limits import check_bytes, check_shape
from kmeans_toolkit.tables.plain import read_plain

_DEFAULTS = ReadOptions.parse({})
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_COLUMN_NOTES = 10


@dataclass(frozen=True, eq=False)
class Table:
    """A typed table, and how it was read. The notes quote no cell, so they are safe to share."""

    frame: pd.DataFrame = field(repr=False)
    name: str = "table"
    notes: tuple[str, ...] = ()
    label: str | None = None
    credit: str | None = None
    file_hash: str | None = None
    removed: Mapping[str, pd.Series] = field(default_factory=dict, repr=False)
    separator: str = ","  # between the cells of a text file
    decimal: str = "."  # the mark that the file's numbers use
    decimal_given: bool = False  # whether the user set that mark
    percent_columns: frozenset[str] = frozenset()  # typed as text such as 21%, and read as 0.21
    skipped: tuple[str, ...] = ()  # the notes on lines that were not empty, yet were left out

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
        """The frame with the words that were read as missing back in their cells."""
        frame = self.frame.copy(deep=False)
        for name, words in self.removed.items():
            cells = pd.array(text_cells(frame[name]), dtype="str")
            cells[frame[name].isna().to_numpy()] = None
            cells[words.index.to_numpy()] = words.array
            frame[name] = cells
        return frame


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
        return _from_frame(to_frame(source), options)
    name = os.fspath(source)
    if name in BUNDLED and not Path(name).is_file():
        bundled = BUNDLED[name]
        table = _from_frame(bundled.load(), options)
        return replace(table, name=name, label=bundled.label, credit=bundled.credit)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (never raises)
    is_default = not any(getattr(options, option) for option in ReadOptions.model_fields)
    if is_default and (plain := read_plain(path)):
        columns, sep = plain
        rows = pd.RangeIndex(len(next(iter(columns.values())).values))
        table = _assemble(columns, rows, _separator_notes(sep))
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256") if hashed else None
    else:
        table = _from_file(path, options, digest := hashlib.sha256() if hashed else None)
    return replace(table, name=path.name, file_hash=digest.hexdigest() if digest else None)


def _separator_notes(sep: str) -> list[str]:
    return [f"Cells are separated by {SEPARATORS[sep]}."] if sep in SEPARATORS else []


def _from_file(path: Path, options: ReadOptions, digest: Any) -> Table:
    data = _read_bytes(path)
    if digest:
        digest.update(data)
    if data.startswith(b"\x1f\x8b"):
        data = formats.unzip(data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        grid, notes = formats.read_workbook(data, options.sheet)
        return _from_grid(grid, None, options, notes)
    if data.startswith(b"PAR1") and b"\0" in data:
        return _from_frame(formats.read_parquet(data), options)
    if data.startswith(b"\x93NUMPY"):
        return _from_frame(formats.read_npy(data), options)
    notes = []
    data = _to_utf8(data, options.encoding, notes).removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")
    if _JSON.match(data) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _from_frame(formats.read_json(data), options)
    grid, sep = split_text(data, options.sep)
    del data  # a large file need not be held while its cells are typed
    return _from_grid(grid, sep, options, notes + _separator_notes(sep))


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


def _from_grid(grid: Grid, sep: str | None, options: ReadOptions, notes: list[str]) -> Table:
    given, body, layout_notes = cut_table(grid, options.header, sep in (SPACES, WIDE_SPACES))
    positions = dict(zip(unique_names(given.values()), given, strict=True))
    texts = {name: body.columns[at] for name, at in positions.items()}
    native = {name for name, at in positions.items() if at in grid.native}
    columns, number_notes = type_columns(texts, options.decimal, sep, native)
    return _assemble(columns, pd.RangeIndex(len(body)), notes + layout_notes + number_notes)


def _from_frame(frame: pd.DataFrame, options: ReadOptions) -> Table:
    check_shape(*frame.shape)
    if frame.empty:
        raise InputError(
            f"The table has {len(frame)} rows and {frame.shape[1]} columns. Give one with data."
        )
    given = dict(zip(unique_names(frame.columns), (s for _, s in frame.items()), strict=True))
    stored = {name: stored_column(series) for name, series in given.items()}
    texts = {name: text_cells(given[name]) for name, column in stored.items() if column is None}
    native = {name for name in texts if pd.api.types.infer_dtype(given[name]) != "string"}
    typed, notes = type_columns(texts, options.decimal, None, native)
    columns = {name: stored[name] or typed[name] for name in given}
    return _assemble(columns, frame.index, notes, is_borrowed=True)


def _assemble(
    columns: Mapping[str, Column], index: pd.Index, notes: list[str], is_borrowed: bool = False
) -> Table:
    values = {name: column.values for name, column in columns.items()}
    # A copy also gathers the columns in blocks, which pandas needs to be quick on a wide table.
    frame = pd.DataFrame(values, index=index, copy=is_borrowed or len(values) > 50)
    remarks = [f"Column {name!r} {c.remark}." for name, c in columns.items() if c.remark]
    if len(remarks) > _COLUMN_NOTES + 1:
        rest = len(remarks) - _COLUMN_NOTES
        remarks[_COLUMN_NOTES:] = [f"Another {rest:,} columns also mix numbers with other cells."]
    removed = {name: c.removed for name, c in columns.items() if c.removed is not None}
    return Table(frame, notes=(*notes, *remarks), removed=removed)
