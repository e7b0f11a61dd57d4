"""Bring frames and arrays to the same column names and types as a file's."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.cells import EXACT_IN_FLOAT, TypedColumn, without
from kmeans_toolkit.reading.limits import check_shape
from kmeans_toolkit.reading.numerals import TEXT, Cells

_SHARED_TYPES = {
    "integer": "Int64",
    "floating": "float64",
    "mixed-integer-float": "float64",
    "boolean": "boolean",
    "string": TEXT,
}


def to_frame(source: Any) -> pd.DataFrame:
    """Any table held in memory, as a pandas frame."""
    if isinstance(source, pd.DataFrame):
        return source
    if isinstance(source, pd.Series):
        return source.to_frame("" if source.name is None else source.name)
    if isinstance(source, np.ndarray):
        return from_array(source)
    if hasattr(source, "sparkSession"):  # it has an Arrow stream too, which collects every row
        raise InputError(
            "Only analyze and KMeans take a Spark DataFrame. To place its rows, save it and use "
            "score --spark; to bring it into memory, call toPandas()."
        )
    if hasattr(source, "__arrow_c_stream__"):  # Polars and Arrow tables
        stream = pa.chunked_array(source)
        if not pa.types.is_struct(stream.type):
            source = {getattr(source, "name", ""): stream}
        return pa.table(source).to_pandas(integer_object_nulls=True)
    raise InputError(
        f"A {type(source).__name__} is not a table. Give a file's path, a data frame or an array."
    )


def from_array(array: np.ndarray) -> pd.DataFrame:
    """An array of rows by columns, or of records, as a frame."""
    if array.ndim not in (1, 2) or (array.dtype.names and array.ndim != 1):
        raise InputError(f"The array has shape {array.shape}. Give one of rows by columns.")
    if array.dtype.names:
        check_shape(len(array), len(array.dtype.names))
        return pd.DataFrame({name: array[name].tolist() for name in array.dtype.names})
    check_shape(len(array), array.shape[1] if array.ndim == 2 else 1)
    frame = pd.DataFrame(array.astype(array.dtype.newbyteorder("="), copy=False), copy=False)
    return frame.set_axis([""] * frame.shape[1], axis="columns")


def unique_names(labels: Iterable[Any]) -> list[str]:
    """Column names that are text, not blank and all different. A unique name is never changed."""
    parts = (label if isinstance(label, tuple) else (label,) for label in labels)
    given = [" ".join(" ".join(map(as_text, part)).split()) for part in parts]
    reserved, copies, names = set(given), dict[str, int](), []
    for position, text in enumerate(given, 1):
        name = stem = text or f"column {position}"
        if stem in copies or (not text and stem in reserved):
            while name in reserved:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem} ({copies[stem]})"
        copies.setdefault(stem, 1)
        reserved.add(name)
        names.append(name)
    return names


def as_text(value: Any) -> str:
    """A value as it would stand in a CSV file; blank if it is missing."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, np.ndarray):  # its own text is rounded, and leaves out its middle
        return str(value.tolist())
    if type(value) is timedelta and value.days > 0:  # as a workbook shows it: 26:03:00
        hours, rest = str(value - timedelta(value.days)).split(":", 1)
        return f"{24 * value.days + int(hours)}:{rest}"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return str(value)


def arrow_numbers(series: pd.Series) -> Cells:
    """A numeric column, as integers where it is whole: Arrow writes a long float as 1.2e+10."""
    numbers = pa.table({"cells": series})["cells"]
    with suppress(pa.ArrowException):
        return numbers.cast(pa.int64())
    return numbers


def text_cells(series: pd.Series) -> Cells:
    """Any column as text."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return arrow_numbers(series).cast(pa.string()).fill_null("")
    if isinstance(series.dtype, pd.StringDtype):
        return pa.table({"cells": series})["cells"].fill_null("")
    return pa.chunked_array([[as_text(value) for value in series.astype(object)]], pa.string())


def is_storable(series: pd.Series) -> bool:
    """False for a mixture of objects, which no type of file holds except as text."""
    try:
        pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return False
    return True


def with_stored_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Columns of Python objects in the type that their cells share, if any. No digit is lost."""
    columns = {}
    for name, cells in frame.items():
        columns[name] = cells
        if cells.dtype == object and (kind := _SHARED_TYPES.get(pd.api.types.infer_dtype(cells))):
            with suppress(OverflowError, TypeError, ValueError):
                columns[name] = cells.astype(kind)
    return pd.DataFrame(columns, index=frame.index)


def stored_column(series: pd.Series) -> TypedColumn | None:
    """A column whose type already says what it holds. None for one to be read as text."""
    dtype = series.dtype
    if dtype == np.float64 and not np.isinf(values := series.values).any():  # most columns
        return TypedColumn(values)
    if isinstance(dtype, pd.CategoricalDtype):
        return TypedColumn(series.array)
    if dtype.kind in "mM":
        is_arrow = isinstance(dtype, pd.ArrowDtype)
        return TypedColumn(
            (pa.array(series).to_pandas(date_as_object=False) if is_arrow else series).array
        )
    if dtype.kind == "b" and not series.hasnans:
        return TypedColumn(series.to_numpy(bool))
    if dtype.kind not in "iuf":
        return None
    if dtype.kind != "f" and not series.hasnans and int(series.max()) < 2**63:
        return TypedColumn(series.to_numpy(np.int64))
    values = series.to_numpy(np.float64, na_value=np.nan)
    if dtype.kind != "f" and (np.abs(values) >= EXACT_IN_FLOAT).any():
        return None
    is_infinite = np.isinf(values)
    return without(TypedColumn(values), is_infinite, [str(value) for value in values[is_infinite]])
