"""Open the formats other than delimited text: workbooks, Parquet, JSON and NumPy files."""

import gzip
import io
import json
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.tables.frames import as_text, from_array, text_cells
from kmeans_toolkit.tables.grid import Grid
from kmeans_toolkit.tables.limits import check_bytes, check_shape

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


@contextmanager
def _opening(kind: str) -> Iterator[None]:
    """Libraries raise all sorts of errors for a damaged file; users get one."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"The file cannot be read as {kind}. Save it again, or as CSV.") from error


def unzip(data: bytes) -> bytes:
    """The content of a gzip file, which is unpacked no further than the limit."""
    unpacked = io.BytesIO()
    with _opening("a gzip file"), gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while block := file.read(2**22):
            check_bytes(unpacked.tell() + len(block))
            unpacked.write(block)
    return unpacked.getvalue()


def read_workbook(data: bytes, sheet: str | None) -> tuple[Grid, list[str]]:
    """The named sheet, or else the first visible one that holds rows of numbers."""
    with _opening("a workbook"):
        if data.startswith(b"PK"):
            _check_archive(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown("sheet", sheet, book.sheet_names)
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        chosen: tuple[str, list[list[Any]]] = (book.sheet_names[0], [])
        for name in visible if sheet is None else [sheet]:
            cells = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = cells.to_python(skip_empty_area=False)
            with_numbers = (row for row in rows if any(type(cell) in (int, float) for cell in row))
            has_numbers = len(list(islice(with_numbers, 3))) == 3
            if has_numbers or len(rows) > len(chosen[1]):
                chosen = name, rows
            if has_numbers:
                break
    place, count = book.sheet_names.index(chosen[0]) + 1, len(book.sheet_names)
    grid = Grid.of(enumerate(([as_text(cell) for cell in row] for row in chosen[1]), 1))
    fractions = (at for row in chosen[1] for at, c in enumerate(row) if type(c) is float and c % 1)
    grid = replace(grid, native=frozenset(fractions))
    return grid, [f"Read sheet {place} of {count}."] if count > 1 else []


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as file:  # one far cell makes the whole range take memory
                if corner := _LAST_CELL.search(file.read(4096)):
                    letters = enumerate(reversed(corner[1]))
                    check_shape(int(corner[2]), sum((c - 64) * 26**at for at, c in letters))


def read_parquet(data: bytes) -> pd.DataFrame:
    """A Parquet file's columns, among them any row index that has a name."""
    with _opening("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
        table = file.read()
        table.validate(full=True)  # strings arrive unchecked
        frame = table.to_pandas(integer_object_nulls=True)
        named = [level for level, name in enumerate(frame.index.names) if name is not None]
        if named or frame.index.inferred_type == "string":
            frame = frame.reset_index(named or None, allow_duplicates=True)
        return frame.reset_index(drop=True)


def read_npy(data: bytes) -> pd.DataFrame:
    """A saved array. Pickled objects are refused, since loading them runs code."""
    with _opening("a NumPy array of numbers or text"):
        file = io.BytesIO(data)
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        read_header = (
            np.lib.format.read_array_header_1_0
            if is_first_version
            else np.lib.format.read_array_header_2_0
        )
        shape, _, dtype = read_header(file)
        check_bytes(math.prod(shape) * dtype.itemsize)
        frame = from_array(np.load(io.BytesIO(data), allow_pickle=False))
        for _, cells in frame.select_dtypes("str").items():
            text_cells(cells).validate(full=True)  # strings arrive unchecked
        return frame


def read_json(data: bytes) -> pd.DataFrame:
    """JSON Lines, or one array of records. Nested fields become columns such as `address.town`."""
    records, parts, rows, names = _json_records(data), [], 0, set[str]()
    with _opening("JSON"):
        while batch := list(islice(records, 10_000)):
            rows += len(batch)
            names.update(*batch)
            check_shape(rows, len(names))
            parts.append(pd.json_normalize(batch))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _json_records(data: bytes) -> Iterator[dict[str, Any]]:
    # Whole numbers stay text for now, or long ids would lose digits beside a null.
    decode = json.JSONDecoder(parse_int=str).decode
    is_array = re.match(rb"\s*\[", data)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for number, line in enumerate([data] if is_array else io.BytesIO(data), 1):
        if not line.strip():
            continue
        try:
            value = decode(line.decode().rstrip())
            records = value if is_array else [value]
            if not all(isinstance(record, dict) for record in records):
                raise ValueError
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"Line {number + getattr(error, 'lineno', 1) - 1} is not a JSON record. "
                "Give one object on each line, or one array of objects."
            ) from None
        yield from records
