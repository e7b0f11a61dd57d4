"""Give each column of text its type: whole numbers, decimals or text."""

import re
from collections.abc import Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.hints import name_words
from kmeans_toolkit.reading.measures import SECONDS, Measure, read_measure
from kmeans_toolkit.reading.numerals import (
    NO_NUMBER,
    NO_TEXT,
    TEXT,
    Cells,
    Numerals,
    is_among,
    keep,
    matches,
)
from kmeans_toolkit.reading.vectors import written_vectors
from kmeans_toolkit.wording import counted

EXACT_IN_FLOAT = 2**53
_SAMPLE = 200
_STRAY_SHARE = 0.1
_GOES_WITH = 0.5  # a correlation; how long a call takes seldom follows the hour so closely
_POINT = r"[-+]?(?:10|\d)"
_LABELLED_POINT = rf"^{_POINT}(?: *[-–=:(.] *\pL| \p{{Lu}})|^\pL.*[ (!]{_POINT}\)?$"
_INFINITY = r"(?i)^[-+]?(?:inf|infinity|∞)$"
_EITHER_MARK = r"^-?[1-9]\d{0,2}[.,]\d{3}$"  # 1.234 and 1,234
_IP_ADDRESS = r"^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)$"


@dataclass(frozen=True)
class TypedColumn:
    """A typed column, and what reading it found."""

    values: np.ndarray | pd.api.extensions.ExtensionArray  # an embedding has two dimensions
    removed: pd.Series | None = None  # words that became missing cells, by row position
    remark: str | None = None  # ends a sentence that starts with the column's name
    mark: str | None = None  # the decimal mark that its cells prove
    doubt: Numerals | None = None  # kept while its numbers could be read with either mark
    shows_fraction: bool = True  # False if `mark` is known only from 1.234.567 or 1,234,567
    is_percent: bool = False  # most of its numbers were typed with a percent sign
    unit: str | None = None  # of a measure that was written as text; may be blank
    measure: Measure | None = None  # kept until its numbers are converted to that unit


def type_columns(
    columns: Mapping[str, Cells],
    decimal: str | None,
    sep: str | None,
    native: Container[str],
    has_measures: bool = True,
) -> tuple[dict[str, TypedColumn], list[str]]:
    """Type columns of text. The `native` ones were stored as numbers, so 1.234 is a decimal."""
    is_long = any(len(cells) > 10_000 for cells in columns.values())
    with ThreadPoolExecutor(min(pa.cpu_count(), 8) if is_long else 1) as pool:
        typed = dict(
            zip(
                columns,
                pool.map(
                    partial(_type_column, has_measures=has_measures), columns, columns.values()
                ),
                strict=True,
            )
        )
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
    typed = {name: _converted(column) for name, column in typed.items()}
    return typed | _other_durations(columns, typed), notes


def _other_durations(
    columns: Mapping[str, Cells], typed: Mapping[str, TypedColumn]
) -> dict[str, TypedColumn]:
    """Columns that could be times of day, but go with a duration as a race's splits do."""
    known = [pd.Series(column.values) for column in typed.values() if column.unit == SECONDS]
    found = {}
    for name, cells in columns.items() if known else ():
        if typed[name].values.dtype.kind == "O" and matches(cells[:_SAMPLE], r"^\d+:\d\d").any():
            column = type_as_number(name, cells, SECONDS, ".")
            with np.errstate(all="ignore"):
                if column and any(
                    other.corr(pd.Series(column.values), min_periods=10) > _GOES_WITH
                    for other in known
                ):
                    found[name] = column
    return found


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


def type_as_number(name: str, cells: Cells, unit: str, mark: str) -> TypedColumn | None:
    """A column that is known to be a measure, in `unit`. None if most of its cells cannot be."""
    column = _measure_column(name, _filled(pc.utf8_trim_whitespace(cells)), unit)
    if column and column.doubt:
        column = replace(column, values=_numbers(column.doubt.plain(mark)), doubt=None)
    return column and _converted(column)


def _filled(cells: Cells) -> Cells:
    return keep(cells, ~is_among(pc.ascii_lower(cells), NO_NUMBER))


def _type_column(name: str, cells: Cells, has_measures: bool) -> TypedColumn:
    if column := _plain_column(cells):
        return column
    cells = pc.utf8_trim_whitespace(cells)
    filled = _filled(cells)
    present = filled.drop_null()[:_SAMPLE]
    if len(present) and matches(present, _IP_ADDRESS).mean() > 1 - _STRAY_SHARE:
        return text_column(cells)
    column = _plain_column(filled) or _plain_comma_column(filled) or _written_column(filled)
    if has_measures and (not column or column.removed is not None):
        if (vectors := written_vectors(filled)) is not None:
            return TypedColumn(vectors)
        measured = _measure_column(name, filled, None)
        if measured and (not column or _count_strays(measured) < _count_strays(column)):
            return measured
    if column:
        return column
    column = text_column(cells)
    if _numeric_share(filled) >= 0.5 and matches(filled, r"[^\d+]").any():
        return replace(column, remark="mixes numbers with other text, and was kept as typed")
    return column


def _count_strays(column: TypedColumn) -> int:
    return 0 if column.removed is None else len(column.removed)


def _numeric_share(cells: Cells) -> float:
    """The share of numbers in a sample of the cells that are not missing."""
    present = cells.drop_null()
    sample = present.take(np.arange(0, len(present), len(present) // _SAMPLE + 1))
    return float(Numerals.of(sample).is_number.mean()) if len(sample) else 1.0


def _measure_column(name: str, cells: Cells, unit: str | None) -> TypedColumn | None:
    """Numbers with words beside them. With a `unit`, the column is known to hold numbers."""
    measure = read_measure(name, cells, unit)
    column = measure and _written_column(measure.numbers, is_known=unit is not None)
    if not measure or not column:
        return None
    remarks = [column.remark] if column.remark else []
    if measure.is_converted and measure.unit:
        remarks.append(f"was read in {measure.unit}")
    if measure.below_limit:
        remarks.append(
            f"has {counted(measure.below_limit, 'cell')} below a limit, read as half of it"
        )
    return replace(
        column, measure=measure, unit=measure.unit, remark=", and ".join(remarks) or None
    )


def _converted(column: TypedColumn) -> TypedColumn:
    """A measure's numbers in its unit, once their decimal mark is settled."""
    measure, values = column.measure, column.values
    if measure and ((measure.factors != 1).any() or measure.rests.any()):
        # Rounding makes 1.1M the same number as 1100000.
        values = np.array([float(f"{x:.14g}") for x in values * measure.factors + measure.rests])
    return replace(column, values=values, measure=None) if measure else column


def _plain_column(cells: Cells) -> TypedColumn | None:
    """The short cut for numbers as programs write them. None leaves it to the full rules."""
    try:
        head = cells[:_SAMPLE]
        head.cast(pa.float64())  # fails early: Arrow is slow to reject a long column
        values = _numbers(cells)
    except pa.ArrowInvalid:
        return None
    if values.dtype.kind == "i":
        return None if has_leading_zeros(cells) else TypedColumn(values)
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


def _written_column(cells: Cells, is_known: bool = False) -> TypedColumn | None:
    """Numbers in any spelling, with a few stray words. None if the column is text."""
    if _numeric_share(cells) < _STRAY_SHARE:
        return None
    numerals = Numerals.of(cells)
    is_stray = np.asarray(cells.is_valid()) & ~numerals.is_number
    words = cells.filter(is_stray)
    if _are_scale_ends(words, cells.filter(numerals.is_number)):
        return None
    is_mostly_numbers = is_known and len(words) < numerals.is_number.sum()
    if not is_mostly_numbers and not _are_strays(
        words.filter(~matches(words, _INFINITY)), cells.filter(numerals.is_number)
    ):
        return None
    plain = numerals.plain(numerals.mark or ".")
    values = _numbers(plain)
    if not (values > np.floor(values)).any() and not matches(plain, "[.eE]").any():
        loses_digits = values.dtype.kind == "f" and (np.abs(values) >= EXACT_IN_FLOAT).any()
        if loses_digits or (has_leading_zeros(plain) and not is_known):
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
        removed=pd.Series(words, index=np.flatnonzero(is_stray), dtype=TEXT),
        remark=f"{remark}, and {column.remark}" if column.remark else remark,
    )


def _are_scale_ends(words: Cells, numbers: Cells) -> bool:
    """Whether words are labelled points of a rating scale, which must not become blanks."""
    return bool(matches(words, _LABELLED_POINT).any() and matches(numbers, f"^{_POINT}$").all())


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


def has_leading_zeros(integers: Cells) -> bool:
    """Whether any is like 007, and so a code."""
    padded = pc.and_(pc.starts_with(integers, "0"), pc.greater(pc.binary_length(integers), 1))
    return bool(pc.any(padded).as_py())


def text_column(cells: Cells) -> TypedColumn:
    """Trimmed cells as text, with the usual words for a blank missing."""
    is_marker = is_among(cells, NO_TEXT)
    if is_marker.any():
        others = cells.filter(~is_marker & matches(cells, "."))
        if matches(others, "^[A-Z]{2}$").any() and matches(others, "^[A-Z]{2,5}$").mean() > 0.9:
            is_marker = is_marker & ~is_among(cells, ("NA",))  # Namibia, or North America
    values = pd.array(keep(cells, ~is_marker & ~is_among(cells, ("",))), dtype=TEXT)
    if not is_marker.any():
        return TypedColumn(values)
    markers = pd.array(cells.filter(is_marker), dtype=TEXT)
    return TypedColumn(values, removed=pd.Series(markers, index=np.flatnonzero(is_marker)))
