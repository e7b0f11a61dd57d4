"""A short cut for a file of very many columns, which would each cost a step of the full rules.

Those rules read the columns at its two edges, where names and labels stand. The columns between
must be plain numbers, and are read as one block.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.reading.cells import (
    EXACT_IN_FLOAT,
    TypedColumn,
    has_leading_zeros,
    type_columns,
)
from kmeans_toolkit.reading.delimited import split_text
from kmeans_toolkit.reading.frames import unique_names
from kmeans_toolkit.reading.given import line_blocks, unquoted
from kmeans_toolkit.reading.layout import cut_table
from kmeans_toolkit.reading.limits import check_bytes, check_shape
from kmeans_toolkit.reading.numerals import NO_TEXT, is_among, keep
from kmeans_toolkit.reading.plain import SUFFIXES, Plain
from kmeans_toolkit.reading.subtotals import find_subtotals

LEAST_COLUMNS = 300
_EDGE = 40  # columns on each side


def read_wide(path: Path) -> Plain | None:
    """The file's columns, or None if it is narrow or needs the full rules."""
    try:
        if path.suffix.lower() in SUFFIXES and path.is_file():
            with path.open("rb") as file:
                first = file.readline(2**24).rstrip().partition(b"\r")[0]
            # Between semicolons, 1.234 may be a thousand and more.
            sep = max(",\t", key=lambda sep: first.count(sep.encode()))
            if first.count(sep.encode()) >= LEAST_COLUMNS:
                return _read(path, sep)
    except (OSError, ValueError):  # the full rules either cope, or name the cause
        pass
    return None


def _split(line: str, sep: str) -> tuple[str, str]:
    """A line's two edges, joined, and its middle."""
    *left, rest = line.split(sep, _EDGE)
    middle, *right = rest.rsplit(sep, _EDGE)
    return sep.join(left + right), middle


def _read(path: Path, sep: str) -> Plain | None:
    """The file is passed over twice, for its edges and for its numbers, and is never held."""
    check_bytes(path.stat().st_size)
    edges, first = list[str](), ""
    for line in chain.from_iterable(line_blocks(path.open("rb"))):
        first = first or line
        check_shape(len(edges) + 1, width := first.count(sep) + 1)
        if line.count(sep) != width - 1 or '"' in unquoted(line, sep) or "\0" in line:
            return None
        edges.append(_split(line, sep)[0])
    grid, _ = split_text("\n".join(edges).encode(), sep)
    layout = cut_table(grid, None)
    start = len(edges) - len(layout.body)
    if (
        start > 1
        or layout.body.lines[0] != start + 1
        or len(layout.names) != 2 * _EDGE
        or layout.skipped
    ):
        return None
    inner = unquoted(_split(first, sep)[1], sep).split(sep) if start else [""] * (width - 2 * _EDGE)
    outer = list(layout.names.values())
    header = [*outer[:_EDGE], *inner, *outer[_EDGE:]]
    if start and not all(map(str.strip, inner)):
        return None
    names = unique_names(header)
    texts = dict(zip(names[:_EDGE] + names[-_EDGE:], layout.body.columns, strict=True))
    typed, notes = type_columns(texts, None, sep, ())
    if notes or len(find_subtotals(typed)):
        return None
    blocks = line_blocks(path.open("rb"), skip=bool(start))
    if not (numbers := _numbers(blocks, sep, len(layout.body), len(inner))):
        return None
    typed.update(zip(names[_EDGE:-_EDGE], map(TypedColumn, numbers), strict=True))
    return Plain({name: typed[name] for name in names}, header, sep, layout.notes, bool(start))


def _numbers(
    blocks: Iterable[Sequence[str]], sep: str, rows: int, width: int
) -> list[np.ndarray] | None:
    """Each column between the edges. Arrow raises a ValueError for a cell that is no number."""
    columns, is_whole, done = np.empty((width, rows)), np.ones(width, bool), 0
    for lines in blocks:
        middles = pa.chunked_array([[_split(line, sep)[1] for line in lines]])
        cells = pc.list_flatten(pc.split_pattern(middles, sep))
        cells = keep(cells, ~is_among(cells, ("", *NO_TEXT)))
        values = cells.cast(pa.float64()).to_numpy()
        digits = pc.ascii_ltrim(cells, "-+")
        is_integer = np.asarray(pc.ascii_is_decimal(digits).fill_null(False))
        is_known = np.abs(values) < EXACT_IN_FLOAT
        if is_known.sum() + cells.null_count < len(cells) or has_leading_zeros(
            cells.filter(is_integer)
        ):
            return None
        is_whole &= is_integer.reshape(-1, width).all(axis=0)
        columns[:, done : done + len(lines)] = values.reshape(-1, width).T
        done += len(lines)
    if done != rows:  # the file has changed meanwhile
        return None
    return [c.astype(np.int64) if whole else c for c, whole in zip(columns, is_whole, strict=True)]
