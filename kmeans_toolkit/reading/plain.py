"""A short cut through pandas' parser for a long, plain file that holds mostly decimals.

It gives what the full rules would, or nothing: anything unusual is left to them.
"""

import codecs
import csv
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from kmeans_toolkit.reading.cells import TypedColumn, type_columns
from kmeans_toolkit.reading.delimited import HEAD_LINES, SIMPLE_SEPARATORS, split_text
from kmeans_toolkit.reading.frames import text_cells, unique_names
from kmeans_toolkit.reading.layout import TOTAL, cut_table
from kmeans_toolkit.reading.limits import check_bytes, check_shape
from kmeans_toolkit.reading.numerals import NO_TEXT, TEXT, Cells
from kmeans_toolkit.reading.subtotals import find_subtotals

SUFFIXES = (".csv", ".tsv", ".txt")
LEAST_BYTES = 2_000_000
_ENDS = [0, -3, -2, -1]  # where totals can stand


@dataclass(frozen=True)
class Plain:
    """A plain file's typed columns, its names as typed, and its separator."""

    columns: dict[str, TypedColumn]
    header: list[str]
    sep: str
    notes: Sequence[str] = ()
    has_names: bool = True


def plain_cells(file: pa.NativeFile, sep: str, width: int) -> list[Cells]:
    """The columns of a file that a short cut took, as text. Blank cells are missing."""
    names = [str(position) for position in range(width)]
    blocks = pyarrow.csv.open_csv(  # one at a time, which takes less memory
        file,
        pyarrow.csv.ReadOptions(
            column_names=names, skip_rows=1, block_size=max(2**20, 2**12 * width)
        ),
        pyarrow.csv.ParseOptions(delimiter=sep, invalid_row_handler=lambda _: "skip"),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),  # as pandas holds text
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return blocks.read_all().columns


def read_plain(path: Path) -> Plain | None:
    """The file's columns, or None if it needs the full rules."""
    try:
        if path.suffix.lower() in SUFFIXES and path.stat().st_size >= LEAST_BYTES:
            return _read(path)
    except (OSError, ValueError):  # the full rules either cope, or name the cause
        pass
    return None


def _read(path: Path) -> Plain | None:
    check_bytes(size := path.stat().st_size)
    with path.open("rb") as file:
        lines = list(islice(file, HEAD_LINES))
    if len(lines) < HEAD_LINES or b'"' in b"".join(lines[1:]):
        return None
    grid, sep = split_text(head := b"".join(lines).removeprefix(codecs.BOM_UTF8), None)
    check_shape(size * HEAD_LINES // len(head), len(grid.columns))
    layout = cut_table(grid, None)
    given, body, notes = layout.names, layout.body, layout.notes
    if (
        notes
        or sep not in SIMPLE_SEPARATORS
        or body.lines[0] != 2
        or len(given) != len(grid.columns)
    ):
        return None
    names = unique_names(given.values())
    sample, notes = type_columns(dict(zip(names, body.columns, strict=True)), None, sep, ())
    decimals = [name for name in names if sample[name].mark == "." and sample[name].unit is None]
    if notes or 2 * len(decimals) <= len(names):
        return None

    with path.open("rb") as file:
        file.readline()
        while block := file.read(2**18):
            if b'"' in block or b"\0" in block:  # quotes, or the padding of a fixed-width export
                return None
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            path,
            sep=sep,
            header=0,
            names=names,
            dtype={name: TEXT for name in names if name not in decimals},
            na_values=dict.fromkeys(decimals, ("", *NO_TEXT)),
            keep_default_na=False,
            quoting=csv.QUOTE_NONE,
            compression=None,
        )
    if any(frame[name].dtype != float for name in decimals):
        return None
    check_shape(*frame.shape)
    texts = {name: text_cells(frame[name]) for name in frame.columns.difference(decimals)}
    typed, notes = type_columns(texts, ".", sep, ())
    columns = {name: typed.get(name) or TypedColumn(frame[name].array) for name in names}
    if (
        notes
        or _is_unusual(frame, decimals)
        or _may_hold_totals(columns)
        or len(find_subtotals(columns))
    ):
        return None
    return Plain(columns, list(given.values()), sep)


def _is_unusual(frame: pd.DataFrame, decimals: list[str]) -> bool:
    """Whether there may be infinities, or short or empty rows."""
    last = frame.iloc[:, -1]
    return bool(
        any(np.isinf(frame[name].to_numpy()).any() for name in decimals)
        or (last.isna() if last.name in decimals else last.fillna("").str.strip() == "").any()
    )


def _may_hold_totals(columns: dict[str, TypedColumn]) -> bool:
    peaks_at_an_end = 0
    for column in columns.values():
        if column.values.ndim > 1:
            continue
        values, words = column.values, () if column.removed is None else column.removed.unique()
        if any(TOTAL.fullmatch(str(cell)) for cell in (*values[_ENDS], *words)):
            return True
        if values.dtype.kind in "if":
            numbers = np.asarray(values)
            peaks_at_an_end += np.fmax.reduce(numbers[_ENDS]) > np.fmax.reduce(
                numbers[1:-3][:50_000]
            )
    return peaks_at_an_end > 1
