"""A table's cells as its source has them, for the files that hand the table back to its owner."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.cells import EXACT_IN_FLOAT
from kmeans_toolkit.reading.frames import is_storable, text_cells, unique_names, with_stored_types
from kmeans_toolkit.reading.numerals import TEXT, Cells, keep

Stamp: TypeAlias = tuple[int, int, int] | None
_BLOCK_LETTERS = 2**20


def stamp(path: Path) -> Stamp:
    """What changes when a file is edited or replaced. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Source:
    """A file as it was when its table was read: held, or on disk and unchanged."""

    path: Path
    stamp: Stamp
    held: bytes | None

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        if self.held is not None:
            yield pa.BufferReader(self.held)
            return
        self._check_unchanged()
        with pa.OSFile(str(self.path)) as file:
            yield file
        self._check_unchanged()

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def _check_unchanged(self) -> None:
        if stamp(self.path) != self.stamp:
            raise InputError(
                f"{self.path.name!r} was changed or moved after it was read, so its rows may no "
                "longer match their clusters. Run this again on the file as it is now."
            )


@dataclass(frozen=True, eq=False)
class PlainLines:
    """The way back to a file in which each line is a row, and each separator ends a cell.

    Calling it gives all the cells, as `Table.original` does.
    """

    frame: Callable[[], pd.DataFrame]
    source: Source
    sep: str
    header: list[str]
    has_names: bool  # on the first line

    def __call__(self) -> pd.DataFrame:
        return self.frame()

    def blocks(self) -> Iterator[list[str]]:
        """The rows' lines without their quotes, some at a time."""
        sep = self.sep
        with self.source.open() as file:
            for lines in line_blocks(file, skip=self.has_names):
                yield [unquoted(one, sep) if '"' in one else one for one in lines if sep in one]


def is_bare(data: bytes) -> bool:
    """Whether a file has no quotes, and none of the bytes that archives, UTF-16 and DOS add."""
    return (
        b'"' not in data
        and b"\0" not in data
        and not data.endswith(b"\x1a")
        and data[:1] != b"\x1f"
    )


def line_blocks(file: Any, skip: bool = False) -> Iterator[list[str]]:
    """A UTF-8 file's lines without their ends, some at a time. `skip` leaves out the first."""
    with io.TextIOWrapper(file, "utf-8-sig") as text:
        if skip:
            text.readline()
        while block := text.read(_BLOCK_LETTERS) + text.readline():
            yield block.removesuffix("\n").split("\n")


def unquoted(line: str, sep: str) -> str:
    """The line without the quotes around cells that need none."""
    return re.sub(rf'"(?<![^{sep}]")([^"{sep}]*)"(?![^{sep}])', r"\1", line)


def text_frame(header: list[str], columns: list[Cells]) -> pd.DataFrame:
    """A text file's columns, with empty cells missing."""
    return pd.DataFrame(
        dict(zip(typed_names(header), map(_text, columns), strict=True)), copy=False
    )


def sheet_frame(header: Mapping[int, str], rows: list[list[Any]]) -> pd.DataFrame:
    """The columns at these positions of a sheet's rows."""
    cells = [[_sheet_value(row[at]) for at in header] for row in rows]
    names = typed_names(list(header.values()))
    return with_stored_types(pd.DataFrame(cells, columns=names, dtype=object))


def stored_frame(
    typed: pd.DataFrame, names: list[str], changed: Mapping[str, pd.Series]
) -> pd.DataFrame:
    """A typed frame, with the columns that typing changed as they were before."""
    frame = typed.reindex(columns=names)
    for name, cells in changed.items():
        is_kept = is_storable(cells)
        frame[name] = cells.set_axis(frame.index) if is_kept else _text(text_cells(cells))
    return frame


def _text(cells: Cells) -> pd.api.extensions.ExtensionArray:
    is_filled = pc.binary_length(cells).to_numpy() != 0
    return pd.array(keep(cells, is_filled), dtype=TEXT)


def typed_names(header: list[str]) -> list[str]:
    """The names as typed. Blank and repeated ones keep the names that reading gave them."""
    counts, read = Counter(header), unique_names(header)
    return [
        typed if typed and counts[typed] == 1 and (typed == name or typed not in read) else name
        for typed, name in zip(header, read, strict=True)
    ]


def _sheet_value(cell: Any) -> Any:
    if type(cell) is float and cell.is_integer() and abs(cell) < EXACT_IN_FLOAT:
        return int(cell)  # a workbook has no separate type for whole numbers
    return None if cell == "" else cell
