"""The steps of an analysis, in order."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.caveats import find_caveats, noun_for
from kmeans_toolkit.analysis.far_groups import with_far_groups
from kmeans_toolkit.analysis.fitting import Fitted, choose_for, fit_table, stability_of
from kmeans_toolkit.analysis.numbering import Numbering, number_clusters
from kmeans_toolkit.analysis.problem import Problem, set_up
from kmeans_toolkit.analysis.progress import Progress
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.analysis.steps import CellCounts, preparation_steps
from kmeans_toolkit.engine.lloyd import too_few_rows
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.explain import Explanation, explain_clusters
from kmeans_toolkit.explain.changes import tell_changes
from kmeans_toolkit.explain.drift import Baseline
from kmeans_toolkit.model.saved import FORMAT, Model, SavedCluster, lengths, on_every_row, reach_of
from kmeans_toolkit.options import Options
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.coordinates import to_points
from kmeans_toolkit.selection.silhouette import Silhouette, silhouette_table
from kmeans_toolkit.spark import is_spark


def analyze(source: Any, **options: Any) -> Analysis:
    """Find and describe the groups in a table: a file, a bundled name, a frame or an array.

    `kmeans_toolkit.Options` lists the options.
    """
    parsed = Options.parse(options)
    if parsed.spark or is_spark(source):
        from kmeans_toolkit.analysis.distributed import analyze_on_spark

        return analyze_on_spark(source, parsed)
    with Progress(steps=5) as progress:
        progress.begin("Reading and preparing the table")
        previous = Model.load(parsed.previous) if parsed.previous else None
        problem = with_far_groups(set_up(source, parsed))
        if parsed.k != "auto" and (distinct := problem.rows.distinct(parsed.k)) < parsed.k:
            raise too_few_rows(parsed.k, distinct)
        progress.begin("Choosing k")
        return conclude(problem, choose_for(problem), previous, progress)


def conclude(
    problem: Problem, choice: Choice, previous: Model | None, progress: Progress
) -> Analysis:
    """The steps that depend on k."""
    with one_blas_thread():
        progress.begin("Fitting every row")
        fitted = fit_table(problem, choice)
        numbering = number_clusters(problem, fitted.fit.labels, previous)
    return describe(problem, choice, fitted, numbering, progress)


def describe(
    problem: Problem, choice: Choice, fitted: Fitted, numbering: Numbering, progress: Progress
) -> Analysis:
    """The steps that follow the fit."""
    options, rows, prepared = problem.options, problem.rows, problem.prepared
    frame, preparation = problem.table.frame, problem.preparation
    fit, ids = fitted.fit, numbering.ids.tolist()

    with one_blas_thread():
        progress.begin("Checking stability")
        sample = rows.subset(choice.sample, choice.sample_weights)
        sampled_labels = fit.labels[choice.sample]
        values = silhouette_table(sample, [sampled_labels])[0]
        silhouette = Silhouette(values, numbering.ids[sampled_labels], sample.weights)
        stability = dict(
            sorted(zip(ids, stability_of(sample, fitted, options.seed).tolist(), strict=True))
        )

    progress.begin("Describing the clusters")
    distances = lengths(rows.own_costs(fit.centres, fit.labels), rows.metric)
    central = {} if fitted.exemplars is None else dict(zip(ids, fitted.exemplars, strict=True))
    numbers = numbering.ids[fit.labels]
    explanation = explain_fit(problem, numbers, distances, numbering.names, central)
    described = {cluster.number: cluster for cluster in explanation.clusters}
    clusters = tuple(
        SavedCluster(number, described[number].name, described[number].size, tuple(centre), reach)
        for number, centre, reach in zip(
            ids, fit.centres.tolist(), reach_of(distances, fit.labels, fit.k), strict=True
        )
    )
    baseline = Baseline.of(preparation, prepared)
    central_rows = frame.index[np.flatnonzero(prepared.placed)[list(central.values())]]
    return Analysis(
        table=problem.table,
        options=options,
        columns=problem.columns,
        labels=on_every_row(numbers, prepared, frame.index, "cluster"),
        inertia=fit.inertia,
        model=Model(FORMAT, preparation, problem.distance, clusters, baseline, numbering.last_id),
        choice=choice,
        explanation=explanation,
        silhouette=silhouette,
        stability=stability,
        exemplars=dict(sorted(zip(central, central_rows, strict=True))),
        steps=(
            *preparation_steps(preparation, CellCounts.of(preparation, frame, prepared)),
            *fitted.steps,
        ),
        warnings=tuple(find_caveats(problem, choice, fitted, explanation, stability)),
        changes=tell_changes(numbering.comparison, explanation.clusters, noun_for(choice)),
    )


def explain_fit(
    problem: Problem,
    labels: np.ndarray,
    distances: np.ndarray,
    names: Mapping[int, str],
    exemplars: Mapping[int, int] | None = None,
) -> Explanation:
    rows, placed = problem.rows, problem.prepared.placed
    cleaned = problem.preparation.clean(problem.table.frame)
    index = cleaned.index
    if (
        index.dtype.kind in "iu"
        and problem.options.show_rows
        and not index.equals(pd.RangeIndex(len(index)))
    ):
        cleaned.index = "index " + index.astype(str)  # these are not places in the table
    return explain_clusters(
        cleaned if placed.all() else cleaned[placed],
        problem.columns,
        labels,
        to_points(rows),
        _point_columns(problem),
        distances=distances,
        weights=rows.weights if rows.weighted else None,
        names=names,
        show_rows=problem.options.show_rows,
        exemplars=exemplars,
        rng=np.random.default_rng([problem.options.seed, 2]),
    )


def _point_columns(problem: Problem) -> list[str]:
    """The names of the columns of `to_points`."""
    numbers, categories = problem.preparation.numbers, problem.preparation.categories
    names = [number.name for number in numbers]
    for category, codes in zip(categories, problem.prepared.matrix.T[len(numbers) :], strict=True):
        levels = (*category.levels, "other")
        names += [f"{category.name}: {levels[int(code)]}" for code in np.unique(codes)]
    return names
