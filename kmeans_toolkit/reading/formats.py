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
import pyarrow.compute as pc
import pyarrow.parquet
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.reading.frames import as_text, from_array, text_cells, with_stored_types
from kmeans_toolkit.reading.grid import Grid
from kmeans_toolkit.reading.limits import (
    MAX_BYTES,
    MAX_NAME,
    check_bytes,
    check_filled,
    check_shape,
)

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_SHARED_TEXT = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>(\d+)')
_UNCHECKED_BYTES = 2**28  # unpacked at most, before the whole is known to be within the limit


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
    """The content of a gzip file. A large one is measured before it is held."""
    with _opening("a gzip file"), gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        blocks = list(islice(iter(lambda: file.read(2**22), b""), _UNCHECKED_BYTES // 2**22))
        check_bytes(known := file.tell())
        while file.read(2**22):
            check_bytes(file.tell())
        if file.tell() > known:
            file.seek(known)
            blocks.append(file.read())
    return b"".join(blocks)


def read_workbook(data: bytes, sheet: str | None) -> tuple[Grid, list[str]]:
    """A sheet's cells as text, and a note on which sheet it is."""
    rows, notes = sheet_rows(data, sheet)
    grid = Grid.of(enumerate(([as_text(cell) for cell in row] for row in rows), 1))
    fractions = (at for row in rows for at, c in enumerate(row) if type(c) is float and c % 1)
    return replace(grid, native=frozenset(fractions)), notes


def sheet_rows(data: bytes, sheet: str | None) -> tuple[list[list[Any]], list[str]]:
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
    return chosen[1], [f"Read sheet {place} of {count}."] if count > 1 else []


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            with archive.open(member) as file:  # one far cell makes the whole range take memory
                if corner := _LAST_CELL.search(file.read(4096)):
                    letters = enumerate(reversed(corner[1]))
                    check_shape(int(corner[2]), sum((c - 64) * 26**at for at, c in letters))
            if member.filename.lower().endswith("sharedstrings.xml"):
                _check_shared_text(archive, archive.read(member))


def _check_shared_text(archive: zipfile.ZipFile, strings: bytes) -> None:
    """A workbook stores a text once, but each cell that refers to it is read as a copy."""
    lengths = [len(entry) for entry in re.split(rb"<(?:\w+:)?si\b", strings)[1:]]
    for member in archive.infolist():
        most_cells = member.file_size // len('<c t="s"><v>0</v></c>')
        if most_cells * max(lengths, default=0) > MAX_BYTES:
            used = _SHARED_TEXT.finditer(archive.read(member))
            check_bytes(sum(lengths[int(cell[1])] for cell in used))


def read_parquet(data: bytes) -> pd.DataFrame:
    """A Parquet file's columns, among them any row index that has a name."""
    with _opening("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
        _check_values(data, file)
        table = file.read()
        table.validate(full=True)  # strings arrive unchecked
        frame = table.to_pandas(integer_object_nulls=True)
        named = [level for level, name in enumerate(frame.index.names) if name is not None]
        if named or frame.index.inferred_type == "string":
            frame = frame.reset_index(named or None, allow_duplicates=True)
        return frame.reset_index(drop=True)


def _check_values(data: bytes, file: pyarrow.parquet.ParquetFile) -> None:
    """Parquet stores a repeated value once, so its stated sizes can be far below the real ones."""
    about, size = file.metadata, 0
    texts = []
    for group in range(about.num_row_groups):
        for at in range(about.num_columns):
            chunk = about.row_group(group).column(at)
            size += chunk.num_values * max(8, file.schema.column(at).length or 0)
            if chunk.physical_type == "BYTE_ARRAY":
                texts.append((group, at, chunk))
    check_bytes(size)
    if sum(chunk.num_values * chunk.total_uncompressed_size for *_, chunk in texts) <= MAX_BYTES:
        return
    coded = pyarrow.parquet.ParquetFile(
        pa.BufferReader(data), read_dictionary=sorted({at for _, at, _ in texts})
    )
    size = 0
    for group, at, chunk in texts:
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat most of the last
            rows = max(16, _UNCHECKED_BYTES // chunk.total_uncompressed_size)
            for batch in file.reader.iter_batches(rows, [group], [at]):
                check_bytes(size := size + batch.nbytes)
        elif any("DICTIONARY" in encoding for encoding in chunk.encodings):
            for cells in coded.reader.read_row_group(group, [at]).column(0).chunks:
                check_bytes(size := size + _decoded_bytes(cells))
        else:
            check_bytes(size := size + chunk.total_uncompressed_size)


def _decoded_bytes(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_decoded_bytes, cells.flatten()))
    return _decoded_bytes(cells.values) if pa.types.is_nested(cells.type) else cells.nbytes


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
    records, parts, rows, values, names = _json_records(data), [], 0, 0, set[str]()
    with _opening("JSON"):
        while batch := [dict(_fields(record)) for record in islice(records, 10_000)]:
            rows, values = rows + len(batch), values + sum(map(len, batch))
            names.update(*batch)
            check_filled(rows, len(names), values)
            parts.append(with_stored_types(pd.DataFrame(batch, dtype=object)))
    return with_stored_types(pd.concat(parts, ignore_index=True)) if parts else pd.DataFrame()


def _fields(record: dict[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """A record's own fields, and then those nested in it."""
    if len(path) > MAX_NAME:
        raise InputError(
            f"A nested field's name is over the limit of {MAX_NAME:,} characters. "
            "Save the records with shorter names or fewer levels."
        )
    nested = []
    for key, value in record.items():
        if not isinstance(value, dict):
            yield path + key, value
        elif path:
            yield from _fields(value, f"{path}{key}.")
        else:
            nested.append(key)
    for key in nested:
        yield from _fields(record[key], f"{key}.")


def _json_records(data: bytes) -> Iterator[dict[str, Any]]:
    is_array = re.match(rb"\s*\[", data)
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for number, line in enumerate([data] if is_array else io.BytesIO(data), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line.decode().rstrip())
            records = value if is_array else [value]
            if not all(isinstance(record, dict) for record in records):
                raise ValueError
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"Line {number + getattr(error, 'lineno', 1) - 1} is not a JSON record. "
                "Give one object on each line, or one array of objects."
            ) from None
        yield from records
