"""The steps of an analysis, in order, for a table in memory or on Spark."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kmeans_toolkit.analysis.caveats import find_caveats, noun_for
from kmeans_toolkit.analysis.describing import explain_fit
from kmeans_toolkit.analysis.far_groups import with_far_groups
from kmeans_toolkit.analysis.fitting import choose_for, fit_table, in_best_distance
from kmeans_toolkit.analysis.numbering import Numbering, number_clusters
from kmeans_toolkit.analysis.problem import Problem, set_up
from kmeans_toolkit.analysis.progress import Progress
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.analysis.sampling import (
    encoder_of,
    in_proportion,
    on_drawn_rows,
    on_placed_rows,
    on_table,
)
from kmeans_toolkit.analysis.solutions import Rivals
from kmeans_toolkit.analysis.source import Source, open_source
from kmeans_toolkit.analysis.steps import CellCounts, preparation_steps
from kmeans_toolkit.analysis.weighing import weigh_columns
from kmeans_toolkit.engine.lloyd import too_few_rows
from kmeans_toolkit.engine.threads import one_blas_thread
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.changes import tell_changes
from kmeans_toolkit.explain.drift import Baseline
from kmeans_toolkit.model.saved import FORMAT, Model, SavedCluster, lengths, on_every_row, reach_of
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.logs.owners import log_warnings
from kmeans_toolkit.preparation.logs.summary import recipe_of
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.selection.methods import Fitted
from kmeans_toolkit.wording import Unit


@dataclass(frozen=True, eq=False)
class Study:
    """All that is settled before clusters are fitted. Any k can be concluded from it."""

    source: Source
    problem: Problem  # on the drawn rows, which in memory are all of them
    stands_for: np.ndarray | None  # how many rows each drawn one stands for, if not only itself
    choice: Choice
    previous: Model | None
    rivals: Rivals  # which keep the problem and the choice from before any distance was learned

    def under(self, options: Options) -> Self:
        """The same study under options that differ only in `k` or `names`."""
        problem, choice = replace(self.rivals.problem, options=options), self.rivals.choice
        ks, earlier = options.compared_ks, self.previous.k if self.previous else None
        if not options.fixed_k:
            choice = replace(choice, preferred_k=self.rivals.preferred(ks, earlier))
        problem, choice = in_best_distance(problem, choice)
        return replace(self, problem=problem, choice=choice)


@dataclass(frozen=True, eq=False)
class Solution:
    """The clusters for one k: fitted, numbered and described."""

    fitted: Fitted
    numbering: Numbering
    reaches: list[float]  # for each fitted cluster; see `SavedCluster.reach`
    explanation: Explanation


def analyze(source: Any, **options: Any) -> Analysis:
    """Find and describe the groups in a table.

    Parameters
    ----------
    source : path, str, DataFrame, array or Spark DataFrame
        A file, the name of a bundled table, or the rows themselves.
    **options
        Any of `kmeans_toolkit.Options`, such as `k`, `features`, `label` or `scale`. With none,
        the columns' roles, their scaling and the number of clusters come from the table.

    Returns
    -------
    Analysis

    Raises
    ------
    InputError
        If the table or an option cannot be used. The message gives the fix.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze("iris", k=3)
    >>> analysis.k, analysis.rows
    (3, 150)
    """
    parsed = Options.parse(options)
    with Progress(steps=5) as progress:
        progress.begin("Reading and preparing the table")
        previous = Model.load(parsed.previous) if parsed.previous else None
        table, parsed = open_source(source, parsed, previous)
        with table.working():
            return conclude(study_table(table, parsed, previous, progress), progress)


def study_table(
    source: Source, options: Options, previous: Model | None, progress: Progress
) -> Study:
    """The steps that do not depend on k: prepare the rows, and weigh the evidence for each k."""
    problem, stands_for = on_drawn_rows(set_up(source.sample, options), source)
    problem = with_far_groups(problem)
    _check_k(problem)
    progress.begin("Choosing k")
    choice = choose_for(problem)
    choice = replace(choice, sampled=choice.sampled or stands_for is not None)
    rivals = Rivals(problem, choice, stands_for)
    return Study(source, problem, stands_for, choice, previous, rivals).under(options)


def _check_k(problem: Problem) -> None:
    k = problem.options.fixed_k or max(problem.options.compared_ks or [1])
    if (distinct := problem.rows.distinct(k)) < k:
        raise too_few_rows(k, distinct)


def solve(study: Study, progress: Progress) -> Solution:
    """Fit the k that the options give, or else the chosen one, and describe its clusters."""
    problem, source, rows = study.problem, study.source, study.problem.rows
    progress.begin("Fitting every row")
    with one_blas_thread():
        fitted = fit_table(problem, study.choice)
        fit, sizes = source.refine(encoder_of(problem), fitted.fit, rows)
        fitted = replace(fitted, fit=fit)
        # Matching and quantiles take no account of how many rows a drawn one stands for.
        even: np.ndarray | slice = slice(None)
        matched = problem
        if study.stands_for is not None:
            even = in_proportion(fit.labels, study.stands_for, sizes, problem.options.seed)
            matched = on_placed_rows(problem, even)
        numbering = number_clusters(matched, fitted, fit.labels[even], sizes, study.previous)

    progress.begin("Describing the clusters")
    distances = lengths(rows.own_costs(fit.centres, fit.labels), rows.metric)
    explanation = explain_fit(source, problem, fitted, numbering, distances)
    reaches = reach_of(distances[even], fit.labels[even], fit.k)
    return Solution(fitted, numbering, reaches, explanation)


def conclude(study: Study, progress: Progress) -> Analysis:
    """The steps that depend on k."""
    source, problem, choice = study.source, study.problem, study.choice
    solution = solve(study, progress)
    fitted, numbering, explanation = solution.fitted, solution.numbering, solution.explanation
    progress.begin("Checking stability")
    with one_blas_thread():
        silhouette, stability = study.rivals.validate(choice, fitted, numbering.ids)

    even = on_table(problem, source.sample)  # whose counts need no weights
    model, noun = _model(even, study.problem, solution), noun_for(choice)
    counts = CellCounts.of(even.preparation, even.table.frame, even.prepared)
    sampled = study.stands_for is not None
    prepared = preparation_steps(even.preparation, counts, sampled=sampled, unit=even.options.unit)
    caveats = list(find_caveats(even, choice, fitted, explanation, stability))
    unit = Unit.of(problem.options.unit)
    about_table = (*log_warnings(even.table.frame), *even.table.skipped)
    index = problem.table.frame.index
    labels = on_every_row(numbering.ids[fitted.fit.labels], problem.prepared, index, "cluster")
    central = numbering.by_number(fitted.exemplars)
    central_rows = index[np.flatnonzero(problem.prepared.placed)[list(central.values())]]
    return Analysis(
        source=source,
        table=problem.table,
        options=problem.options,
        columns=problem.columns,
        labels=source.labels(model, labels),
        inertia=fitted.fit.inertia,
        model=model,
        choice=choice,
        explanation=explanation,
        weighing=weigh_columns(model, explanation),
        silhouette=silhouette,
        stability=stability,
        exemplars=dict(zip(central, central_rows, strict=True)),
        steps=(*source.steps(problem.table), *prepared, *fitted.steps),
        warnings=(*about_table, *fitted.warnings, *(c.sentence(noun, unit) for c in caveats)),
        notices=(*about_table, *(c.sentence(noun, unit) for c in caveats if c.is_notice)),
        changes=tell_changes(numbering.comparison, explanation.clusters, noun, unit),
        rivals=study.rivals,
    )


def _model(problem: Problem, drawn: Problem, solution: Solution) -> Model:
    numbering, fit = solution.numbering, solution.fitted.fit
    centres, mapped = fit.centres, fit.centres[:, :0]
    if problem.distance.axes:
        plain = drawn.plain_rows
        centres, mapped = plain.metric.centres(plain, fit.labels, fit.k), centres
    described = {cluster.number: cluster for cluster in solution.explanation.clusters}
    origins = {number: cluster.origin for number, cluster in described.items()} | numbering.origins
    clusters = tuple(
        SavedCluster(
            id=number,
            name=described[number].name,
            size=described[number].size,
            centre=tuple(centre),
            reach=reach,
            named_by_user=origins[number].by_user,
            named_after=origins[number].columns,
            named_by_value=origins[number].by_value,
            mapped=tuple(place),
        )
        for number, centre, place, reach in zip(
            numbering.ids.tolist(), centres.tolist(), mapped.tolist(), solution.reaches, strict=True
        )
    )
    baseline = Baseline.of(problem.preparation, problem.prepared)
    features = set(problem.preparation.features)
    return Model(
        FORMAT,
        problem.preparation,
        problem.distance,
        clusters,
        baseline,
        numbering.last_id,
        recipe=recipe_of(problem.table),
        units={name: unit for name, unit in problem.table.units.items() if name in features},
    )
