"""A column whose cells are lists of numbers, all of one length: an embedding."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.reading.limits import check_shape
from kmeans_toolkit.reading.numerals import Cells, keep, matches

_LIST = r"^[\[{(]\s*[-+.\d][-+.,\deE\s]*[\]})]$"  # as JSON, NumPy, PostgreSQL or Python write it


def written_vectors(cells: Cells) -> np.ndarray | None:
    """Trimmed text as rows by dimensions, or None if it is not such a column."""
    first = cells.drop_null()[:1].to_pylist()
    if not first or not re.match(_LIST, first[0]):
        return None
    is_list = matches(cells, _LIST)
    if not (is_list | matches(cells, r"^\[\]$") | np.asarray(cells.is_null())).all():
        return None
    spaced = pc.replace_substring(pc.utf8_slice_codeunits(keep(cells, is_list), 1, -1), ",", " ")
    return _as_matrix(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(spaced)))


def stored_vectors(series: pd.Series) -> np.ndarray | None:
    """A frame's lists or arrays as rows by dimensions, or None if it is not such a column."""
    if series.dtype.kind != "O" or isinstance(series.dtype, pd.StringDtype | pd.CategoricalDtype):
        return None
    if not isinstance(next(iter(series.dropna()), None), list | tuple | np.ndarray):
        return None
    try:
        lists = pa.table({"cells": series})["cells"]
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return None
    kind = lists.type.value_type
    return _as_matrix(lists) if pa.types.is_floating(kind) or pa.types.is_integer(kind) else None


def _as_matrix(lists: pa.ChunkedArray) -> np.ndarray | None:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    width = int(lengths.max())
    if width < 2 or not np.isin(lengths, (0, width)).all():
        return None
    check_shape(len(lists), width)
    try:
        values = pc.list_flatten(lists).cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    matrix = np.full((len(lists), width), np.nan)
    matrix[lengths > 0] = np.where(np.isinf(values), np.nan, values).reshape(-1, width)
    return matrix
