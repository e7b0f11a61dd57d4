"""Which columns are clustered on, which describe the clusters, and which are left alone."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import pandas as pd

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.cleaning import (
    FEWEST_SHARING,
    as_numbers,
    holds_numbers,
    sample_rows,
)
from kmeans_toolkit.preparation.missing_codes import find_codes, sorted_values, without
from kmeans_toolkit.preparation.number_roles import (
    NumberSummary,
    judge_numbers,
    other_reading,
    summarise,
)
from kmeans_toolkit.preparation.reasons import Kind, Reason, Role
from kmeans_toolkit.preparation.text_roles import judge_text
from kmeans_toolkit.reading.hints import name_words

__all__ = ["Column", "assign_roles", "other_reading"]


@dataclass(frozen=True)
class Column:
    """What a column is used for, and why."""

    name: str
    role: Role
    kind: Kind
    reason: Reason

    @property
    def is_outcome(self) -> bool:
        return self.reason is Reason.OUTCOME


def assign_roles(frame: pd.DataFrame, options: Options) -> tuple[Column, ...]:
    """A role for each column, in order. `features`, `exclude`, `label` and `weight` overrule."""
    if len(frame) < 3:
        raise InputError(f"Clustering needs at least 3 rows, and the table has {len(frame)}.")
    chosen = _chosen_roles(list(frame.columns), options)
    reasons = _judge_columns(frame)
    free = {name: reason for name, reason in reasons.items() if name not in chosen}
    if "feature" in chosen.values():
        free |= {name: Reason.NOT_CHOSEN for name in free if free[name].role == "feature"}
    else:
        free |= _stand_ins(frame, free)
        if options.metric in ("cosine", "kl", "emd"):
            free |= _quiet_parts(frame, free)
    columns = tuple(
        _overrule(frame[name], reason, chosen[name])
        if name in chosen
        else Column(name, free[name].role, free[name].kind, free[name])
        for name, reason in reasons.items()
    )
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


def _overrule(cells: pd.Series, judged: Reason, role: Role) -> Column:
    """The column in the role that an option gives it."""
    name = str(cells.name)
    if role == "unused":
        return Column(name, role, judged.kind, Reason.EXCLUDED)
    if role == "weight":
        return Column(name, role, "number", Reason.CHOSEN_WEIGHT)
    if judged is Reason.EMPTY:
        raise InputError(f"Column {name!r} is empty, so it cannot be a {role}. Leave it out.")
    if role == "label":
        measure = judged.kind == "number" and cells.nunique() > 100
        return Column(name, role, "number" if measure else "category", Reason.CHOSEN_LABEL)
    if judged is Reason.DATE:
        raise InputError(
            f"Column {name!r} holds dates, which cannot be a feature. "
            "Turn it into a number, such as the days since each date."
        )
    coded = judged in (Reason.NAMED_CATEGORY, Reason.OUTCOME)
    number = holds_numbers(cells) and cells.dtype.kind != "b" and not coded
    return Column(name, role, "number" if number else "category", Reason.CHOSEN_FEATURE)


def _stand_ins(frame: pd.DataFrame, reasons: dict[str, Reason]) -> dict[str, Reason]:
    """What to cluster on in a table that has next to no measures."""

    def having(*wanted: Reason) -> list[str]:
        return [name for name, reason in reasons.items() if reason in wanted]

    measures, flags, categories = (
        having(Reason.MEASURE),
        having(Reason.FLAG),
        having(Reason.CATEGORY, Reason.NAMED_CATEGORY, Reason.GROUP_CODES),
    )
    if len(flags) >= 10 * len(measures) and len(flags) > 2 * len(categories):
        return dict.fromkeys(flags, Reason.FLAG_AMONG_FLAGS)
    if measures:
        return {}
    if len(sparse := having(Reason.SPARSE)) > len(categories):
        return dict.fromkeys(sparse, Reason.SPARSE_AMONG_SPARSE)
    usable = [n for n in flags + categories if frame[n].value_counts().max() >= FEWEST_SHARING]
    return dict.fromkeys(usable, Reason.CATEGORY_WITHOUT_MEASURES)


def _quiet_parts(frame: pd.DataFrame, reasons: dict[str, Reason]) -> dict[str, Reason]:
    """Where rows are compared as wholes, a bin that hardly varies still takes up room."""
    places = [place for place, reason in enumerate(reasons.values()) if reason == Reason.MEASURE]
    return {
        name: Reason.PART_OF_SHAPE
        for place, (name, reason) in enumerate(reasons.items())
        if places
        and reason in (Reason.CONSTANT, Reason.FLAG, Reason.GROUP_CODES)
        and frame[name].dtype.kind in "iuf"
        if places[0] < place < places[-1] or not frame[name].any()
    }


def _varies(cells: pd.Series) -> bool:
    known = cells.dropna()
    return bool(len(known) and (known != known.iloc[0]).any())


def _judge_columns(frame: pd.DataFrame) -> dict[str, Reason]:
    reasons: dict[str, Reason] = {}
    series: dict[str, dict[str, NumberSummary]] = defaultdict(dict)
    sample = sample_rows(frame)
    values = {n: sorted_values(as_numbers(c)) for n, c in sample.items() if holds_numbers(c)}
    codes = find_codes(values)
    for name, cells in sample.items():
        words = " ".join(name_words(re.sub(r"(?<=\w)\s*[(\[].*[)\]]$", "", name)))
        if name == "column 1" and "column 2" not in frame and frame.shape[1] > 1:
            words = "unnamed"  # how R and pandas write their row numbers
        if name not in values:
            reasons[name] = judge_text(words, cells)
            continue
        numbers = summarise(words, cells, without(values[name], codes[name].missing))
        if len(numbers.levels) < 2:  # A sample can miss a column's few other values.
            every = sorted_values(as_numbers(frame[name]))
            numbers = summarise(words, frame[name], without(every, codes[name].missing))
        if len(numbers.levels) < 2:
            reasons[name] = Reason.CONSTANT if len(numbers.levels) else Reason.EMPTY
        else:
            series[words][name] = numbers
    for members in series.values():
        spans = Counter(numbers.span for numbers in members.values() if len(numbers.levels) > 2)
        alike = len(members) >= 4 and max(spans.values(), default=0) >= max(3, len(members) / 3)
        for name, numbers in members.items():
            outermost = len(members) >= 3 and name in (frame.columns[0], frame.columns[-1])
            odd = outermost and spans[numbers.span] <= max(1, len(members) / 10)
            reasons[name] = judge_numbers(replace(numbers, alike=alike, odd_one_out=odd))
    return {name: reasons[name] for name in frame.columns}
