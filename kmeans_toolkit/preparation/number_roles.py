"""What a column of numbers is, judged by its own name and values."""

import re
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.preparation.missing_codes import TOP_OF_SCALE
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.hints import name_words

_EVENT = re.compile(
    r"\b(time|datetime|created|updated|modified|seen|joined|login|signup|start(ed)?|end(ed)?|"
    r"expires|built|founded|released?|vintage|cohort|season|since|yob|dob)\b"
)
_RANK = re.compile(r"\b(rk|rank|ranking|rang)$|^rank\b|^(pos|position|place|platz|puesto)$")
_WORN_NUMBER = re.compile(
    r"\b(jersey|shirt|squad|kit|bib|uniform|car) (number|num|no|nr)$|^(jersey|bib|dorsal)$"
)
_DATE = re.compile(r"(?<!\bto )\b(date|datum|dob)$|^(date|fecha)\b")
_ELAPSED = re.compile(r"\b(since|until|diff\w*|delta|days|weeks|months|years)\b")
_FEW_LEVELS = 20  # more are too many to show as a category
MOSTLY_PRESENT = 0.5  # a column with a smaller share of values would be mostly estimates
_MOST_CODES = 60  # in a column that is named like a category; more are identifiers, or measures
_YEARS = 1800, 2100
_EVEN_BLOCKS, _EVEN_CLASSES = 0.6, 0.15  # the rarest code's rows, as a share of the commonest's
_RUN_ROWS = 5_000  # enough to see how a column proceeds from row to row


@dataclass(frozen=True)
class NumberSummary:
    """What the rules need to know about a numeric column."""

    words: str  # of its name
    values: np.ndarray  # in the rows' order, with NaN for blanks
    ordered: np.ndarray  # without blanks and missing codes
    levels: np.ndarray
    whole: bool
    alike: bool = False  # one of a series of columns on one range, such as pixels
    odd_one_out: bool = False  # first or last in a numbered series, and unlike the others

    @property
    def counts(self) -> np.ndarray:
        """How many rows have each level."""
        return np.diff(self.ordered.searchsorted(self.levels), append=len(self.ordered))

    @property
    def span(self) -> tuple[float, float]:
        return self.levels[0], self.levels[-1]

    @property
    def median(self) -> float:
        return self.ordered[len(self.ordered) // 2]

    @property
    def present(self) -> float:
        """The share of rows with a value."""
        return len(self.ordered) / len(self.values)

    @property
    def in_blocks(self) -> bool:
        """Whether equal values are all next to each other."""
        return int(np.count_nonzero(self.values[1:] != self.values[:-1])) < len(self.levels)

    @property
    def is_flag(self) -> bool:
        """Whether there are two values, in a usual coding of no and yes."""
        return len(self.levels) == 2 and self.span in ((0, 1), (1, 2), (-1, 1))

    @property
    def is_short_scale(self) -> bool:
        """Whether the values could be the answers to a closed question."""
        low, high = self.span
        return self.whole and high <= TOP_OF_SCALE and high - low <= TOP_OF_SCALE


def summarise(words: str, values: np.ndarray, ordered: np.ndarray) -> NumberSummary:
    """Summarise a column's `values`, of which `ordered` are the real ones, sorted."""
    starts = np.empty(len(ordered), bool)
    starts[:1], starts[1:] = True, ordered[1:] != ordered[:-1]
    levels = ordered[starts]
    is_whole = not len(levels) or not (levels[0] % 1 or (np.floor(levels) < levels).any())
    return NumberSummary(words, values, ordered, levels, is_whole)


def judge_numbers(column: NumberSummary) -> Reason:
    """What a column with two or more different numbers is."""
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
        usual = column.is_flag or (column.whole and len(column.ordered) >= 20)
        if (low, high) == (0, 1) or (not measure and usual):
            return Reason.FLAG
    few = column.whole and len(levels) <= min(_FEW_LEVELS, len(column.ordered) / 5)
    if few and not measure and not hints.PLURAL.search(words) and high - low == len(levels) - 1:
        evenness = column.counts.min() / column.counts.max()
        blocks = column.in_blocks and not column.alike and evenness >= _EVEN_BLOCKS
        if blocks or (column.odd_one_out and evenness >= _EVEN_CLASSES):
            return Reason.GROUP_CODES
    return Reason.MEASURE if column.present >= MOSTLY_PRESENT else Reason.SPARSE


def _judge_labelling(column: NumberSummary) -> Reason | None:
    """The reason on numbers that name, count off or date the rows, rather than measure them."""
    words, levels, (low, high) = column.words, column.levels, column.span
    rows, median = len(column.ordered), column.median
    event, most_codes = _EVENT.search(words), min(_MOST_CODES, rows / 2)
    if (event and _spans_epochs(low, high)) or (hints.TIME.search(words) and median > 1e8):
        return Reason.TIMESTAMP
    if hints.CATEGORY.search(words) and len(levels) <= (most_codes if column.whole else 6):
        return Reason.NAMED_CATEGORY
    if words in ("year", "yr"):  # also 76, or 1990.5
        return Reason.YEAR if len(levels) <= 300 else Reason.FRACTIONAL_YEAR
    if _DATE.search(words) and not _ELAPSED.search(words) and low >= 0:
        are_years = column.whole and _YEARS[0] <= low <= high <= _YEARS[1]
        return Reason.YEAR if are_years else Reason.DATE_NUMBER
    if not column.whole:
        return None
    if _RANK.search(words) and low >= 0:
        return Reason.RANK
    if _WORN_NUMBER.search(words):
        return Reason.NAMED_ID
    if (event or hints.YEAR.search(words)) and _YEARS[0] <= median <= _YEARS[1]:
        return Reason.YEAR
    if low >= 19000101 and high <= 21001231 and _are_dates(levels):
        return Reason.DATE_NUMBER
    # A column called "store" may hold an amount; if it numbers the stores, it fills 1 to n evenly.
    numbered = low == 1 and len(levels) > max(2, 0.45 * high) and high / 3 < median < 0.7 * high
    glued = hints.GLUED_ID.search(words) and len(levels) > 20
    if hints.CODE.search(words) or glued or (numbered and hints.THING.search(words)):
        return Reason.NAMED_CATEGORY if len(levels) <= most_codes else Reason.NAMED_ID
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
    if not plural and _runs_on(column):
        return Reason.RUNNING_NUMBER if len(levels) <= _FEW_LEVELS else Reason.ROW_NUMBER
    return None


def other_reading(name: str, values: np.ndarray) -> str | None:
    """What else a measure's known values could be, judged by a range that proves nothing."""
    if not len(values) or values[0] < 1900 or (low := values.min()) < 1900:
        return None
    words, high = " ".join(name_words(name)), values.max()
    if hints.MEASURE.search(words) or hints.PLURAL.search(words):
        return None
    if _spans_epochs(low, high):
        return "timestamps"
    if high <= 2040 and not (values % 1).any():
        return "years"
    if _common_length(low, high) >= 8 and not (values % 1).any():
        return "account numbers"
    return None


def _spans_epochs(low: float, high: float) -> bool:
    return any(9e8 * unit <= low and high <= 2.2e9 * unit for unit in (1, 1e3, 1e6, 1e9))


def _common_length(low: float, high: float) -> int:
    return len(f"{low:.0f}") if low > 0 and len(f"{low:.0f}") == len(f"{high:.0f}") else 0


def _are_dates(levels: np.ndarray) -> bool:
    months, days = np.divmod(levels % 10000, 100)
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _runs_on(column: NumberSummary) -> bool:
    """Whether the numbers count up from row to row, though they repeat, tie or start again."""
    values, low = column.values[:_RUN_ROWS], column.levels[0]
    if len(values) < 20 or len(column.levels) < 3 or values[0] != low or low not in (0, 1):
        return False
    steps = np.diff(values)
    onward = (steps == 1) | (values[1:] == np.arange(2, len(values) + 1))  # also after a tie
    if np.mean(onward | (steps == 0) | (values[1:] == low)) < 0.95:
        return False
    # A table that is sorted by a count also rises in ones, but most of its rows are at one end.
    even = len(column.levels) > _FEW_LEVELS and column.counts.max() <= 2 * np.median(column.counts)
    return bool(onward.mean() >= 0.5 or even)


def _counts_off_rows(column: NumberSummary) -> bool:
    """Whether whole numbers are evenly spaced, or too close to have stayed distinct by chance."""
    rows, steps = len(column.ordered), np.diff(column.levels)
    repeats = rows - len(column.levels)
    if not repeats and (steps == steps[0]).all():
        return rows >= (5 if steps[0] == 1 else 12)
    room = 2 * (column.ordered[rows * 3 // 4] - column.ordered[rows // 4]) + 1
    by_chance = rows + room * np.expm1(-rows / room)
    return bool(by_chance >= 10 and repeats <= min(by_chance, rows) / 10)
