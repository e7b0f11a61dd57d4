"""Move a problem from one sample of a table to another. In memory, there is only the one."""

from dataclasses import replace

import numpy as np

from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.analysis.source import Source
from kmeans_toolkit.model.encoding import Encoder
from kmeans_toolkit.reading.table import Table


def encoder_of(problem: Problem) -> Encoder:
    """What makes rows like `problem.rows` from any other part of the table."""
    weight = next((column.name for column in problem.columns if column.role == "weight"), None)
    return Encoder(problem.preparation, problem.distance, weight)


def on_table(problem: Problem, table: Table) -> Problem:
    """The same roles, preparation and distance, applied to these rows."""
    if table is problem.table:
        return problem
    prepared, rows = encoder_of(problem).encode(table.frame)
    return replace(problem, table=table, prepared=prepared, rows=rows)


def on_drawn_rows(problem: Problem, source: Source) -> tuple[Problem, np.ndarray | None]:
    """The problem on the rows that the source draws, and how many each placed one stands for.

    Those are their inverse-probability weights, or None if every row was drawn.
    """
    if (drawn := source.draw(encoder_of(problem), problem.prepared, problem.rows)) is None:
        return problem, None
    problem = on_table(problem, drawn[0])
    rows, stands_for = problem.rows, drawn[1][problem.prepared.placed]
    if (stands_for == 1).all():
        return problem, None
    return replace(problem, rows=rows.metric.hold(rows.data, rows.weights * stands_for)), stands_for


def in_proportion(
    labels: np.ndarray, stands_for: np.ndarray, sizes: np.ndarray, seed: int
) -> np.ndarray:
    """Positions of drawn rows, resampled within each cluster so that they need no weights."""
    rng, chosen = np.random.default_rng([seed, 4]), []
    for cluster, size in enumerate(sizes):
        odds = stands_for * (labels == cluster)
        quota = int(np.ceil(size * len(labels) / sizes.sum()))
        chosen.append(rng.choice(len(labels), quota, p=odds / odds.sum()))
    return np.concatenate(chosen)


def on_placed_rows(problem: Problem, positions: np.ndarray) -> Problem:
    """The problem on some of its placed rows."""
    frame = problem.table.frame[problem.prepared.placed].iloc[positions]
    return on_table(problem, replace(problem.table, frame=frame))
