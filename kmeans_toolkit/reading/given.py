"""A table's cells as its source has them, for the files that hand the table back to its owner."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.cells import EXACT_IN_FLOAT
from kmeans_toolkit.reading.frames import text_cells, unique_names, with_stored_types
from kmeans_toolkit.reading.numerals import TEXT, Cells, keep

Stamp: TypeAlias = tuple[int, int, int] | None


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
        try:
            pa.array(cells, from_pandas=True)
            frame[name] = cells.set_axis(frame.index)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            # No file type holds this mixture of objects, except as text.
            frame[name] = _text(text_cells(cells))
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
