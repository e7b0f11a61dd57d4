"""Write the user's table with columns added, in the format that the file's suffix names."""

import codecs
import gzip
import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.frames import arrow_numbers, as_text, is_storable, text_cells
from kmeans_toolkit.reading.given import PlainLines, typed_names
from kmeans_toolkit.reading.numerals import TEXT, Cells, matches
from kmeans_toolkit.reading.table import Table

_DELIMITED, _JSON = (".csv", ".tsv", ".txt"), (".json", ".jsonl", ".ndjson")
_FORMULA = r"^\s*(?:[=@＝＠]|[-+－＋]\s*\S)|^[\t\r]"
_AMOUNT = r"[-+] ?\p{Sc}? ?[.,]?\d[\d.,'’\p{Zs}]*(?:[eE][-+]?\d+)?[%°\p{Sc}\pL]*"
_PHONE = r"\+[\d()/.-]*[\d)] [\d(][\d ()/.-]*"  # with a space between digits, it is no sum
_HARMLESS = rf"^ *(?:{_AMOUNT}|{_PHONE}|[-+]+) *$"
_BLOCK_CELLS = 1_000_000
_MOST_THREADS = 4  # more would only wait for the disk
_LONG_RUN = 50  # columns of one type; so many are quicker to write as one
_IN_FULL = 1e9  # Arrow writes any smaller whole number without an exponent
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_LETTERS, _SHEET_DIGITS = 1_048_575, 16_384, 32_767, 15


def format_of(path: Path) -> str:
    """The suffix that names the file's format, looking inside `.gz`.

    Raises
    ------
    InputError
        If that format cannot be written.
    """
    suffix = path.suffix.lower()
    if suffix == ".gz":
        suffix = Path(path.stem).suffix.lower()
        if suffix not in (".xlsx", ".parquet"):
            return suffix if suffix in _DELIMITED + _JSON else ".csv"
    elif suffix in (*_DELIMITED, *_JSON, ".xlsx", ".parquet"):
        return suffix
    raise InputError(
        f"Cannot write a file named {path.name!r}. End the name in .csv, .tsv, .txt, .json or "
        ".jsonl, with or without .gz, or in .xlsx or .parquet."
    )


def write_table(table: Table, added: Mapping[str, pd.Series], path: Path) -> None:
    """Write the table's cells as they were typed, then the `added` columns, without the index."""
    suffix = format_of(path)
    added = {name: _with_gaps(pd.Series(values), table) for name, values in added.items()}
    if suffix in _DELIMITED:
        separator = "\t" if suffix == ".tsv" else table.separator
        if isinstance(table.original, PlainLines):
            _copy_lines(table.original, added, path, separator, table.decimal)
        else:
            frame = with_columns(table.as_given(totals=True), added)
            write_csv(frame, path, separator, table.decimal)
        return
    frame = with_columns(_with_plain_numbers(table, can_mix=suffix != ".parquet"), added)
    if suffix == ".parquet":
        _write_parquet(frame, path)
    elif suffix == ".xlsx":
        _write_workbook(frame, path)
    else:
        _write_json(frame, path, as_lines=suffix != ".json")


def _with_gaps(values: pd.Series, table: Table) -> pd.Series:
    """A column of the table's rows, with a blank beside each of the source's totals."""
    if not table.totals:
        return values
    places = np.array(table.totals) - np.arange(len(table.totals))
    rows = np.insert(np.arange(len(values)), places, -1)
    return pd.Series(values.convert_dtypes().array.take(rows, allow_fill=True))


def with_columns(frame: pd.DataFrame, new: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The frame with columns appended, row by row. A clashing `x` is kept as `x (input)`."""
    added = pd.DataFrame({name: pd.Series(values).array for name, values in new.items()})
    kept = frame.set_axis(_beside(frame.columns.tolist(), new), axis="columns")
    kept = kept.reset_index(drop=True)
    return pd.concat([kept, added.set_axis(kept.index)], axis="columns").set_axis(frame.index)


def _beside(names: Sequence[str], new: Collection[str]) -> list[str]:
    """The names, changed where they would clash with new ones."""
    taken, renamed = {*names, *new}, {}
    for name in dict.fromkeys(name for name in names if name in new):
        other = name
        while other in taken:
            other += " (input)"
        taken.add(other)
        renamed[name] = other
    return [renamed.get(name, name) for name in names]


def write_csv(frame: pd.DataFrame, path: Path, separator: str = ",", decimal: str = ".") -> None:
    """Write delimited text. A cell that could run as a formula gets a leading `'`."""
    texts = _in_threads(lambda b: _text([*_runs(b, separator, decimal)], separator), _blocks(frame))
    _write_text(frame.columns.tolist(), texts, path, separator)


def _copy_lines(
    source: PlainLines, added: Mapping[str, pd.Series], path: Path, separator: str, decimal: str
) -> None:
    """Write the same text as `write_csv`, without holding the file or splitting its lines."""
    new = pd.DataFrame({name: values.array for name, values in added.items()})

    def blocks() -> Iterator[tuple[list[str], pd.DataFrame]]:
        done = 0
        for lines in filter(None, source.blocks()):
            yield lines, new.iloc[done : (done := done + len(lines))]

    def text(block: tuple[list[str], pd.DataFrame]) -> pa.Buffer:
        lines = _rewritten(pa.chunked_array([block[0]]), source.sep, separator)
        return _text([lines, *_runs(block[1], separator, decimal)], separator)

    names = [*_beside(typed_names(source.header), added), *added]
    _write_text(names, _in_threads(text, blocks()), path, separator)


def _rewritten(lines: Cells, old: str, new: str) -> Cells:
    """Lines with the `new` separator. They are split only if a cell may need a guard or quotes."""
    unlike_a_number = rf"[-+](?:[^\d{old}]|\d[\d.]*[^\d.{old}])"
    spaces = " \t\f".replace(old, "")
    may_run = rf"(?:^|[{old}])(?:[{spaces}=@＝＠－＋]|{unlike_a_number})"
    if old == new and not matches(lines, may_run).any():
        return lines
    rows = pc.split_pattern(lines, old).combine_chunks()
    fields = _quoted(_guarded(pa.chunked_array([rows.values])), new)
    return _joined(rows.offsets, fields, new)


def _in_threads(work: Callable[[Any], Any], blocks: Iterator[Any]) -> Iterator[Any]:
    threads = min(pa.cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        while some := list(islice(blocks, threads)):  # a few at a time, to bound the memory
            yield from pool.map(work, some)


def _joined(starts: Any, fields: Cells, separator: str) -> Cells:
    rows = pa.ListArray.from_arrays(starts, fields.combine_chunks())
    return pa.chunked_array([pc.binary_join(rows, separator)])


def _text(columns: Sequence[Cells], separator: str) -> pa.Buffer:
    last = pc.binary_join_element_wise(columns[-1], "\n", "")
    lines = pc.binary_join_element_wise(*columns[:-1], last, separator).combine_chunks()
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _write_text(
    names: Sequence[str], texts: Iterable[pa.Buffer], path: Path, separator: str
) -> None:
    header = _fields(pd.Series(names, dtype=object), separator, ".")
    with _open(path) as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel assumes a local code page
        file.write((separator.join(header.to_pylist()) + "\n").encode())
        file.writelines(texts)


def _runs(block: pd.DataFrame, separator: str, decimal: str) -> Iterator[Cells]:
    """The fields of each column, but those of a long run of numbers already joined by row."""
    start = 0
    for dtype, run in groupby(block.dtypes, lambda d: d.str if isinstance(d, np.dtype) else ""):
        part = block.iloc[:, start : (start := start + len(list(run)))]
        is_long = part.shape[1] >= _LONG_RUN and dtype[1:2] in ("i", "f")
        if is_long and not (np.abs(numbers := part.to_numpy()) >= _IN_FULL).any():
            yield _number_rows(numbers, separator, decimal)
        else:
            yield from (_fields(series, separator, decimal) for _, series in part.items())


def _number_rows(numbers: np.ndarray, separator: str, decimal: str) -> Cells:
    fields = _fields(pd.Series(numbers.ravel()), separator, decimal)
    return _joined(np.arange(len(numbers) + 1) * numbers.shape[1], fields, separator)


def _open(path: Path) -> Any:
    if path.suffix.lower() == ".gz":
        return gzip.GzipFile(path, "wb", compresslevel=6, mtime=0)
    return path.open("wb")


def _blocks(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    step = max(1_000, _BLOCK_CELLS // max(1, frame.shape[1]))
    return (frame.iloc[start : start + step] for start in range(0, len(frame), step))


def _fields(series: pd.Series, separator: str, decimal: str) -> Cells:
    """A column as it stands between the separators. Arrow's own writer would quote every cell."""
    if series.dtype.kind in "iuf":
        cells = arrow_numbers(series).cast(pa.string()).fill_null("")
        cells = cells if decimal == "." else pc.replace_substring(cells, ".", decimal)
    elif series.dtype.kind == "b":
        cells = pc.if_else(pa.table({"cells": series})["cells"], "True", "False").fill_null("")
    else:
        cells = _guarded(text_cells(series.astype(TEXT) if series.dtype.kind == "M" else series))
    return _quoted(cells, separator)


def _guarded(texts: Cells) -> Cells:
    cells = texts.cast(pa.string()).fill_null("")
    if (is_formula := _are_formulas(cells)).any():
        return pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    return cells


def _quoted(cells: Cells, separator: str) -> Cells:
    special = f'"\r\n{separator}'
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    if any(mark.encode() in text for text in texts for mark in special):  # quicker than a regex
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        pattern = "".join(rf"\x{{{ord(mark):x}}}" for mark in special)
        cells = pc.if_else(matches(cells, f"[{pattern}]"), quoted, cells)
    return cells


def _are_formulas(cells: Cells) -> np.ndarray:
    """Which cells a spreadsheet would run. Patterns are slow, so cheaper tests go first."""
    firsts = pc.binary_slice(cells.cast(pa.binary()), 0, 1)
    is_suspect = ~np.asarray(pc.ascii_is_alnum(firsts.combine_chunks().view(pa.string())))
    suspects = cells.filter(is_suspect)
    with suppress(pa.ArrowInvalid):
        numbers = suspects.filter(pc.not_equal(suspects, ""))
        numbers[:1].cast(pa.float64())  # fails early: Arrow is slow to reject a long column
        if np.isfinite(numbers.cast(pa.float64())).all():
            return np.zeros(len(cells), bool)
    is_suspect[is_suspect] = matches(suspects, _FORMULA) & ~matches(suspects, _HARMLESS)
    return is_suspect


def _with_plain_numbers(table: Table, can_mix: bool) -> pd.DataFrame:
    """The cells as typed, but as numbers in the columns where that loses nothing.

    `007`, `+49`, `€5` and `1.10` beside `1.1` each keep their column as text. With `can_mix`,
    words such as `n/a` stay among the numbers; without it, they keep the column as text too.
    """
    frame = table.as_given(totals=True).copy(deep=False)
    plain = rf"^-?(?:0|[1-9]\d*)(?:{re.escape(table.decimal)}\d+)?$"
    for name, read in zip(list(frame), table.source_columns, strict=True):
        if read in table.embeddings or read in table.units:
            continue
        typed, values = frame[name], table.frame[read]
        if values.dtype.kind not in "iuf" or not isinstance(typed.dtype, pd.StringDtype):
            continue
        if table.totals:  # their numbers are not in the table
            values = pd.to_numeric(typed.str.replace(table.decimal, "."), errors="coerce")
            values = values.convert_dtypes()
        is_number = values.notna().to_numpy()
        numerals = typed[is_number]
        if matches(text_cells(numerals), plain).all() and numerals.nunique() == values.nunique():
            if not matches(text_cells(typed[~is_number]), r"\S").any():
                frame[name] = values
            elif can_mix:
                frame[name] = np.where(is_number, values.astype(object), typed.astype(object))
    return frame


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    for name, cells in frame.items():
        if cells.dtype == "category" or not is_storable(cells):  # categories can be any objects
            frame[name] = cells.astype(TEXT)
    frame.to_parquet(path, index=False)


def _rows(frame: pd.DataFrame) -> Iterator[list[Any]]:
    """Each row as Python values, with None for a blank and text for an infinity."""
    for block in _blocks(frame):
        for row in block.astype(object).mask(block.isna(), None).to_numpy().tolist():
            yield [str(c) if isinstance(c, float) and math.isinf(c) else c for c in row]


def _plain(cell: Any) -> Any:
    """A list from Parquet arrives as an array, whose own text would leave out its middle."""
    return cell.tolist() if isinstance(cell, np.ndarray) else as_text(cell)


def _write_json(frame: pd.DataFrame, path: Path, as_lines: bool) -> None:
    """pandas' own writer rounds numbers to 15 places."""
    names, encode = list(frame), json.JSONEncoder(ensure_ascii=False, default=_plain).encode
    start, between, end = (b"", b"\n", b"\n") if as_lines else (b"[\n", b",\n", b"\n]\n")
    with _open(path) as file:
        for position, row in enumerate(_rows(frame)):
            record = encode(dict(zip(names, row, strict=True))).encode(errors="replace")
            file.write((between if position else start) + record)
        file.write(end)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    fix = "End the name in .csv or .parquet."
    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet cannot hold {len(frame):,} rows by {frame.shape[1]:,} columns. {fix}"
        )
    options = {"tmpdir": path.parent, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(path, options | {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(frame):
            write_cell(sheet, 0, column, name)
        for row, cells in enumerate(_rows(frame), 1):
            for column, cell in enumerate(cells):
                if isinstance(cell, str) and len(cell) > _SHEET_LETTERS:
                    raise InputError(
                        f"Row {row:,} of {frame.columns[column]!r} is too long for a cell. {fix}"
                    )
                write_cell(sheet, row, column, cell)


def write_cell(sheet: Any, row: int, column: int, cell: Any, style: Any = None) -> None:
    """Text is written as a string by name, so that it never becomes a formula or a link."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    elif isinstance(cell, float) or (
        isinstance(cell, int | Decimal) and abs(cell) < 10**_SHEET_DIGITS
    ):
        sheet.write_number(row, column, cell, style)
    elif isinstance(cell, date) and not getattr(cell, "tzinfo", None) and cell.year > 1900:
        sheet.write_datetime(row, column, cell, style)
    elif text := as_text(_plain(cell)):
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes it for its own XML
            sheet.write_rich_string(
                row, column, text[:1], text[1:2], text[2:], *filter(None, [style])
            )
        else:
            sheet.write_string(row, column, text, style)
