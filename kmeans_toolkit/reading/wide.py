"""A short cut for a file of very many columns, which would each cost a step of the full rules.

Those rules read the columns at its two edges, where names and labels stand. The columns between
must be plain numbers, and are read as one block.
"""

import codecs
import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.reading.cells import (
    EXACT_IN_FLOAT,
    TypedColumn,
    has_leading_zeros,
    type_columns,
)
from kmeans_toolkit.reading.delimited import split_text
from kmeans_toolkit.reading.files import read_bytes
from kmeans_toolkit.reading.frames import unique_names
from kmeans_toolkit.reading.given import Source
from kmeans_toolkit.reading.layout import cut_table
from kmeans_toolkit.reading.limits import check_shape
from kmeans_toolkit.reading.numerals import NO_TEXT, Cells, is_among, keep
from kmeans_toolkit.reading.plain import SUFFIXES, Plain
from kmeans_toolkit.reading.subtotals import find_subtotals

LEAST_COLUMNS = 300
_EDGE = 40  # columns on each side
_BLOCK_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class WideCells:
    """The way back to a wide file's cells. Calling it gives them all, as `Table.original` does."""

    frame: Callable[[], pd.DataFrame]
    source: Source
    sep: str
    header: list[str]
    edges: list[Cells]

    def __call__(self) -> pd.DataFrame:
        return self.frame()

    @property
    def sides(self) -> tuple[list[Cells], list[Cells]]:
        """The first columns and the last."""
        return self.edges[:_EDGE], self.edges[_EDGE:]

    def middles(self) -> Iterator[str]:
        """Each row's plain numbers, with the file's separator between them."""
        lines = self.source.read().splitlines()[-len(self.edges[0]) :]
        return (_split(line.decode(), self.sep)[1] for line in lines)


def read_wide(path: Path) -> Plain | None:
    """The file's columns, or None if it is narrow or needs the full rules."""
    try:
        if path.suffix.lower() in SUFFIXES and path.is_file():
            with path.open("rb") as file:
                first = file.readline(2**24).rstrip().partition(b"\r")[0]
            # Between semicolons, 1.234 may be a thousand and more.
            sep = max(",\t", key=lambda sep: first.count(sep.encode()))
            if first.count(sep.encode()) >= LEAST_COLUMNS:
                return _read(_lines(read_bytes(path)), sep)
    except (OSError, ValueError):  # the full rules either cope, or name the cause
        pass
    return None


def _lines(data: bytes) -> list[str]:
    return [line.decode() for line in data.removeprefix(codecs.BOM_UTF8).splitlines()]


def _split(line: str, sep: str) -> tuple[str, str]:
    """A line's two edges, joined, and its middle."""
    *left, rest = line.split(sep, _EDGE)
    middle, *right = rest.rsplit(sep, _EDGE)
    return sep.join(left + right), middle


def _read(lines: list[str], sep: str) -> Plain | None:
    width = lines[0].count(sep) + 1
    check_shape(len(lines), width)
    if any(line.count(sep) != width - 1 or line.count('"') % 2 for line in lines):
        return None
    edges, middles = zip(*(_split(line, sep) for line in lines), strict=True)
    grid, _ = split_text("\n".join(edges).encode(), sep)
    layout = cut_table(grid, None)
    start = len(lines) - len(layout.body)
    if (
        start > 1
        or layout.body.lines[0] != start + 1
        or len(layout.names) != 2 * _EDGE
        or layout.skipped
    ):
        return None
    inner = next(csv.reader(middles[:1], delimiter=sep)) if start else [""] * (width - 2 * _EDGE)
    outer = list(layout.names.values())
    header = [*outer[:_EDGE], *inner, *outer[_EDGE:]]
    if len(header) != width or (start and not all(map(str.strip, inner))):
        return None
    names = unique_names(header)
    texts = dict(zip(names[:_EDGE] + names[-_EDGE:], layout.body.columns, strict=True))
    typed, notes = type_columns(texts, None, sep, ())
    if notes or len(find_subtotals(typed)) or not (numbers := _numbers(middles[start:], sep)):
        return None
    typed.update(zip(names[_EDGE:-_EDGE], map(TypedColumn, numbers), strict=True))
    return Plain(
        {name: typed[name] for name in names}, header, sep, layout.notes, layout.body.columns
    )


def _numbers(lines: Sequence[str], sep: str) -> list[np.ndarray] | None:
    """Each column of the lines. Arrow raises a ValueError for a cell that is no number."""
    blocks, is_whole = [], np.ones(lines[0].count(sep) + 1, bool)
    step = max(1, _BLOCK_CELLS // len(is_whole))
    for start in range(0, len(lines), step):
        cells = pc.list_flatten(
            pc.split_pattern(pa.chunked_array([lines[start : start + step]]), sep)
        )
        cells = keep(cells, ~is_among(cells, ("", *NO_TEXT)))
        values = cells.cast(pa.float64()).to_numpy()
        digits = pc.ascii_ltrim(cells, "-+")
        is_integer = np.asarray(pc.ascii_is_decimal(digits).fill_null(False))
        is_known = np.abs(values) < EXACT_IN_FLOAT
        if is_known.sum() + cells.null_count < len(cells) or has_leading_zeros(
            cells.filter(is_integer)
        ):
            return None
        is_whole &= is_integer.reshape(-1, len(is_whole)).all(axis=0)
        blocks.append(values.reshape(-1, len(is_whole)))
    columns = np.concatenate(blocks).T.copy()
    return [c.astype(np.int64) if whole else c for c, whole in zip(columns, is_whole, strict=True)]
