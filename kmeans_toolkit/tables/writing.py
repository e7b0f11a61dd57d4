"""Write a table as a CSV file that is safe to open in a spreadsheet."""

import codecs
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kmeans_toolkit.tables.frames import arrow_numbers, text_cells
from kmeans_toolkit.tables.numerals import Cells, keep, matches

_FORMULA = r"^\s*(?:[=@＝＠]|[-+－＋]\s*\S)|^[\t\r]"
_NUMBER = r"^[-+](?:\d[\d.,]*|\.\d+)(?:[eE][-+]?\d+)?%?$"
_BLOCK_CELLS = 1_000_000


def write_csv(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write the columns, without the index. Text that could run as a formula gets a leading `'`."""
    names = _inert(text_cells(pd.Series(list(frame.columns), dtype=object))).fill_null("")
    step = max(1_000, _BLOCK_CELLS // max(1, frame.shape[1]))
    with Path(path).open("wb") as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel assumes a local code page
        for start in range(0, max(1, len(frame)), step):
            columns = [_cells(series) for _, series in frame.iloc[start : start + step].items()]
            block = pa.table(columns, names=names.to_pylist())
            pyarrow.csv.write_csv(block, file, pyarrow.csv.WriteOptions(include_header=start == 0))


def _cells(series: pd.Series) -> Cells:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return arrow_numbers(series)
    return _inert(text_cells(series.astype("str") if series.dtype.kind in "bM" else series))


def _inert(cells: Cells) -> Cells:
    if (is_formula := matches(cells, _FORMULA)).any():
        quoted = pc.replace_substring_regex(cells, r"^((?s).*)$", r"'\1")
        cells = pc.if_else(is_formula & ~matches(cells, _NUMBER), quoted, cells)
    return keep(cells, matches(cells, "(?s)."))


def with_columns(frame: pd.DataFrame, new: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The frame with columns appended, row by row. A clashing `x` is kept as `x (input)`."""
    taken, renamed = {*frame.columns, *new}, {}
    for name in frame.columns.intersection(list(new)):
        other = name
        while other in taken:
            other += " (input)"
        taken.add(other)
        renamed[name] = other
    added = pd.DataFrame({name: pd.Series(values).array for name, values in new.items()})
    kept = frame.rename(columns=renamed).reset_index(drop=True)
    return pd.concat([kept, added.set_axis(kept.index)], axis="columns").set_axis(frame.index)
