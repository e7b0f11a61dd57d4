"""Keep a rare, tight, distant group, whose values a column on its own would cap as strays."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.fitting import choose_for, fit_table
from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.cleaning import as_numbers
from kmeans_toolkit.preparation.features import Preparation
from kmeans_toolkit.selection.sweeping import fewest_members

_FAR = 3  # standard deviations beyond the caps
_RARE = 0.01  # a larger group stays apart even when capped
_APART = 3  # how many times further a member lies beyond the caps than from its own centre
_MOST_MEMBERS = 0.8  # of a cluster; that many must lie apart


def with_far_groups(problem: Problem) -> Problem:
    """The problem, prepared again if its caps would erase a group."""
    wider = caps_around_far_groups(problem)
    return problem.prepared_by(wider) if wider else problem


def caps_around_far_groups(problem: Problem) -> Preparation | None:
    """Wider caps, if the present ones would erase a group."""
    prepared, count = problem.prepared, problem.rows.count
    capped, fewest = np.flatnonzero(prepared.capped.any(axis=1)), fewest_members(count)
    if len(capped) < fewest or fewest > _RARE * count:
        return None
    extreme = problem.table.frame.iloc[np.flatnonzero(prepared.placed)[capped]]
    uncapped, beyond = _widened(problem.preparation, extreme), np.zeros(count)
    beyond[capped] = np.linalg.norm(
        uncapped.apply(extreme).matrix - prepared.matrix[capped], axis=1
    )
    if np.count_nonzero(beyond > _FAR) < fewest:
        return None
    loose = replace(
        problem.prepared_by(uncapped),
        options=Options.parse({"seed": problem.options.seed, "scale": "robust"}),
    )
    fit, rows = fit_table(loose, choose_for(loose)).fit, loose.rows
    is_apart = beyond > np.maximum(_FAR, _APART * np.sqrt(rows.own_costs(fit.centres, fit.labels)))
    needed = np.maximum(fewest, _MOST_MEMBERS * np.bincount(fit.labels))
    is_group = np.bincount(fit.labels, is_apart) >= needed
    is_group &= np.bincount(fit.labels, rows.weights) < _RARE * rows.weights.sum()
    members = (is_apart & is_group[fit.labels])[capped]
    return _widened(problem.preparation, extreme[members]) if members.any() else None


def _widened(preparation: Preparation, rows: pd.DataFrame) -> Preparation:
    """The preparation with caps that leave these rows alone."""
    numbers, cleaned = [], preparation.clean(rows)
    for number in preparation.numbers:
        scaling = number.scaling
        if scaling.low is not None:
            ends = np.append(as_numbers(cleaned[number.name]), [scaling.low, scaling.high])
            scaling = replace(scaling, low=float(np.nanmin(ends)), high=float(np.nanmax(ends)))
        numbers.append(replace(number, scaling=scaling))
    return replace(preparation, numbers=tuple(numbers), radius=None)
