"""Open the files that store typed columns: Parquet, NumPy, SPSS, Stata, SAS and ARFF."""

import csv
import io
import json
import math
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset
import pyarrow.parquet

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.files import UNCHECKED_BYTES, Format, opening
from kmeans_toolkit.reading.frames import as_text, from_array, text_cells
from kmeans_toolkit.reading.limits import (
    MAX_BYTES,
    check_bytes,
    check_shape,
)
from kmeans_toolkit.reading.numerals import TEXT

_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(\S)""")
_READERS = {
    Format.SPSS: "read_sav",
    Format.STATA: "read_dta",
    Format.SAS: "read_sas7bdat",
    Format.SAS_TRANSPORT: "read_xport",
}
_TRIAL = (
    "import io, sys, pyreadstat; getattr(pyreadstat, sys.argv[1])"
    "(io.BytesIO(sys.stdin.buffer.read()), metadataonly=True, output_format='dict')"
)


def read_parquet(data: bytes) -> pd.DataFrame:
    """A Parquet file's columns, among them any row index that has a name."""
    with opening("a Parquet file"):
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        check_shape(about.num_rows, about.num_columns)
        check_bytes(_unpacked_bytes(data, file))
        frame = _arrow_frame(file.read())
    pa.default_memory_pool().release_unused()
    return frame


def _parquet_files(folder: Path) -> list[Path]:
    """The parts of a table in a folder, and in its partitions such as `year=2024`."""
    found = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(("_", ".")):
            continue
        if path.is_dir():
            found += _parquet_files(path) if "=" in path.name else []
        elif path.suffix.lower() in (".parquet", ".parq", ".pq"):
            found.append(path)
    return found


def read_parquet_folder(folder: Path) -> pd.DataFrame:
    """The parts as one table, with a column for each key of the partitions."""
    with opening("a folder of Parquet files"):
        if not (parts := _parquet_files(folder)):
            raise InputError(
                f"{str(folder)!r} is a folder with no Parquet files. Give a table's file."
            )
        check_bytes(sum(part.stat().st_size for part in parts))
        schemas, rows, size = [], 0, 0
        for part in parts:
            file = pyarrow.parquet.ParquetFile(pa.BufferReader(data := part.read_bytes()))
            schemas.append(file.schema_arrow)
            check_shape(rows := rows + file.metadata.num_rows, file.metadata.num_columns)
            check_bytes(size := size + _unpacked_bytes(data, file))
            if set(schemas[-1].names) != set(schemas[0].names):
                raise InputError(
                    f"{part.name!r} and {parts[0].name!r} have different columns, so the folder is "
                    "not one table. Give one file, or a folder of parts with the same columns."
                )
        files = partial(
            pyarrow.dataset.dataset,
            list(map(str, parts)),
            partitioning="hive",
            partition_base_dir=str(folder),
        )
        keys = pa.schema(key for key in files().schema if key.name not in schemas[0].names)
        table = files(pa.unify_schemas([*schemas, keys], promote_options="permissive")).to_table()
        return _arrow_frame(table)


def _arrow_frame(table: pa.Table) -> pd.DataFrame:
    table.validate(full=True)  # strings arrive unchecked
    frame = table.to_pandas(integer_object_nulls=True)
    frame.attrs = json.loads((table.schema.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
    named = [level for level, name in enumerate(frame.index.names) if name is not None]
    if named or frame.index.inferred_type == "string":
        frame = frame.reset_index(named or None, allow_duplicates=True)
    return frame.reset_index(drop=True)


def _unpacked_bytes(data: bytes, file: pyarrow.parquet.ParquetFile) -> int:
    """Parquet stores a repeated value once, so its stated sizes can be far below the real ones."""
    about, size = file.metadata, 0
    texts = []
    for group in range(about.num_row_groups):
        for at in range(about.num_columns):
            chunk = about.row_group(group).column(at)
            size += chunk.num_values * max(8, file.schema.column(at).length or 0)
            if chunk.physical_type == "BYTE_ARRAY":
                texts.append((group, at, chunk))
    stated = max(
        size, sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    )
    check_bytes(stated)
    if sum(chunk.num_values * chunk.total_uncompressed_size for *_, chunk in texts) <= MAX_BYTES:
        return stated
    coded = pyarrow.parquet.ParquetFile(
        pa.BufferReader(data), read_dictionary=sorted({at for _, at, _ in texts})
    )
    size = 0
    for group, at, chunk in texts:
        if "DELTA_BYTE_ARRAY" in chunk.encodings:  # each value may repeat most of the last
            rows = max(16, UNCHECKED_BYTES // chunk.total_uncompressed_size)
            for batch in file.reader.iter_batches(rows, [group], [at]):
                check_bytes(size := size + batch.nbytes)
        elif any("DICTIONARY" in encoding for encoding in chunk.encodings):
            for cells in coded.reader.read_row_group(group, [at]).column(0).chunks:
                check_bytes(size := size + _decoded_bytes(cells))
        else:
            check_bytes(size := size + chunk.total_uncompressed_size)
    return max(stated, size)


def _decoded_bytes(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_decoded_bytes, cells.flatten()))
    return _decoded_bytes(cells.values) if pa.types.is_nested(cells.type) else cells.nbytes


def read_npy(data: bytes) -> pd.DataFrame:
    """A saved array. Pickled objects are refused, since loading them runs code."""
    with opening("a NumPy array of numbers or text"):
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
        for _, cells in frame.items():
            if cells.dtype.kind == "O":
                text_cells(cells).validate(full=True)  # strings arrive unchecked
        return frame


def read_arff(text: bytes) -> pd.DataFrame:
    """A Weka file's cells as text. Nominal attributes are categories, even if they are digits.

    SciPy's reader refuses text attributes, letters beyond ASCII and Weka's own quotes.
    """
    with opening("an ARFF file with every cell written"):
        header, rows = re.split(r"(?im)^\s*@data\s*$", text.decode(), maxsplit=1)
        attributes = _ATTRIBUTE.findall(header)
        lines = [line for line in map(str.strip, rows.splitlines()) if line and line[0] != "%"]
        check_shape(len(lines), len(attributes))
        mark = '"' if re.search(r'(?m)(^|,) *"', rows) else "'"
        cells = list(csv.reader(lines, quotechar=mark, escapechar="\\", skipinitialspace=True))
        if any(len(row) != len(attributes) or row[0].startswith("{") for row in cells):
            raise ValueError
    frame = pd.DataFrame(cells, columns=[name.strip("'\"") for name, _ in attributes], dtype=TEXT)
    nominal = frame.columns[[kind == "{" for _, kind in attributes]]
    return frame.mask(frame == "?").astype(dict.fromkeys(nominal, "category"))


@dataclass(frozen=True)
class Labelled:
    """A statistics file's values, with declared missing values blank, and its words for them."""

    frame: pd.DataFrame
    questions: dict[str, str]
    value_labels: dict[str, dict[float, str]]


def read_statistics(data: bytes, kind: Format, encoding: str | None) -> Labelled:
    """An SPSS, Stata or SAS file."""
    with opening(kind.value):
        _try_apart(data, kind)
        _, about = _read_stat(data, kind, encoding=encoding, user_missing=True, metadataonly=True)
        check_shape(about.number_rows or 0, about.number_columns)
        frame, _ = _read_stat(data, kind, encoding=encoding, user_missing=False)
    value_labels = {}
    for name, labels in about.variable_value_labels.items():
        gaps = about.missing_ranges.get(name, ())
        value_labels[name] = {
            float(code): words
            for code, words in labels.items()
            if not isinstance(code, str) and not any(g["lo"] <= code <= g["hi"] for g in gaps)
        }
    questions = {name: text for name, text in about.column_names_to_labels.items() if text}
    return Labelled(frame, questions, {name: of for name, of in value_labels.items() if of})


def _try_apart(data: bytes, kind: Format) -> None:
    """A damaged list of variables can crash ReadStat, so another process reads it first."""
    command = [sys.executable, "-P", "-c", _TRIAL, _READERS[kind]]
    trial = subprocess.run(command, input=data, capture_output=True, check=False)
    if trial.returncode not in (0, 1):  # 1 is an ordinary error, which an encoding may cure
        trial.check_returncode()


def statistics_as_given(data: bytes, kind: Format, encoding: str | None) -> pd.DataFrame:
    """Such a file's cells, with its codes for missing values: 99, or Stata's `.a`."""
    frame, about = _read_stat(data, kind, encoding=encoding, user_missing=True)
    for name in about.missing_user_values:
        frame[name] = frame[name].map(lambda c: f".{c}" if isinstance(c, str) else as_text(c))
    return frame


def _read_stat(data: bytes, kind: Format, *, user_missing: bool, **options: Any) -> Any:
    import pyreadstat

    if kind is not Format.SAS_TRANSPORT:
        options["user_missing"] = user_missing
    return getattr(pyreadstat, _READERS[kind])(io.BytesIO(data), **options)
