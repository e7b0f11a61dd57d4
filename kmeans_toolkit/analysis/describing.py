"""Hand a fitted table to `explain_clusters`, with a way to measure every row of it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.numbering import Numbering
from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.analysis.sampling import encoder_of
from kmeans_toolkit.analysis.source import Assigned, Source
from kmeans_toolkit.engine.rows import by_blocks
from kmeans_toolkit.explain import Explanation, explain_clusters
from kmeans_toolkit.explain.glossary import Glossary
from kmeans_toolkit.explain.membership import Membership, ratio
from kmeans_toolkit.explain.profiling import Profiling
from kmeans_toolkit.explain.statistics import Task
from kmeans_toolkit.model.encoding import Encoder
from kmeans_toolkit.selection.coordinates import to_points
from kmeans_toolkit.selection.methods import Fitted
from kmeans_toolkit.wording import is_worded

NAMING_COLUMNS = 1_000  # a name uses three at most, and profiling each of 20,000 takes seconds


def explain_fit(
    source: Source, problem: Problem, fitted: Fitted, numbering: Numbering, distances: np.ndarray
) -> Explanation:
    """Describe the clusters. `distances` are those of the problem's rows from their centres."""
    rows, options, encoder = problem.rows, problem.options, encoder_of(problem)
    frame, numbers = _placed_rows(problem), numbering.ids[fitted.fit.labels]
    assign = partial(_assign, encoder, fitted.fit.centres, numbering.ids)
    drawn = frame, Membership.of(numbers, rows.weights)

    def total(task: Task, columns: Sequence[str]) -> object:
        return source.total(assign, drawn, task, [*encoder.columns, *columns])

    explanation = explain_clusters(
        frame,
        problem.columns,
        numbers,
        to_points(problem.plain_rows),
        _point_columns(problem),
        distances=distances,
        mapped=rows.data if problem.distance.axes else None,
        weights=rows.weights,
        names=numbering.names,
        glossary=_glossary(problem),
        show_rows=options.show_rows,
        exemplars=numbering.by_number(fitted.exemplars),
        total=total,
        rng=_generator(problem),
    )
    return replace(explanation, weighted=encoder.weight is not None)  # by the user, not by sampling


def name_fit(
    problem: Problem, rows: np.ndarray | slice, numbers: np.ndarray, weights: np.ndarray
) -> dict[int, str]:
    """Only the names that `explain_fit` would give to clusters of these placed rows."""
    places = np.flatnonzero(problem.prepared.placed)[rows]
    members = Membership.of(numbers, weights)
    faint = _faint_features(problem, rows, members)
    columns = [column for column in problem.columns if column.name not in faint]
    frame = problem.table.frame[[column.name for column in columns]]
    profiling = Profiling.of(
        problem.preparation.clean(frame.iloc[places]),
        columns,
        members,
        _generator(problem),
        glossary=_glossary(problem),
        show_rows=problem.options.show_rows,
    )
    return {number: name.text for number, name in profiling.names({}).items()}


def _faint_features(problem: Problem, rows: np.ndarray | slice, members: Membership) -> set[str]:
    """Among thousands of numbers, those in which no cluster stands out enough to be named so."""
    names = problem.preparation.features[: len(problem.preparation.numbers)]
    # A series, such as wavelengths, is named by stretches of neighbouring columns.
    if len(names) <= NAMING_COLUMNS or not any(map(is_worded, names)):
        return set()
    shares = np.eye(members.k)[members.codes] * members.weights[:, None]

    def leads_in(lines: np.ndarray) -> np.ndarray:
        lines = lines[:, rows]
        gaps = ratio(lines @ shares, members.masses) - lines.mean(axis=1, keepdims=True)
        return np.nan_to_num(np.abs(ratio(gaps, lines.std(axis=1, keepdims=True))))

    leads = by_blocks(leads_in, problem.prepared.matrix.T[: len(names)])
    telling = np.argsort(-leads, axis=0)[: math.ceil(NAMING_COLUMNS / members.k)]
    return set(names) - {names[place] for place in telling.ravel()}


def _generator(problem: Problem) -> np.random.Generator:
    return np.random.default_rng([problem.options.seed, 2])


def _glossary(problem: Problem) -> Glossary:
    preparation = problem.preparation
    scales = {scale.name: preparation.scale_words(scale.name) for scale in preparation.word_scales}
    return Glossary(problem.table.questions, scales)


def _assign(
    encoder: Encoder, centres: np.ndarray, ids: np.ndarray, frame: pd.DataFrame
) -> Assigned:
    """Give each row of a batch, which may lack some clusters, to the nearest centre."""
    prepared, rows = encoder.encode(frame)
    labels, numbers = rows.labels(centres) if rows.count else np.empty(0, int), np.sort(ids)
    codes = np.searchsorted(numbers, ids)[labels]
    members = Membership(numbers, np.arange(rows.count), codes, rows.weights)
    return encoder.preparation.clean(frame)[prepared.placed], members


def _placed_rows(problem: Problem) -> pd.DataFrame:
    cleaned, placed = problem.preparation.clean(problem.table.frame), problem.prepared.placed
    index = cleaned.index
    if (
        index.dtype.kind in "iu"
        and problem.options.show_rows
        and not index.equals(pd.RangeIndex(len(index)))
    ):
        cleaned.index = "index " + index.astype(str)  # these are not places in the table
    return cleaned if placed.all() else cleaned[placed]


def _point_columns(problem: Problem) -> list[str]:
    """The names of the columns of `to_points`."""
    numbers, categories = problem.preparation.numbers, problem.preparation.categories
    names = [number.name for number in numbers]
    for category, codes in zip(categories, problem.prepared.matrix.T[len(numbers) :], strict=True):
        levels = (*category.levels, "other")
        names += [f"{category.name}: {levels[int(code)]}" for code in np.unique(codes)]
    return names
