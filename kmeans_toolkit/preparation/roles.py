"""Which columns are clustered on, which describe the clusters, and which are left alone."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.cleaning import (
    FEWEST_SHARING,
    as_categories,
    as_numbers,
    holds_numbers,
    sample_rows,
)
from kmeans_toolkit.preparation.missing_codes import find_codes, sorted_values, without
from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.hints import name_words

Role = Literal["feature", "descriptor", "identifier", "unused", "label", "weight"]
Kind = Literal["number", "category", "date", "text"]
Verdict = tuple[Role, Kind, str]


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    kind: Kind
    reason: str

    @property
    def is_outcome(self) -> bool:
        return self.reason == _OUTCOME[2]


_MEASURE: Verdict = "feature", "number", "a numeric measure"
_SPARSE: Verdict = "descriptor", "number", "mostly empty"
_FLAG: Verdict = "descriptor", "category", "a two-valued flag"
_CODE: Verdict = "descriptor", "category", "named like a category"
_BLOCKS: Verdict = "descriptor", "category", "a few whole numbers that look like group codes"
_CATEGORY: Verdict = "descriptor", "category", "a category"
_OUTCOME: Verdict = "descriptor", "category", "an outcome, or an earlier grouping"
_YEAR: Verdict = "descriptor", "category", "a year"
_DATE: Verdict = "descriptor", "date", "a date or time"
_NAMED_ID: Verdict = "identifier", "text", "named like an identifier"
_EMPTY: Verdict = "unused", "text", "empty"
_CONSTANT: Verdict = "unused", "text", "the same in every row"

_DATE_TEXT = re.compile(
    r"\d{4}[-/]\d\d?$|(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})($|[ T])|"
    r"\d\d?:\d\d|(\d\d?[- ])?[^\W\d]{3,9}\.?[- ](\d\d?, )(19|20)\d\d|"
    r"\d\d?[- ][^\W\d]{3,9}[- ](\d\d){1,2}$"
)
_EVENT = re.compile(
    r"\b(time|datetime|created|updated|modified|seen|joined|login|signup|start(ed)?|end(ed)?|"
    r"expires|built|founded|released?|vintage|cohort|season|since|yob|dob)\b"
)
# What leads to a person or into a computer, however many rows share it.
_ADDRESS = re.compile(
    r"\S@[\w-]+\.\w|://|\bwww\.|\w\.[a-z]{2,}/\w|"  # e-mail and web addresses
    r"\b(\d{1,3}\.){3}\d{1,3}\b|\b([\da-fA-F]{1,4}::?){3,}[\da-fA-F]{1,4}\b|"  # IP and MAC
    r"(^|\s)(~\w*/|\.\.?/|/[^/\s][^/]*/)|\b[A-Za-z]:[\\/]|[\w\\]\\\w|\b(home|Users)/\w+/|"  # paths
    r"\w/[^/]*\w\w\.[a-z][a-z\d]{1,6}$|\w\.(?i:pdf|docx?|xlsx?|csv|txt|jpe?g|png)$"  # files
)
_DIGITS = re.compile(r"(\d[ ()-]*){7}")
_PHONE = re.compile(r"^\+(\d[ ()-]*){8,}$|^\(?\d{3}\)?[ -]\d{3}-\d{4}$")


def assign_roles(frame: pd.DataFrame, options: Options) -> tuple[Column, ...]:
    """A role for each column, in order. `features`, `exclude`, `label` and `weight` overrule."""
    if len(frame) < 3:
        raise InputError(f"Clustering needs at least 3 rows, and the table has {len(frame)}.")
    chosen = _chosen_roles(list(frame.columns), options)
    verdicts = _judge_columns(frame)
    for name, role in chosen.items():
        verdicts[name] = _overrule(frame[name], verdicts[name], role)
    free = [name for name in verdicts if name not in chosen]
    if "feature" in chosen.values():
        for name in free:
            if verdicts[name][0] == "feature":
                verdicts[name] = "descriptor", "number", "not among the chosen features"
    else:
        verdicts |= _stand_ins(frame, {name: verdicts[name] for name in free})
        if options.metric in ("cosine", "kl", "emd"):
            verdicts |= _quiet_parts(frame, {name: verdicts[name] for name in free})
    columns = tuple(Column(name, *verdict) for name, verdict in verdicts.items())
    if not any(c.role == "feature" and _varies(frame[c.name]) for c in columns):
        found = "; ".join(f"{column.name!r}: {column.reason}" for column in columns[:5])
        raise InputError(
            f"No column can be clustered on ({found}). Name columns whose values vary in features."
        )
    return columns


def _chosen_roles(names: list[str], options: Options) -> dict[str, Role]:
    requests: list[tuple[Role, str, tuple[str, ...]]] = [
        ("feature", "features", options.features or ()),
        ("unused", "exclude", options.exclude),
        ("label", "label", () if options.label is None else (options.label,)),
        ("weight", "weight", () if options.weight is None else (options.weight,)),
    ]
    known, roles, named_in = set(names), {}, dict[str, str]()
    for role, option, asked in requests:
        if role in ("feature", "unused") and len(asked) == 1 and asked[0] not in known:
            asked = tuple(filter(None, map(str.strip, asked[0].split(",")))) or asked
        for name in asked:
            if name not in known:
                raise unknown("column", name, names)
            if named_in.setdefault(name, option) != option:
                raise InputError(
                    f"Column {name!r} is named in both {named_in[name]} and {option}. Keep one."
                )
            roles[name] = role
    return roles


def _overrule(cells: pd.Series, verdict: Verdict, role: Role) -> Verdict:
    if role == "unused":
        return role, verdict[1], "excluded"
    if role == "weight":
        return role, "number", "chosen as the weight"
    if verdict == _EMPTY:
        raise InputError(f"Column {cells.name!r} is empty, so it cannot be a {role}. Leave it out.")
    if role == "label":
        measure = verdict[1] == "number" and cells.nunique() > 100
        return role, "number" if measure else "category", "chosen as the known groups"
    if not holds_numbers(cells) and verdict == _DATE:
        raise InputError(
            f"Column {cells.name!r} holds dates, which cannot be a feature. "
            "Turn it into a number, such as the days since each date."
        )
    number = holds_numbers(cells) and cells.dtype.kind != "b" and verdict not in (_CODE, _OUTCOME)
    return role, "number" if number else "category", "chosen as a feature"


def _stand_ins(frame: pd.DataFrame, verdicts: dict[str, Verdict]) -> dict[str, Verdict]:
    """What to cluster on in a table that has next to no measures."""

    def having(*wanted: Verdict) -> list[str]:
        return [name for name, verdict in verdicts.items() if verdict in wanted]

    measures, flags, categories = having(_MEASURE), having(_FLAG), having(_CATEGORY, _CODE, _BLOCKS)
    if len(flags) >= 10 * len(measures) and len(flags) > 2 * len(categories):
        return dict.fromkeys(flags, ("feature", "number", "a flag, in a table made of flags"))
    if measures:
        return {}
    if len(sparse := having(_SPARSE)) > len(categories):
        return dict.fromkeys(sparse, ("feature", "number", "sparse, like all the measures"))
    usable = [n for n in flags + categories if frame[n].value_counts().max() >= FEWEST_SHARING]
    return dict.fromkeys(usable, ("feature", "category", "a category, in a table with no measures"))


def _quiet_parts(frame: pd.DataFrame, verdicts: dict[str, Verdict]) -> dict[str, Verdict]:
    """Where rows are compared as wholes, a bin that hardly varies still takes up room."""
    places = [place for place, verdict in enumerate(verdicts.values()) if verdict == _MEASURE]
    return {
        name: ("feature", "number", "a part of each row's shape")
        for place, (name, verdict) in enumerate(verdicts.items())
        if places and verdict in (_CONSTANT, _FLAG, _BLOCKS) and frame[name].dtype.kind in "iuf"
        if places[0] < place < places[-1] or not frame[name].any()
    }


def _varies(cells: pd.Series) -> bool:
    known = cells.dropna()
    return bool(len(known) and (known != known.iloc[0]).any())


@dataclass(frozen=True)
class _Numbers:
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


def _judge_columns(frame: pd.DataFrame) -> dict[str, Verdict]:
    verdicts: dict[str, Verdict] = {}
    series: dict[str, dict[str, _Numbers]] = defaultdict(dict)
    sample = sample_rows(frame)
    values = {n: sorted_values(as_numbers(c)) for n, c in sample.items() if holds_numbers(c)}
    codes = find_codes(values)
    for name, cells in sample.items():
        words = " ".join(name_words(re.sub(r"(?<=\w)\s*[(\[].*[)\]]$", "", name)))
        if name == "column 1" and "column 2" not in frame and frame.shape[1] > 1:
            words = "unnamed"  # how R and pandas write their row numbers
        if name not in values:
            verdicts[name] = _judge_text(words, cells)
            continue
        numbers = _survey(words, cells, without(values[name], codes[name].missing))
        if len(numbers.levels) < 2:  # A sample can miss a column's few other values.
            every = sorted_values(as_numbers(frame[name]))
            numbers = _survey(words, frame[name], without(every, codes[name].missing))
        if len(numbers.levels) < 2:
            verdicts[name] = _CONSTANT if len(numbers.levels) else _EMPTY
        else:
            series[words][name] = numbers
    for members in series.values():
        spans = Counter(numbers.span for numbers in members.values() if len(numbers.levels) > 2)
        alike = len(members) >= 4 and max(spans.values(), default=0) >= max(3, len(members) / 3)
        for name, numbers in members.items():
            outermost = len(members) >= 3 and name in (frame.columns[0], frame.columns[-1])
            odd = outermost and spans[numbers.span] <= max(1, len(members) / 10)
            verdicts[name] = _judge_numbers(replace(numbers, alike=alike, odd_one_out=odd))
    return {name: verdicts[name] for name in frame.columns}


def _survey(words: str, cells: pd.Series, ordered: np.ndarray) -> _Numbers:
    values = as_numbers(cells)
    levels, counts = np.unique(ordered, return_counts=True)
    whole = bool((levels == levels.round()).all())
    in_blocks = int(np.count_nonzero(values[1:] != values[:-1])) < len(levels)
    return _Numbers(words, ordered, levels, counts, whole, len(ordered) / len(values), in_blocks)


def _judge_numbers(column: _Numbers) -> Verdict:
    words, levels, (low, high) = column.words, column.levels, column.span
    measure = bool(hints.MEASURE.search(words))
    # "order_num" may number the orders or count them; counts crowd near zero.
    tally = words.endswith(("num", "number")) and low <= 1 and column.median < high / 4
    if column.whole and hints.ID.search(words) and not tally and "per" not in words.split():
        return _NAMED_ID
    if hints.ALWAYS_ID.search(words) and len(levels) > 2 and (column.whole or words == "id"):
        return _NAMED_ID
    if column.whole and not measure and len(levels) <= 100 and hints.OUTCOME.search(words):
        return _OUTCOME
    if not measure and (verdict := _judge_labelling(column)):
        return verdict
    if len(levels) == 2 and not column.alike:
        usual = (low, high) in ((0, 1), (1, 2), (-1, 1))
        if (low, high) == (0, 1) or (not measure and (usual or len(column.ordered) >= 20)):
            return _FLAG
    few = column.whole and len(levels) <= min(20, len(column.ordered) / 5)
    if few and not measure and not hints.PLURAL.search(words) and high - low == len(levels) - 1:
        evenness = column.counts.min() / column.counts.max()
        blocks = column.in_blocks and not column.alike and evenness >= 0.6
        if blocks or (column.odd_one_out and evenness >= 0.15):
            return _BLOCKS
    return _MEASURE if column.present >= 0.5 else _SPARSE


def _judge_labelling(column: _Numbers) -> Verdict | None:
    """The verdict on numbers that name, count off or date the rows, rather than measure them."""
    words, levels, (low, high) = column.words, column.levels, column.span
    rows, median = len(column.ordered), column.median
    event = _EVENT.search(words)
    if (event and _spans_epochs(low, high)) or (hints.TIME.search(words) and median > 1e8):
        return "identifier", "text", "looks like a timestamp or a serial number"
    if hints.CATEGORY.search(words) and len(levels) <= (min(60, rows / 2) if column.whole else 6):
        return _CODE
    if words in ("year", "yr"):  # also 76, or 1990.5
        return _YEAR if len(levels) <= 300 else ("descriptor", "number", _YEAR[2])
    if not column.whole:
        return None
    if (event or hints.YEAR.search(words)) and 1800 <= median <= 2100:
        return _YEAR
    if low >= 19000101 and high <= 21001231 and _are_dates(levels):
        return "unused", "text", "a date written as a number"
    # A column called "store" may hold an amount; if it numbers the stores, it fills 1 to n evenly.
    numbered = low == 1 and len(levels) > max(2, 0.45 * high) and high / 3 < median < 0.7 * high
    glued = hints.GLUED_ID.search(words) and len(levels) > 20
    if hints.CODE.search(words) or glued or (numbered and hints.THING.search(words)):
        return _CODE if len(levels) <= min(60, rows / 2) else _NAMED_ID
    digits = _common_length(low, high)
    distinct = len(levels) >= 0.9 * rows
    plural = hints.PLURAL.search(words)
    if hints.CONTACT.search(words) and median >= 1e5:
        return _NAMED_ID
    if hints.SERIAL.search(words) and not plural and (distinct or (digits >= 3 and low > 100)):
        return _NAMED_ID
    if hints.MAYBE_SERIAL.search(words) and digits >= 5:
        return _NAMED_ID
    if _counts_off_rows(column):
        return "identifier", "text", "numbers the rows"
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


def _counts_off_rows(column: _Numbers) -> bool:
    """Whether whole numbers are evenly spaced, or too close to have stayed distinct by chance."""
    rows, steps = len(column.ordered), np.diff(column.levels)
    repeats = rows - len(column.levels)
    if not repeats and (steps == steps[0]).all():
        return rows >= (5 if steps[0] == 1 else 12)
    room = 2 * (column.ordered[rows * 3 // 4] - column.ordered[rows // 4]) + 1
    by_chance = rows + room * np.expm1(-rows / room)
    return bool(by_chance >= 10 and repeats <= min(by_chance, rows) / 10)


def _mostly(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return sum(bool(pattern.search(text[:300])) for text in texts) > len(texts) / 2


def _judge_text(words: str, cells: pd.Series) -> Verdict:
    positions, names = as_categories(cells)
    counts = np.bincount(positions[positions >= 0])
    if len(names) < 2:
        return _CONSTANT if names else _EMPTY
    examples = names[:200]
    dated = cells.dtype.kind == "M" or infer_dtype(cells) in ("date", "datetime", "time", "period")
    if dated or np.mean([bool(_DATE_TEXT.match(text)) for text in examples]) >= 0.9:
        return _DATE
    if hints.ID.search(words) or hints.PERSON.search(words):
        return _NAMED_ID
    printable = [names[place] for place in np.flatnonzero(counts >= FEWEST_SHARING)[:300]]
    if any(_ADDRESS.search(text[:300]) for text in printable) or _mostly(_ADDRESS, examples):
        return "identifier", "text", "holds addresses or file paths"
    dialled = len(names) > 20 or hints.CONTACT.search(words)  # a few may be ranges: 1000-2000
    if _mostly(_DIGITS if dialled else _PHONE, examples):
        return "identifier", "text", "looks like contact details or serial numbers"
    wordy = np.mean([len(text.split()) for text in examples]) > 6
    if hints.NOTE.search(words) or (wordy and len(names) > 12):
        return "unused", "text", "free text"
    shared = counts[counts >= FEWEST_SHARING].sum() >= counts.sum() / 2
    if not (shared and len(names) <= 300) and len(names) > min(20, counts.sum() / 2):
        return "identifier", "text", "too many different values for a category"
    if hints.OUTCOME.search(words):
        return _OUTCOME
    return _CATEGORY if counts.sum() >= len(cells) / 2 else ("descriptor", "category", _SPARSE[2])
