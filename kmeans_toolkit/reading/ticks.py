"""Tick boxes: columns that hold one mark or nothing, in which a blank means no."""

import re
from collections.abc import Mapping
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from kmeans_toolkit.reading.cells import TypedColumn
from kmeans_toolkit.reading.frames import as_text
from kmeans_toolkit.reading.numerals import NO_NUMBER, Cells, is_among

TICKS = "ticks"  # stands for the unit of such a column
_MARKS = {"x", "✓", "✔", "✔️", "☑", "☒", "✅", "checked", "selected"}
_ANSWERS = {"1", "y", "yes", "true", "on", "ja", "oui", "sí"}
UNTICKED = NO_NUMBER | {"0", "0.0", "n", "no", "false", "unchecked", "not selected"}
_FEWEST_ROWS = 20  # in fewer, an ordinary column may hold only one answer by chance


def find_ticks(columns: Mapping[str, TypedColumn], questions: Mapping[str, str]) -> list[str]:
    """The columns that hold only the option that they are named for, or a run of marked ones."""
    values = {name: _only_value(column) for name, column in columns.items()}
    found = []
    # An option that nobody chose does not end the run.
    filled = (name for name, value in values.items() if value != "")
    for has_one, run in groupby(filled, lambda name: values[name] is not None):
        marked, number = [], 1
        for name in run if has_one else ():
            value = str(values[name])
            is_answer = value in _ANSWERS or (value.isdigit() and 0 <= int(value) - number <= 1)
            if value in _MARKS or (is_answer and len(columns[name].values) >= _FEWEST_ROWS):
                marked.append(name)
                number = (
                    int(value) if value.isdigit() else 1
                )  # some tools write the option's number
            elif not value.isdigit() and any(
                _ends_with(text, value) for text in (name, questions.get(name, ""))
            ):
                found.append(name)
        found += marked * (len(marked) > 1)
    is_partly_blank = any(pd.isna(columns[name].values).any() for name in found)
    return found if is_partly_blank else []


def as_ticks(cells: Cells) -> TypedColumn:
    """Trimmed cells that are known to be a tick box, as 1 and 0."""
    is_ticked = ~is_among(pc.utf8_lower(cells), UNTICKED)
    return TypedColumn(is_ticked.astype(np.int64), unit=TICKS)


def _ends_with(heading: str, option: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(option)}[\])]?$", heading.lower()))


def _starts_apart(numbers: np.ndarray) -> bool:
    """Whether the first two are known and differ: a quick test, for thousands of columns."""
    return len(numbers) > 1 and (numbers[0] < numbers[1] or numbers[0] > numbers[1])


def _only_value(column: TypedColumn) -> str | None:
    """What every filled cell holds, in lower case. None if they differ."""
    values = column.values
    if column.removed is not None or values.dtype.kind not in "fO" or values.ndim > 1:
        return None
    if isinstance(values, np.ndarray) and values.dtype.kind == "f" and _starts_apart(values):
        return None
    for cells in (values[:_FEWEST_ROWS], values):  # the first few settle nearly every column
        distinct = pd.unique(np.asarray(cells))
        if len(distinct := distinct[~pd.isna(distinct)]) > 1:
            return None
    return as_text(distinct[0]).lower() if len(distinct) else ""
