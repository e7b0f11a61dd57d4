"""Give the clusters their numbers and given names: by size, or as an earlier model had them."""

from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.analysis.matching import Match, match_clusters
from kmeans_toolkit.analysis.moves import lost_standing, moves_of, size_moved, table_moves
from kmeans_toolkit.analysis.naming import given_names, names_since, still_holds
from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.explain.changes import Comparison, Fate, Settings
from kmeans_toolkit.model.saved import Model


@dataclass(frozen=True, eq=False)
class Numbering:
    ids: np.ndarray  # for each fitted cluster
    last_id: int
    names: dict[int, str]  # given or kept; the other clusters are named after their traits
    comparison: Comparison | None = None


def number_clusters(problem: Problem, labels: np.ndarray, previous: Model | None) -> Numbering:
    sizes = np.bincount(labels)
    first_rows = [np.argmax(labels == cluster) for cluster in range(len(sizes))]
    largest_first = np.lexsort((first_rows, -sizes))
    if previous is None:
        return by_size(problem, largest_first)
    return _carry_over(problem, labels, largest_first, previous)


def by_size(problem: Problem, largest_first: np.ndarray) -> Numbering:
    ids = np.argsort(largest_first) + 1
    return Numbering(ids, len(ids), given_names(problem.options, ids.tolist()))


def _carry_over(
    problem: Problem, labels: np.ndarray, largest_first: np.ndarray, previous: Model
) -> Numbering:
    match = match_clusters(problem, labels, previous)
    old_ids = np.array([cluster.id for cluster in previous.clusters])
    ids, last_id = np.zeros(len(largest_first), int), previous.last_id
    for was, heir in match.heirs.items() if match else ():
        ids[heir] = old_ids[was]
    for new in largest_first[ids[largest_first] == 0]:
        ids[new] = last_id = last_id + 1

    fates = sorted(_fates(problem, previous, match), key=lambda fate: fate.number)
    given = names_since(problem.options, previous, last_id)
    names = {
        fate.number: fate.name
        for fate in fates
        if fate.name_holds and not fate.gone and fate.name not in given.values()
    }
    names |= {number: name for number, name in given.items() if number in ids}
    option = problem.options.names
    asked = option.values() if isinstance(option, dict) else option
    agreeing = np.count_nonzero(ids[match.now] == old_ids[match.unshifted]) if match else 0
    comparison = Comparison(
        fates=tuple(fates),
        rows=len(labels),
        placed_differently=len(labels) - int(agreeing) if match else None,
        table_moves=table_moves(match) if match else (),
        settings=_settings(problem, previous),
        unused_names=tuple(name for name in asked if name not in names.values()),
    )
    return Numbering(ids, last_id, names, comparison)


def _fates(problem: Problem, previous: Model, match: Match | None) -> list[Fate]:
    rows, reranked = sum(c.size for c in previous.clusters), lost_standing(match) if match else {}
    exemplars = problem.options.method != "kmeans" or previous.distance.name == "gower"
    fates = []
    for was, cluster in enumerate(previous.clusters):
        known = cluster.id, cluster.name, cluster.size / rows
        if match is None or was not in match.heirs:
            fates.append(Fate(*known, gone=True))
            continue
        moves = moves_of(match, was, exemplars)
        unknown = set(previous.features) - set(match.model.features)
        moved = {move.column for move in moves}
        holds = still_holds(cluster.name, previous.preparation, reranked[was] | unknown, moved)
        fates.append(Fate(*known, resized=size_moved(match, was), moves=moves, name_holds=holds))
    return fates


def _settings(problem: Problem, previous: Model) -> Settings:
    now, before = problem.preparation, previous.preparation
    return Settings(
        added=tuple(name for name in now.features if name not in before.features),
        dropped=tuple(name for name in before.features if name not in now.features),
        other_scale=now.scale != before.scale,
        other_distance=problem.distance.name != previous.distance.name,
    )
