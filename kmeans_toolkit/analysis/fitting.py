"""Choose k and the distance for a prepared table, and fit it by the method that was asked for."""

from dataclasses import replace

import numpy as np

from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.model.distance import Distance
from kmeans_toolkit.selection.choice import Choice, choose
from kmeans_toolkit.selection.coordinates import to_points
from kmeans_toolkit.selection.methods import METHODS, Fitted


def choose_for(problem: Problem, learn: bool = True) -> Choice:
    options = problem.options
    learn &= options.scale == "auto" and options.metric in ("auto", "euclidean")
    learn &= METHODS[options.method].learns_distance
    learn &= problem.preparation.ground is None  # a map would bend the distance on the ground
    rng = np.random.default_rng(options.seed)
    return choose(problem.rows, options.k_max, rng, problem.prepared.filled, learn)


def in_best_distance(
    problem: Problem, choice: Choice, *, curves: bool = True
) -> tuple[Problem, Choice]:
    """Both in the distance that was learned for the problem's k, if the evidence supports one."""
    split = choice.learner and choice.learner.split_at(problem.options.fixed_k or choice.useful_k)
    if not split:
        return problem, choice
    distance, rows = _as_distance(split.axes, problem, choice.sample), problem.rows
    metric = distance.metric(problem.preparation.n_categorical)
    rows = metric.hold(metric.prepare(rows.data), rows.given_weights)
    choice = choice.in_distance_of(split, rows, curves=curves)
    return replace(problem, distance=distance, rows=rows), choice


def fit_table(problem: Problem, choice: Choice) -> Fitted:
    options = problem.options
    k, rng = options.fixed_k or choice.useful_k, np.random.default_rng([options.seed, 1])
    return METHODS[options.method].fit(problem.rows, k, choice, options, rng)


def _as_distance(axes: np.ndarray, problem: Problem, sample: np.ndarray) -> Distance:
    """From axes for the sample's points to axes for any row, whatever levels it has."""
    count, rows = len(problem.preparation.numbers), problem.rows.subset(sample)
    levels = problem.preparation.level_counts
    blocks, flags = [axes[:count]], axes[count:]
    if levels:
        flags = flags * to_points(rows)[:, count:].max()
    for size, codes in zip(levels, rows.data.T[count:], strict=True):
        seen, times = np.unique(codes.astype(int), return_counts=True)
        own, flags = flags[: len(seen)], flags[len(seen) :]
        # A level that the sample lacks says nothing, so it lies where the average row does.
        blocks.append(np.tile(times @ own / times.sum(), (size, 1)))
        blocks[-1][seen] = own
    table = np.vstack(blocks).round(8).tolist()
    return replace(problem.distance, name="euclidean", axes=tuple(map(tuple, table)), levels=levels)
