"""The calendar day in each cell, as days since 1970. Times and zones are left as written."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.reading.lines import distinct_cells, is_text_type, written_numbers
from kmeans_toolkit.reading.numerals import Cells, matches

_ISO = r"^\d{4}-\d\d-\d\d"
_DIGITS = r"^\d{5,}(?:\.\d+)?$"
_TIME = r"[T ,]+\d\d?:\d\d.*"
_YEAR_FIRST = r"^(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?$"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)$"
_WORDED = r"(?i)^(?:\w+,? )?(?:\d\d?[- ]?[a-z]{3,9}\.?[- ]?|[a-z]{3,9}\.? \d\d?,? )(?:\d\d){1,2}$"
_YEARS = (1901, 2100)  # 1900-01-01 and 9999-12-31 stand for "unknown"
_SHEET_DAYS, _SHEET_EPOCH = (30_000, 60_000), 25_569  # a spreadsheet's serial dates
_UNIX_SECONDS = (6e8, 4e9)


@dataclass(frozen=True)
class DayOrder:
    """Which comes first in dates such as 03/04/2024, and whether any of them shows it."""

    day_first: bool
    is_shown: bool


def read_days(cells: Cells, day_first: bool | None) -> np.ndarray:
    """NaN for a cell that holds no date."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        local = pc.local_timestamp(cells) if getattr(cells.type, "tz", None) else cells
        days = local.cast(pa.date32()).cast(pa.int32()).to_numpy().astype(float)
        first, last = (np.datetime64(str(year), "D").astype(float) for year in _YEARS)
        return np.where((days >= first) & (days < last), days, np.nan)
    if not is_text_type(cells.type):
        return _from_numbers(cells.cast(pa.float64(), safe=False).to_numpy())
    if _start_with(cells, _DIGITS):
        return _from_numbers(written_numbers(cells, "."))
    codes, texts = _date_parts(cells)
    return _from_text(texts, bool(day_first))[codes]


def find_day_order(cells: Cells, earlier: bool | None = None) -> DayOrder | None:
    """None if no date has its year last. Where no date shows the order, the `earlier` one holds."""
    if not is_text_type(cells.type) or _start_with(cells, _DIGITS):
        return None
    texts = _date_parts(cells)[1]
    if not len(texts := texts[texts.str.match(_YEAR_LAST, na=False)]):
        return None
    by_day, by_month = _from_text(texts, True), _from_text(texts, False)
    if lead := int(np.isfinite(by_day).sum() - np.isfinite(by_month).sum()):
        return DayOrder(lead > 0, is_shown=True)
    if earlier is not None:
        return DayOrder(earlier, is_shown=False)
    # Monthly entries fall on the 1st. Otherwise days run on, so the shorter span is likelier.
    lefts, rights = (texts.str.extract(_YEAR_LAST)[at].astype(int).eq(1).all() for at in (0, 1))
    spans = [np.ptp(np.nan_to_num(days)) for days in (by_day, by_month)]
    return DayOrder(bool(lefts if lefts != rights else spans[0] <= spans[1]), is_shown=False)


def _start_with(cells: Cells, pattern: str) -> bool:
    """Whether the first cells all have this form, which then offers a short cut."""
    head = cells[:200].drop_null()
    return bool(len(head) and matches(head, pattern).all())


def _date_parts(cells: Cells) -> tuple[np.ndarray, pd.Series]:
    """Each cell's position among the distinct dates, which are few once their times are cut."""
    if _start_with(cells, _ISO):
        with_dates = pc.binary_slice(cells.cast(pa.binary()), 0, 10)
        codes, texts = distinct_cells(with_dates)
        starts = pd.Series([(text or b"").decode("latin-1") for text in texts.to_pylist()])
        if (starts.str.match(_ISO) | ~starts.str.contains(r"\d")).all():
            return codes, starts
    codes, texts = distinct_cells(cells)
    cut = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), _TIME, "")
    merged, texts = distinct_cells(cut)
    return merged[codes], pd.Series(texts.to_pylist(), dtype=object)


def _from_text(texts: pd.Series, day_first: bool) -> np.ndarray:
    texts = texts.fillna("").astype(object)
    year, month, day = texts.str.extract(_YEAR_FIRST).to_numpy(float).T
    if np.isfinite(days := _calendar(year, month, np.nan_to_num(day, nan=1))).all():
        return days
    days = np.fmax(days, _from_numbers(pd.to_numeric(texts, errors="coerce").to_numpy(float)))
    left, right, year = texts.str.extract(_YEAR_LAST).to_numpy(float).T
    year = year + np.select([year < 70, year < 100], [2000, 1900], 0)
    days = np.fmax(days, _calendar(year, *((right, left) if day_first else (left, right))))
    if (worded := texts.str.match(_WORDED).to_numpy(bool)).any():
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(texts[worded], format="mixed", errors="coerce").dt
        days[worded] = _calendar(*(p.to_numpy(float) for p in (dates.year, dates.month, dates.day)))
    return days


def _from_numbers(values: np.ndarray) -> np.ndarray:
    """A number's size tells 20240131, a spreadsheet's serial and Unix time in any unit apart."""
    days = np.full(len(values), np.nan)
    serial = (values >= _SHEET_DAYS[0]) & (values < _SHEET_DAYS[1])
    days[serial] = np.floor(values[serial]) - _SHEET_EPOCH
    packed = (values >= 1e7) & (values < 1e8)
    digits = values[packed]
    days[packed] = _calendar(digits // 10_000, digits // 100 % 100, digits % 100)
    for unit in (1, 1e3, 1e6, 1e9):
        unix = (values >= _UNIX_SECONDS[0] * unit) & (values < _UNIX_SECONDS[1] * unit)
        days[unix] = values[unix] // (86_400 * unit)
    return days


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    valid = (year >= _YEARS[0]) & (year < _YEARS[1]) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("M8[M]")
    start, end = (first.astype("M8[D]").astype(float) for first in (months, months + 1))
    return np.where(valid & (start + day <= end), start + day - 1, np.nan)
