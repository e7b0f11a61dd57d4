"""Choose k for a prepared table, and fit it by the method that was asked for."""

from dataclasses import dataclass, replace

import numpy as np

from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.engine.lloyd import Fit
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.search import Search
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.selection import exemplars
from kmeans_toolkit.selection.choice import Choice, choose
from kmeans_toolkit.selection.stability import measure_stability
from kmeans_toolkit.wording import counted

_STABILITY_ROWS = 3_000
_MEDOID_STABILITY_ROWS = 600


@dataclass(frozen=True, eq=False)
class Fitted:
    fit: Fit
    exemplars: np.ndarray | None = None  # the placed rows that are the centres
    steps: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def choose_for(problem: Problem) -> Choice:
    """Filled cells vary less than real ones, so complete rows alone decide, if there are enough."""
    rows, complete = problem.rows, ~problem.prepared.filled.any(axis=1)
    if not complete.all() and (rows.weights[complete] > 0).sum() >= min(rows.count / 2, 300):
        rows = rows.metric.hold(rows.data, rows.weights * complete)
    return choose(rows, problem.options.k_max, np.random.default_rng(problem.options.seed))


def fit_table(problem: Problem, choice: Choice) -> Fitted:
    options, rows = problem.options, problem.rows
    rng = np.random.default_rng([options.seed, 1])
    k = choice.useful_k if options.k == "auto" else options.k
    if options.method == "medoids":
        return _around(rows, exemplars.medoids(rows, k, rng), exemplars.MEDOID_ROWS, "k-medoids")
    if options.method == "kmeans":
        return _k_means(problem, choice, k, rng)
    found = exemplars.propagate(rows, options.preference, rng)
    if found.converged:
        return _around(rows, found.exemplars, exemplars.AFFINITY_ROWS, "affinity propagation")
    failure = (
        "Affinity propagation did not converge on any exemplars, so these clusters come from "
        "k-means instead. Try another preference."
    )
    return replace(_k_means(problem, choice, k, rng), warnings=(failure,))


def _k_means(problem: Problem, choice: Choice, k: int, rng: np.random.Generator) -> Fitted:
    options, rows = problem.options, problem.rows
    as_told = options.k != "auto" and options.scale != "auto"
    if as_told or k > len(choice.fits):
        choice = replace(choice, strays=choice.strays[:0])
    step = (
        f"{counted(len(choice.strays), 'far-out row')} joined the nearest cluster, "
        "but had no say in where the centres lie."
    )
    return Fitted(choice.fit(rows, k, Search(), rng), steps=(step,) if len(choice.strays) else ())


def _around(rows: Rows, chosen: np.ndarray, most: int, method: str) -> Fitted:
    fit = exemplars.fit_around(rows, chosen)
    if len(np.unique(fit.labels)) < fit.k:
        raise InputError(f"The rows are too alike for {fit.k} clusters. Choose a smaller k.")
    steps = [f"The clusters come from {method}, so each centre is one of the rows."]
    if rows.count > most:
        steps.append(
            f"The centres were chosen among a weighted summary of at most {most:,} rows, and every "
            "row was then given the nearest."
        )
    return Fitted(fit, chosen, tuple(steps))


def stability_of(sample: Rows, fitted: Fitted, seed: int) -> np.ndarray:
    """Exemplar methods are refitted by k-medoids: at a fixed k, it has the aim that they share."""
    if fitted.exemplars is not None:
        return measure_stability(sample, fitted.fit.centres, seed, _MEDOID_STABILITY_ROWS, _medoids)
    return measure_stability(sample, fitted.fit.centres, seed, _STABILITY_ROWS)


def _medoids(rows: Rows, k: int, rng: np.random.Generator) -> np.ndarray:
    return rows.take(exemplars.medoids(rows, k, rng))
