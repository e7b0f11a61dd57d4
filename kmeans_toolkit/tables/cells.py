"""Give each column of text its type: whole numbers, decimals or text."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.tables.numerals import (
    NO_NUMBER,
    NO_TEXT,
    Cells,
    Numerals,
    counted,
    is_among,
    keep,
    matches,
)

EXACT_IN_FLOAT = 2**53
_SAMPLE = 200
_STRAY_SHARE = 0.1
_EITHER_MARK = r"^-?[1-9]\d{0,2}[.,]\d{3}$"  # 1.234 and 1,234


@dataclass(frozen=True)
class Column:
    """A typed column, and what reading it found."""

    values: np.ndarray | pd.api.extensions.ExtensionArray
    removed: pd.Series | None = None  # words that became missing cells, by row position
    remark: str | None = None  # ends a sentence that starts with the column's name
    mark: str | None = None  # the decimal mark that its cells prove
    doubt: Numerals | None = None  # kept while its numbers could be read with either mark


def type_columns(
    columns: Mapping[str, Cells], decimal: str | None, sep: str | None
) -> tuple[dict[str, Column], list[str]]:
    """Type columns of text. `sep` is None where the source stores numbers as numbers."""
    is_long = any(len(cells) > 10_000 for cells in columns.values())
    with ThreadPoolExecutor(min(pa.cpu_count(), 8) if is_long else 1) as pool:
        typed = dict(zip(columns, pool.map(_type_column, columns.values()), strict=True))
    marks = {column.mark for column in typed.values() if column.mark}
    notes = ["Commas in numbers were read as decimal marks."] if "," in marks else []
    for name, column in typed.items():
        if column.doubt is None:
            continue
        example = column.doubt.bare.filter(matches(column.doubt.bare, _EITHER_MARK))[0].as_py()
        if "." in example and sep is None:
            mark = "."
        elif decimal or len(marks) == 1:
            mark = decimal or min(marks)
        else:
            mark = _usual_mark(name, column.doubt, example, sep)
            if "," in example:
                notes.append(f"Commas in column {name!r} were read as thousands separators.")
        values = column.values if mark == "." else _numbers(column.doubt.plain(mark))
        typed[name] = replace(column, values=values, doubt=None)
    return typed, notes


def _usual_mark(name: str, doubt: Numerals, example: str, sep: str | None) -> str:
    """The point, where custom makes it safe although nothing in the table proves it."""
    has_bare_integers = matches(doubt.bare, r"^-?\d{2,3}$").any()
    if "." in example:
        is_safe = sep != ";" or not has_bare_integers
    else:
        is_safe = sep in (",", None) or (sep != ";" and has_bare_integers)
    if not is_safe:
        raise InputError(
            f"In column {name!r}, {example!r} could hold a decimal mark or a thousands separator. "
            "Set the decimal option to '.' or ','."
        )
    return "."


def _type_column(cells: Cells) -> Column:
    if column := _plain_column(cells):
        return column
    cells = pc.utf8_trim_whitespace(cells)
    filled = keep(cells, ~is_among(pc.ascii_lower(cells), NO_NUMBER))
    return _plain_column(filled) or _written_column(filled) or _text_column(cells)


def _plain_column(cells: Cells) -> Column | None:
    """The short cut for numbers as programs write them. None leaves it to the full rules."""
    try:
        head = cells[:_SAMPLE]
        head.cast(pa.float64())  # fails early: Arrow is slow to reject a long column
        values = _numbers(cells)
    except pa.ArrowInvalid:
        return None
    if values.dtype.kind == "i":
        return None if _has_leading_zeros(cells) else Column(values)
    is_exact = np.count_nonzero(np.abs(values) < EXACT_IN_FLOAT) == len(cells) - cells.null_count
    shows_point = (matches(head, r"\.") & ~matches(head, _EITHER_MARK)).any()
    return Column(values, mark=".") if is_exact and shows_point else None


def _written_column(cells: Cells) -> Column | None:
    """Numbers in any spelling, with a few stray words. None if the column is text."""
    present = cells.drop_null()
    sample = present.take(np.arange(0, len(present), len(present) // _SAMPLE + 1))
    if len(sample) and Numerals.of(sample).is_number.mean() < _STRAY_SHARE:
        return None
    numerals = Numerals.of(cells)
    is_stray = np.asarray(cells.is_valid()) & ~numerals.is_number
    if not _are_strays(cells.filter(is_stray), cells.filter(numerals.is_number)):
        if 2 * is_stray.sum() > len(present):
            return None
        remark = "mixes numbers with many words, and was read as text"
        return replace(_text_column(cells), remark=remark)
    plain = numerals.plain(numerals.mark or ".")
    values = _numbers(plain)
    if not matches(plain, "[.eE]").any():
        loses_digits = values.dtype.kind == "f" and (np.abs(values) >= EXACT_IN_FLOAT).any()
        if loses_digits or _has_leading_zeros(plain):
            return None
    is_stray |= np.isinf(values)
    in_doubt = numerals.mark is None and matches(numerals.bare, _EITHER_MARK).any()
    column = Column(values, mark=numerals.mark, doubt=numerals if in_doubt else None)
    return without(column, is_stray, cells.filter(is_stray).to_pylist())


def without(column: Column, is_stray: np.ndarray, words: list[str]) -> Column:
    """A numeric column in which the stray cells are missing, counted and remembered."""
    if not words:
        return column
    return replace(
        column,
        values=np.where(is_stray, np.nan, column.values),
        removed=pd.Series(words, index=np.flatnonzero(is_stray), dtype="str"),
        remark=f"has {counted(len(words), 'cell')} with no finite number, read as missing",
    )


def _are_strays(words: Cells, numbers: Cells) -> bool:
    """Whether the words are slips in a numeric column: rare, or one or two ways to say "unknown"."""
    if len(words) <= max(_STRAY_SHARE * len(numbers), len(numbers) > 1):
        return True
    spellings = len(words.unique())
    return (
        spellings <= 2
        and len(numbers.unique()) > 2 * spellings
        and (len(numbers.unique()) > 10 or not matches(words, r"\d").any())
    )


def _numbers(plain: Cells) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        if plain.null_count == 0:
            plain[:_SAMPLE].cast(pa.int64())
            return plain.cast(pa.int64()).to_numpy()
    return plain.cast(pa.float64()).to_numpy()


def _has_leading_zeros(integers: Cells) -> bool:
    padded = pc.and_(pc.starts_with(integers, "0"), pc.greater(pc.binary_length(integers), 1))
    return bool(pc.any(padded).as_py())


def _text_column(cells: Cells) -> Column:
    is_marker = is_among(cells, NO_TEXT)
    if is_marker.any():
        others = cells.filter(~is_marker & matches(cells, "."))
        if matches(others, "^[A-Z]{2}$").any() and matches(others, "^[A-Z]{2,5}$").mean() > 0.9:
            is_marker = is_marker & ~is_among(cells, ("NA",))  # Namibia, or North America
    values = pd.array(keep(cells, ~is_marker & ~is_among(cells, ("",))), dtype="str")
    if not is_marker.any():
        return Column(values)
    markers = pd.array(cells.filter(is_marker), dtype="str")
    return Column(values, removed=pd.Series(markers, index=np.flatnonzero(is_marker)))
