"""What each column is on its own, and how its cells are read, before the table is seen whole."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.answer_words import is_no_answer, order_of
from kmeans_toolkit.preparation.cleaning import (
    as_numbers,
    holds_numbers,
    number_columns,
    sample_rows,
)
from kmeans_toolkit.preparation.column_lists import declared_codes
from kmeans_toolkit.preparation.missing_codes import Codes, find_codes, sorted_values, without
from kmeans_toolkit.preparation.number_roles import (
    MOSTLY_PRESENT,
    NumberSummary,
    judge_numbers,
    summarise,
)
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.preparation.text_roles import judge_text
from kmeans_toolkit.preparation.word_scales import BATTERY, Words, WordScale, find_word_scales
from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.hints import name_words

ValueLabels = Mapping[str, Mapping[float, str]]

_UNIT = re.compile(r"(?<=\w)\s*[(\[].*[)\]]$")
_NEVER_SCALES = (Reason.DATE, Reason.MANY_VALUES, Reason.ADDRESS, Reason.CONTACT)
_TICK = re.compile(r"x|y|yes|true|1|on|checked|selected|ja|oui|s[ií]|[✓✔☑]")


@dataclass(frozen=True)
class Coding:
    """How a column's cells are read, beyond what the reader made of them."""

    codes: Codes = field(default_factory=Codes)
    words: Words = ()  # from answers in words, or from value labels
    blank_is_zero: bool = False


@dataclass(frozen=True)
class Evidence:
    """The reason for each column's role, with what was learned on the way, by name."""

    sample: pd.DataFrame
    words: dict[str, str]  # of each name
    reasons: dict[str, Reason]
    numbers: dict[str, NumberSummary]  # of the columns that vary and are numbers, or can be
    codings: dict[str, Coding]


def gather_evidence(frame: pd.DataFrame, options: Options, value_labels: ValueLabels) -> Evidence:
    """Judge each column by its name, its cells, and the codes and scales that columns share."""
    sample = sample_rows(frame)
    names = frame.columns.tolist()
    others = (
        name for name, dtype in zip(names, frame.dtypes, strict=True) if dtype.kind not in "iuf"
    )
    texts = {name: sample[name] for name in others if not holds_numbers(sample[name])}
    values = number_columns(sample, (name for name in names if name not in texts))
    words = {name: _words_of(name, frame.columns) for name in names}
    reasons = {name: judge_text(words[name], cells) for name, cells in texts.items()}
    scales = find_word_scales({n: texts[n] for n in texts if reasons[n] not in _NEVER_SCALES})
    values |= {name: WordScale(name, scale).numbers(texts[name]) for name, scale in scales.items()}
    ordered = {name: sorted_values(column) for name, column in values.items()}
    codes = _missing_codes(ordered, frame.columns, options, value_labels)

    numbers, codings = {}, {}
    for name in values:
        summary = summarise(words[name], values[name], without(ordered[name], codes[name].missing))
        if len(summary.levels) < 2 and name not in texts:  # a sample can miss a few other values
            every = as_numbers(frame[name])
            summary = summarise(
                words[name], every, without(sorted_values(every), codes[name].missing)
            )
        if len(summary.levels) < 2:
            reasons[name] = Reason.CONSTANT if len(summary.levels) else Reason.EMPTY
        else:
            numbers[name] = summary
        labels = sorted(value_labels.get(name, {}).items())
        answers = scales.get(name) or [(text, float(code)) for code, text in labels]
        real = tuple(answer for answer in answers if answer[1] not in codes[name].missing)
        codings[name] = Coding(codes[name], real)

    reasons |= _judge_series({n: s for n, s in numbers.items() if n not in texts}, frame.columns)
    reasons |= {n: _judge_scale(numbers[n], codings[n]) for n in scales if n in numbers}
    reasons |= dict.fromkeys(
        _labelled_categories(numbers, codings, value_labels), Reason.LABELLED_CODES
    )
    for name in _tick_boxes(sample, reasons):
        ticks = sample[name].notna().to_numpy(float)
        mark = str(sample[name].dropna().iloc[0]).strip()
        reasons[name], numbers[name] = Reason.FLAG, summarise(words[name], ticks, np.sort(ticks))
        codings[name] = Coding(words=((mark, 1.0),) if name in texts else (), blank_is_zero=True)
    return Evidence(sample, words, {name: reasons[name] for name in names}, numbers, codings)


def _words_of(name: str, names: pd.Index) -> str:
    if name == "column 1" and "column 2" not in names and len(names) > 1:
        return "unnamed"  # how R and pandas write their row numbers
    return " ".join(name_words(_UNIT.sub("", name)))


def _missing_codes(
    ordered: dict[str, np.ndarray], names: pd.Index, options: Options, value_labels: ValueLabels
) -> dict[str, Codes]:
    """The codes that the options declare, that labels give away, and that the values suggest."""
    if options.missing == "none":
        return dict.fromkeys(ordered, Codes())
    declared, known = declared_codes(names, options), {}
    for name in ordered:
        labels = value_labels.get(name, {})
        labelled = (float(code) for code, text in labels.items() if is_no_answer(text))
        known[name] = tuple(dict.fromkeys([*declared.get(name, ()), *labelled]))
    guessed = find_codes({name: without(ordered[name], known[name]) for name in ordered})
    return {
        name: replace(codes, missing=known[name] + codes.missing) if known[name] else codes
        for name, codes in guessed.items()
    }


def _judge_series(numbers: dict[str, NumberSummary], names: pd.Index) -> dict[str, Reason]:
    """Judge numeric columns, each beside those whose names differ only in a number."""
    series: dict[str, dict[str, NumberSummary]] = defaultdict(dict)
    for name, summary in numbers.items():
        series[summary.words][name] = summary
    reasons, ends = {}, (names[0], names[-1])
    for members in series.values():
        spans = Counter(summary.span for summary in members.values() if len(summary.levels) > 2)
        alike = len(members) >= 4 and max(spans.values(), default=0) >= max(3, len(members) / 3)
        for name, summary in members.items():
            outermost = len(members) >= 3 and name in ends
            odd = outermost and spans[summary.span] <= max(1, len(members) / 10)
            placed = replace(summary, alike=alike, odd_one_out=odd) if alike or odd else summary
            reasons[name] = judge_numbers(placed)
    return reasons


def _judge_scale(summary: NumberSummary, coding: Coding) -> Reason:
    if hints.OUTCOME.search(summary.words):
        return Reason.OUTCOME
    if summary.present < MOSTLY_PRESENT:
        return Reason.SPARSE_CATEGORY
    return Reason.FLAG if len({number for _, number in coding.words}) == 2 else Reason.WORD_SCALE


def _labelled_categories(
    numbers: dict[str, NumberSummary], codings: dict[str, Coding], value_labels: ValueLabels
) -> list[str]:
    """Columns with a label on every code, where neither the words nor a battery gives an order."""
    labelled = {name: codings[name].words for name in value_labels if name in numbers}
    uses = Counter(labelled.values())
    return [
        name
        for name, words in labelled.items()
        if len(words) > 2 and np.isin(numbers[name].levels, [code for _, code in words]).all()
        if not (uses[words] >= BATTERY and numbers[name].is_short_scale)
        if not order_of([text for text, _ in words])
    ]


def _tick_boxes(sample: pd.DataFrame, reasons: dict[str, Reason]) -> list[str]:
    """Columns that hold a tick or nothing. A tick is a mark, or the words of the box itself."""
    boxes = []
    for name, reason in reasons.items():
        if reason is Reason.CONSTANT and 0 < sample[name].count() < len(sample):
            marks = sample[name].dropna()
            mark = str(marks.iloc[0]).strip().lower().removesuffix(".0")
            own_words = not holds_numbers(marks) and mark in name.lower()
            if (_TICK.fullmatch(mark) or own_words) and marks.nunique() == 1:
                boxes.append(name)
    # Where a column has a single value and a few gaps, the gaps are more likely accidents.
    return boxes if len(boxes) > 1 else [n for n in boxes if sample[n].isna().mean() > 0.1]
