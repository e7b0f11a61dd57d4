"""What a column of numbers is, judged by its own name and values."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.preparation.cleaning import as_numbers
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.hints import name_words

_EVENT = re.compile(
    r"\b(time|datetime|created|updated|modified|seen|joined|login|signup|start(ed)?|end(ed)?|"
    r"expires|built|founded|released?|vintage|cohort|season|since|yob|dob)\b"
)


@dataclass(frozen=True)
class NumberSummary:
    """What the rules need to know about a numeric column."""

    words: str
    ordered: np.ndarray
    levels: np.ndarray
    counts: np.ndarray
    whole: bool
    present: float  # the share of rows with a value
    in_blocks: bool  # equal values are all next to each other
    alike: bool = False  # one of a series of columns on one range, such as pixels
    odd_one_out: bool = False  # first or last in a numbered series, and unlike the others

    @property
    def span(self) -> tuple[float, float]:
        return self.levels[0], self.levels[-1]

    @property
    def median(self) -> float:
        return self.ordered[len(self.ordered) // 2]


def summarise(words: str, cells: pd.Series, ordered: np.ndarray) -> NumberSummary:
    values = as_numbers(cells)
    levels, counts = np.unique(ordered, return_counts=True)
    whole = bool((levels == levels.round()).all())
    in_blocks = int(np.count_nonzero(values[1:] != values[:-1])) < len(levels)
    return NumberSummary(
        words, ordered, levels, counts, whole, len(ordered) / len(values), in_blocks
    )


def judge_numbers(column: NumberSummary) -> Reason:
    words, levels, (low, high) = column.words, column.levels, column.span
    measure = bool(hints.MEASURE.search(words))
    # "order_num" may number the orders or count them; counts crowd near zero.
    tally = words.endswith(("num", "number")) and low <= 1 and column.median < high / 4
    if column.whole and hints.ID.search(words) and not tally and "per" not in words.split():
        return Reason.NAMED_ID
    if hints.ALWAYS_ID.search(words) and len(levels) > 2 and (column.whole or words == "id"):
        return Reason.NAMED_ID
    if column.whole and not measure and len(levels) <= 100 and hints.OUTCOME.search(words):
        return Reason.OUTCOME
    if not measure and (reason := _judge_labelling(column)):
        return reason
    if len(levels) == 2 and not column.alike:
        usual = (low, high) in ((0, 1), (1, 2), (-1, 1))
        if (low, high) == (0, 1) or (not measure and (usual or len(column.ordered) >= 20)):
            return Reason.FLAG
    few = column.whole and len(levels) <= min(20, len(column.ordered) / 5)
    if few and not measure and not hints.PLURAL.search(words) and high - low == len(levels) - 1:
        evenness = column.counts.min() / column.counts.max()
        blocks = column.in_blocks and not column.alike and evenness >= 0.6
        if blocks or (column.odd_one_out and evenness >= 0.15):
            return Reason.GROUP_CODES
    return Reason.MEASURE if column.present >= 0.5 else Reason.SPARSE


def _judge_labelling(column: NumberSummary) -> Reason | None:
    """The reason on numbers that name, count off or date the rows, rather than measure them."""
    words, levels, (low, high) = column.words, column.levels, column.span
    rows, median = len(column.ordered), column.median
    event = _EVENT.search(words)
    if (event and _spans_epochs(low, high)) or (hints.TIME.search(words) and median > 1e8):
        return Reason.TIMESTAMP
    if hints.CATEGORY.search(words) and len(levels) <= (min(60, rows / 2) if column.whole else 6):
        return Reason.NAMED_CATEGORY
    if words in ("year", "yr"):  # also 76, or 1990.5
        return Reason.YEAR if len(levels) <= 300 else Reason.FRACTIONAL_YEAR
    if not column.whole:
        return None
    if (event or hints.YEAR.search(words)) and 1800 <= median <= 2100:
        return Reason.YEAR
    if low >= 19000101 and high <= 21001231 and _are_dates(levels):
        return Reason.DATE_NUMBER
    # A column called "store" may hold an amount; if it numbers the stores, it fills 1 to n evenly.
    numbered = low == 1 and len(levels) > max(2, 0.45 * high) and high / 3 < median < 0.7 * high
    glued = hints.GLUED_ID.search(words) and len(levels) > 20
    if hints.CODE.search(words) or glued or (numbered and hints.THING.search(words)):
        return Reason.NAMED_CATEGORY if len(levels) <= min(60, rows / 2) else Reason.NAMED_ID
    digits = _common_length(low, high)
    distinct = len(levels) >= 0.9 * rows
    plural = hints.PLURAL.search(words)
    if hints.CONTACT.search(words) and median >= 1e5:
        return Reason.NAMED_ID
    if hints.SERIAL.search(words) and not plural and (distinct or (digits >= 3 and low > 100)):
        return Reason.NAMED_ID
    if hints.MAYBE_SERIAL.search(words) and digits >= 5:
        return Reason.NAMED_ID
    if _counts_off_rows(column):
        return Reason.ROW_NUMBER
    return None


def other_reading(name: str, ordered: np.ndarray) -> str | None:
    """What else a measure's sorted values could be, judged by a range that proves nothing."""
    words, low, high = " ".join(name_words(name)), ordered[0], ordered[-1]
    if hints.MEASURE.search(words) or hints.PLURAL.search(words):
        return None
    if _spans_epochs(low, high):
        return "timestamps"
    if low >= 1900 and high <= 2040 and not (ordered % 1).any():
        return "years"
    if _common_length(low, high) >= 8 and not (ordered % 1).any():
        return "account numbers"
    return None


def _spans_epochs(low: float, high: float) -> bool:
    return any(9e8 * unit <= low and high <= 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def _common_length(low: float, high: float) -> int:
    return len(f"{low:.0f}") if low > 0 and len(f"{low:.0f}") == len(f"{high:.0f}") else 0


def _are_dates(levels: np.ndarray) -> bool:
    months, days = np.divmod(levels % 10000, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _counts_off_rows(column: NumberSummary) -> bool:
    """Whether whole numbers are evenly spaced, or too close to have stayed distinct by chance."""
    rows, steps = len(column.ordered), np.diff(column.levels)
    repeats = rows - len(column.levels)
    if not repeats and (steps == steps[0]).all():
        return rows >= (5 if steps[0] == 1 else 12)
    room = 2 * (column.ordered[rows * 3 // 4] - column.ordered[rows // 4]) + 1
    by_chance = rows + room * np.expm1(-rows / room)
    return bool(by_chance >= 10 and repeats <= min(by_chance, rows) / 10)
