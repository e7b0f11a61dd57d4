"""Which columns are clustered on, which describe the clusters, and which are left alone."""

from dataclasses import dataclass, field, replace

import pandas as pd

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.bookkeeping import find_bookkeeping
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING, holds_numbers
from kmeans_toolkit.preparation.column_lists import chosen_roles, matching_columns
from kmeans_toolkit.preparation.evidence import Coding, Evidence, ValueLabels, gather_evidence
from kmeans_toolkit.preparation.pivots import find_pivot
from kmeans_toolkit.preparation.questionnaires import (
    find_ratings,
    is_background,
    questionnaire_roles,
)
from kmeans_toolkit.preparation.reasons import Kind, Reason, Role
from kmeans_toolkit.preparation.word_scales import BATTERY

_CODES = (Reason.NAMED_CATEGORY, Reason.LABELLED_CODES, Reason.CHOSEN_CATEGORY)


@dataclass(frozen=True)
class Column:
    """What a column is used for and why, and how its cells are read."""

    name: str
    role: Role
    kind: Kind
    reason: Reason
    coding: Coding = field(default_factory=Coding, repr=False)

    @property
    def is_outcome(self) -> bool:
        return self.reason is Reason.OUTCOME


def assign_roles(
    frame: pd.DataFrame, options: Options, value_labels: ValueLabels | None = None
) -> tuple[Column, ...]:
    """Give each column a role.

    Parameters
    ----------
    frame : DataFrame
    options : Options
        `features`, `exclude`, `label`, `weight`, `categories` and `missing` overrule the guesses.
    value_labels : mapping, optional
        By column, the words for each code, as a statistics file has them.

    Returns
    -------
    tuple of Column
        In the frame's order.

    Examples
    --------
    >>> frame = pd.DataFrame({"id": [1, 2, 3], "spend": [2.5, 9.0, 4.0]})
    >>> [column.role for column in assign_roles(frame, Options())]
    ['identifier', 'feature']
    """
    if len(frame) < 3:
        raise InputError(f"Clustering needs at least 3 rows, and the table has {len(frame)}.")
    chosen = chosen_roles(frame.columns, options)
    evidence = gather_evidence(frame, options, value_labels or {})
    categories = matching_columns(options.categories, frame.columns)
    judged = evidence.reasons | dict.fromkeys(categories, Reason.CHOSEN_CATEGORY)
    reasons = {name: r for name, r in judged.items() if chosen.get(name, "feature") == "feature"}
    pivot = [] if options.missing == "none" else find_pivot(evidence, reasons)
    reasons |= dict.fromkeys(pivot, Reason.PIVOT)
    if features := {name for name, role in chosen.items() if role == "feature"}:
        reasons = _beside_chosen_features(evidence, reasons, features)
    else:
        reasons = _with_default_features(evidence, reasons)
        if options.metric != "auto" and _compares_shapes(options.metric):
            reasons |= _quiet_parts(frame, reasons)

    codings = evidence.codings | {
        n: replace(evidence.codings[n], blank_is_zero=True) for n in pivot
    }
    columns = []
    for name, reason in (judged | reasons).items():
        column = Column(name, reason.role, reason.kind, reason, codings.get(name) or Coding())
        columns.append(_overrule(column, frame[name], chosen[name]) if name in chosen else column)
    if not any(c.role == "feature" and _varies(c, frame[c.name]) for c in columns):
        found = "; ".join(f"{column.name!r}: {column.reason}" for column in columns[:5])
        raise InputError(
            f"No column can be clustered on ({found}). Name columns whose values vary in features."
        )
    return tuple(columns)


def _compares_shapes(metric: str) -> bool:
    from kmeans_toolkit.engine.metrics import find_metric  # numba, which `inspect` does without

    return find_metric(metric).compares_shapes


def _with_default_features(evidence: Evidence, reasons: dict[str, Reason]) -> dict[str, Reason]:
    """The reasons once the table is seen whole."""
    reasons = reasons | questionnaire_roles(evidence, reasons)
    if Reason.PIVOT in reasons.values():
        reasons |= dict.fromkeys(_background(evidence, reasons), Reason.BACKGROUND)
    return reasons | _stand_ins(evidence, reasons)


def _beside_chosen_features(
    evidence: Evidence, reasons: dict[str, Reason], features: set[str]
) -> dict[str, Reason]:
    """The reasons when `features` is given. Those of the features only settle their kind."""
    own = {name: reason for name, reason in reasons.items() if name in features}
    flags = [name for name in own if own[name] is Reason.FLAG]
    settled = dict.fromkeys(find_ratings(evidence, own), Reason.ANSWER)
    if len(flags) >= BATTERY and len(flags) > len(own) / 2:
        settled |= dict.fromkeys(flags, Reason.FLAG_AMONG_FLAGS)
    others = {name: reason for name, reason in reasons.items() if name not in own}
    measures = [name for name, reason in others.items() if reason.role == "feature"]
    records = find_bookkeeping(evidence, others, is_survey=len(settled) >= BATTERY)
    return reasons | settled | dict.fromkeys(measures, Reason.NOT_CHOSEN) | records


def _overrule(column: Column, cells: pd.Series, role: Role) -> Column:
    """The column in the role that an option gives it."""
    name, judged = column.name, column.reason
    if role == "unused":
        return Column(name, role, column.kind, Reason.EXCLUDED)
    if role == "weight":
        return Column(name, role, "number", Reason.CHOSEN_WEIGHT)
    if judged is Reason.EMPTY:
        raise InputError(f"Column {name!r} is empty, so it cannot be a {role}. Leave it out.")
    if role == "label":
        measure = column.kind == "number" and cells.nunique() > 100
        kind: Kind = "number" if measure else "category"
        return Column(name, role, kind, Reason.CHOSEN_LABEL, column.coding)
    if judged is Reason.DATE:
        raise InputError(
            f"Column {name!r} holds dates, which cannot be a feature. "
            "Turn it into a number, such as the days since each date."
        )
    if judged in (*_CODES, Reason.OUTCOME):
        number = False
    elif judged is Reason.FLAG:  # as a standardised number, a lone yes or no would split the table
        number = column.coding.blank_is_zero or (holds_numbers(cells) and cells.dtype.kind != "b")
    else:
        number = holds_numbers(cells) or bool(column.coding.words)
    kind = "number" if number else "category"
    return Column(name, role, kind, Reason.CHOSEN_FEATURE, column.coding)


def _stand_ins(evidence: Evidence, reasons: dict[str, Reason]) -> dict[str, Reason]:
    """What to cluster on in a table that has next to no measures."""

    def having(*wanted: Reason) -> list[str]:
        return [name for name, reason in reasons.items() if reason in wanted]

    features = [name for name, reason in reasons.items() if reason.role == "feature"]
    flags, sparse, ranks = having(Reason.FLAG), having(Reason.SPARSE), having(Reason.RANK)
    categories = having(Reason.CATEGORY, Reason.GROUP_CODES, *_CODES)
    if len(ranks) > len(features) and (len(ranks) >= BATTERY or not features):
        return dict.fromkeys(ranks, Reason.RANK_AMONG_RANKS)
    if features:
        alone = features == _background(evidence, reasons) and len(sparse) > BATTERY * len(features)
        return dict.fromkeys(sparse if alone else (), Reason.SPARSE_AMONG_SPARSE)
    scales = dict.fromkeys(having(Reason.WORD_SCALE), Reason.SCALE_WITHOUT_MEASURES)
    if len(flags) > 2 * len(categories):
        return scales | dict.fromkeys(flags, Reason.FLAG_AMONG_FLAGS)
    if len(sparse) > len(categories):
        return scales | dict.fromkeys(sparse, Reason.SPARSE_AMONG_SPARSE)
    commonest = {name: evidence.sample[name].value_counts().max() for name in flags + categories}
    usable = [name for name, rows in commonest.items() if rows >= FEWEST_SHARING]
    ticks = [name for name in flags if evidence.codings[name].blank_is_zero]
    return (
        scales
        | dict.fromkeys(usable, Reason.CATEGORY_WITHOUT_MEASURES)
        | dict.fromkeys(ticks, Reason.FLAG_AMONG_FLAGS)
    )


def _background(evidence: Evidence, reasons: dict[str, Reason]) -> list[str]:
    measures = (name for name, reason in reasons.items() if reason is Reason.MEASURE)
    return [name for name in measures if is_background(evidence.numbers[name])]


def _quiet_parts(frame: pd.DataFrame, reasons: dict[str, Reason]) -> dict[str, Reason]:
    """Where rows are compared as wholes, a bin that hardly varies still takes up room."""
    parts = (Reason.MEASURE, Reason.ANSWER, Reason.PIVOT, Reason.BACKGROUND)
    quiet = (Reason.CONSTANT, Reason.FLAG, Reason.GROUP_CODES, Reason.BACKGROUND)
    places = [place for place, reason in enumerate(reasons.values()) if reason in parts]
    return {
        name: Reason.PART_OF_SHAPE
        for place, (name, reason) in enumerate(reasons.items())
        if places and reason in quiet and frame[name].dtype.kind in "iuf"
        if places[0] < place < places[-1] or reason is Reason.BACKGROUND or not frame[name].any()
    }


def _varies(column: Column, cells: pd.Series) -> bool:
    known = cells.dropna()
    return column.coding.blank_is_zero or bool(len(known) and (known != known.iloc[0]).any())
