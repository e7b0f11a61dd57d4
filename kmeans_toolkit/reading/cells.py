"""Give each column of text its type: whole numbers, decimals or text."""

import re
from collections.abc import Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.hints import name_words
from kmeans_toolkit.reading.numerals import (
    NO_NUMBER,
    NO_TEXT,
    Cells,
    Numerals,
    is_among,
    keep,
    matches,
)
from kmeans_toolkit.wording import counted

EXACT_IN_FLOAT = 2**53
_SAMPLE = 200
_STRAY_SHARE = 0.1
_WITH_UNIT = re.compile(r"-?[\d.,]*\d(?: |(?=°|[kmcµ]?[gml]$))((?:[^\W\d]|[°/]){1,10})")
_INFINITY = r"(?i)^[-+]?(?:inf|infinity|∞)$"
_EITHER_MARK = r"^-?[1-9]\d{0,2}[.,]\d{3}$"  # 1.234 and 1,234
_IP_ADDRESS = r"^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)$"


@dataclass(frozen=True)
class TypedColumn:
    """A typed column, and what reading it found."""

    values: np.ndarray | pd.api.extensions.ExtensionArray
    removed: pd.Series | None = None  # words that became missing cells, by row position
    remark: str | None = None  # ends a sentence that starts with the column's name
    mark: str | None = None  # the decimal mark that its cells prove
    doubt: Numerals | None = None  # kept while its numbers could be read with either mark
    shows_fraction: bool = True  # False if `mark` is known only from 1.234.567 or 1,234,567
    is_percent: bool = False  # most of its numbers were typed with a percent sign


def type_columns(
    columns: Mapping[str, Cells], decimal: str | None, sep: str | None, native: Container[str]
) -> tuple[dict[str, TypedColumn], list[str]]:
    """Type columns of text. The `native` ones were stored as numbers, so 1.234 is a decimal."""
    is_long = any(len(cells) > 10_000 for cells in columns.values())
    with ThreadPoolExecutor(min(pa.cpu_count(), 8) if is_long else 1) as pool:
        typed = dict(zip(columns, pool.map(_type_column, columns.values()), strict=True))
    written = {name: column for name, column in typed.items() if name not in native}
    has_commas = any(column.mark == "," for column in written.values())
    notes = ["Commas in numbers were read as decimal marks."] if has_commas else []
    amounts = [column for name, column in written.items() if column.mark and not _is_code(name)]
    is_guess = False
    for name, column in typed.items():
        if column.doubt is None:
            continue
        example = column.doubt.bare.filter(matches(column.doubt.bare, _EITHER_MARK))[0].as_py()
        mark = "." if "." in example and name in native else decimal
        if mark is None:
            mark, is_shown = _file_mark(name, column.doubt, example, sep, amounts)
            is_guess = is_guess or (not is_shown and ("," in example or sep == ";"))
        values = column.values if mark == "." else _numbers(column.doubt.plain(mark))
        typed[name] = replace(column, values=values, doubt=None)
    if is_guess:
        notes.append("Nothing in the table shows its decimal mark, so it was taken to be a point.")
    return typed, notes


def decimal_mark(columns: Mapping[str, TypedColumn]) -> str:
    """The mark that most columns of amounts show, or else the point."""
    marks = [c.mark for name, c in columns.items() if c.mark and not _is_code(name)]
    return "," if marks.count(",") > marks.count(".") else "."


def _is_code(name: str) -> bool:
    """Whether the name is that of a version, date or code, whose marks are only punctuation."""
    words = " ".join(name_words(name))
    return any(hint.search(words) for hint in (hints.DOTTED, hints.ID, hints.CODE, hints.CONTACT))


def _file_mark(
    name: str, doubt: Numerals, example: str, sep: str | None, amounts: list[TypedColumn]
) -> tuple[str, bool]:
    """The decimal mark for a column that fits both, and whether the file's amounts show it."""
    has_bare_integers = bool(matches(doubt.bare, r"^-?\d{2,3}$").any())
    # 2.137 is a decimal, unless the column itself or the separator leaves room for thousands.
    may_be_grouped = has_bare_integers or sep == ";"
    marks = {column.mark for column in amounts if column.shows_fraction or may_be_grouped}
    if marks == {"."}:
        return ".", True
    if marks == {","}:
        if "," in example or may_be_grouped or sep != ",":
            return ",", True
        is_point_safe = False
    elif "." in example:
        is_point_safe = sep != ";" or not has_bare_integers
    else:
        is_point_safe = sep in (",", None) or (sep != ";" and has_bare_integers)
    if not is_point_safe:
        raise InputError(
            f"In column {name!r}, {example!r} could hold a decimal mark or a thousands separator. "
            "Set the decimal option to '.' or ','."
        )
    return ".", False


def _type_column(cells: Cells) -> TypedColumn:
    if column := _plain_column(cells):
        return column
    cells = pc.utf8_trim_whitespace(cells)
    filled = keep(cells, ~is_among(pc.ascii_lower(cells), NO_NUMBER))
    present = filled.drop_null()[:_SAMPLE]
    if len(present) and matches(present, _IP_ADDRESS).mean() > 1 - _STRAY_SHARE:
        return _text_column(cells)
    for read in (_plain_column, _plain_comma_column, _written_column, _unit_column):
        if column := read(filled):
            return column
    column = _text_column(cells)
    if _numeric_share(filled) >= 0.5 and matches(filled, r"[^\d+]").any():
        return replace(column, remark="mixes numbers with other text, and was kept as typed")
    return column


def _numeric_share(cells: Cells) -> float:
    """The share of numbers in a sample of the cells that are not missing."""
    present = cells.drop_null()
    sample = present.take(np.arange(0, len(present), len(present) // _SAMPLE + 1))
    return float(Numerals.of(sample).is_number.mean()) if len(sample) else 1.0


def _unit_column(cells: Cells) -> TypedColumn | None:
    """Numbers that all have the same unit typed beside them."""
    first = _WITH_UNIT.fullmatch(cells.drop_null()[0].as_py())
    if not first:
        return None
    has_unit = pc.ends_with(cells, first[1])
    if pc.mean(has_unit).as_py() < 1 - _STRAY_SHARE:
        return None
    bare = pc.utf8_rtrim_whitespace(pc.utf8_slice_codeunits(cells, 0, -len(first[1])))
    return _written_column(pc.if_else(has_unit, bare, cells))


def _plain_column(cells: Cells) -> TypedColumn | None:
    """The short cut for numbers as programs write them. None leaves it to the full rules."""
    try:
        head = cells[:_SAMPLE]
        head.cast(pa.float64())  # fails early: Arrow is slow to reject a long column
        values = _numbers(cells)
    except pa.ArrowInvalid:
        return None
    if values.dtype.kind == "i":
        return None if _has_leading_zeros(cells) else TypedColumn(values)
    is_ordinary = not np.isinf(values).any()
    texts = filter(None, head.to_pylist())
    shows_point = any("." in text and not re.match(_EITHER_MARK, text) for text in texts)
    return TypedColumn(values, mark=".") if is_ordinary and shows_point else None


def _plain_comma_column(cells: Cells) -> TypedColumn | None:
    """The same short cut, for decimal commas."""
    if not matches(cells[:_SAMPLE], r"^-?\d+,\d+$").any() or matches(cells, r"\.").any():
        return None
    column = _plain_column(pc.replace_substring(cells, ",", "."))
    return column and replace(column, mark=",")


def _written_column(cells: Cells) -> TypedColumn | None:
    """Numbers in any spelling, with a few stray words. None if the column is text."""
    if _numeric_share(cells) < _STRAY_SHARE:
        return None
    numerals = Numerals.of(cells)
    is_stray = np.asarray(cells.is_valid()) & ~numerals.is_number
    words = cells.filter(is_stray)
    if not _are_strays(words.filter(~matches(words, _INFINITY)), cells.filter(numerals.is_number)):
        return None
    plain = numerals.plain(numerals.mark or ".")
    values = _numbers(plain)
    if not (values > np.floor(values)).any() and not matches(plain, "[.eE]").any():
        loses_digits = values.dtype.kind == "f" and (np.abs(values) >= EXACT_IN_FLOAT).any()
        if loses_digits or _has_leading_zeros(plain):
            return None
    is_stray |= np.isinf(values)
    in_doubt = numerals.mark is None and matches(numerals.bare, _EITHER_MARK).any()
    # Beside 1,2,3 or 1.2.3, a cell such as 1,2 is a list or a version, and proves no mark.
    mark = None if matches(words, r"^\d+([.,]\d+){2,}$").any() else numerals.mark
    percents = int(numerals.is_percent.sum())
    others = int((numerals.is_number & ~numerals.is_percent & (values != 0)).sum())
    column = TypedColumn(
        values,
        remark="mixes percentages with plain numbers: 5% is 0.05, and 5 is 5"
        if percents and others
        else None,
        mark=mark,
        doubt=numerals if in_doubt else None,
        shows_fraction=bool(mark and matches(numerals.bare, rf"[{mark}]\d+$").any()),
        is_percent=percents > others,
    )
    return without(column, is_stray, cells.filter(is_stray).to_pylist())


def without(column: TypedColumn, is_stray: np.ndarray, words: list[str]) -> TypedColumn:
    """A numeric column in which the stray cells are missing, counted and remembered."""
    if not words:
        return column
    remark = f"has {counted(len(words), 'cell')} with no finite number, read as missing"
    return replace(
        column,
        values=np.where(is_stray, np.nan, column.values),
        removed=pd.Series(words, index=np.flatnonzero(is_stray), dtype="str"),
        remark=f"{remark}, and {column.remark}" if column.remark else remark,
    )


def _are_strays(words: Cells, numbers: Cells) -> bool:
    """Whether words are slips among numbers: rare, or one or two ways to say "unknown"."""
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
            for length in (1, _SAMPLE):  # each cell that fails costs time
                plain[:length].cast(pa.int64())
            return np.require(plain.cast(pa.int64()).to_numpy(), requirements="W")
    return np.require(plain.cast(pa.float64()).to_numpy(), requirements="W")


def _has_leading_zeros(integers: Cells) -> bool:
    padded = pc.and_(pc.starts_with(integers, "0"), pc.greater(pc.binary_length(integers), 1))
    return bool(pc.any(padded).as_py())


def _text_column(cells: Cells) -> TypedColumn:
    is_marker = is_among(cells, NO_TEXT)
    if is_marker.any():
        others = cells.filter(~is_marker & matches(cells, "."))
        if matches(others, "^[A-Z]{2}$").any() and matches(others, "^[A-Z]{2,5}$").mean() > 0.9:
            is_marker = is_marker & ~is_among(cells, ("NA",))  # Namibia, or North America
    values = pd.array(keep(cells, ~is_marker & ~is_among(cells, ("",))), dtype="str")
    if not is_marker.any():
        return TypedColumn(values)
    markers = pd.array(cells.filter(is_marker), dtype="str")
    return TypedColumn(values, removed=pd.Series(markers, index=np.flatnonzero(is_marker)))
