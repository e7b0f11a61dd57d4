"""Give the clusters their numbers and given names: by size, or as an earlier model had them."""

from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.analysis.matching import Match, match_clusters
from kmeans_toolkit.analysis.moves import moves_of, reranked_columns, size_moved, table_moves
from kmeans_toolkit.analysis.naming import given_names, names_since, origin_of, still_holds
from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.engine.ranking import rank_by_size
from kmeans_toolkit.explain.changes import Comparison, Fate, Settings
from kmeans_toolkit.explain.names import Origin
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.selection.methods import Fitted


@dataclass(frozen=True, eq=False)
class Numbering:
    ids: np.ndarray  # for each fitted cluster
    last_id: int
    names: dict[int, str]  # given or kept; the other clusters are named after their traits
    origins: dict[int, Origin]  # of those names
    comparison: Comparison | None = None

    def by_number(self, values: np.ndarray | None) -> dict[int, int]:
        """A value for each fitted cluster, in order of cluster number. Empty for None."""
        if values is None:
            return {}
        return dict(sorted(zip(self.ids.tolist(), values.tolist(), strict=True)))


def number_clusters(
    problem: Problem, fitted: Fitted, labels: np.ndarray, sizes: np.ndarray, previous: Model | None
) -> Numbering:
    """Number the clusters from 1, largest first, unless they continue those of `previous`.

    Parameters
    ----------
    problem : Problem
    fitted : Fitted
    labels : ndarray
        The cluster of each of the problem's placed rows, counted from 0.
    sizes : ndarray
        The clusters' sizes in the whole table.
    previous : Model or None

    Returns
    -------
    Numbering
    """
    # Of two equal clusters, the one whose first row comes first leads, whichever was fitted first.
    appearing = np.argsort([np.argmax(labels == cluster) for cluster in range(len(sizes))])
    ranks = rank_by_size(sizes[appearing])[np.argsort(appearing)]
    if previous is None:
        names = given_names(problem.options, (ranks + 1).tolist())
        return Numbering(ranks + 1, len(ranks), names, dict.fromkeys(names, Origin(by_user=True)))
    return _carry_over(problem, fitted, labels, np.argsort(ranks), sizes, previous)


def _carry_over(
    problem: Problem,
    fitted: Fitted,
    labels: np.ndarray,
    largest_first: np.ndarray,
    sizes: np.ndarray,
    previous: Model,
) -> Numbering:
    match = match_clusters(problem, labels, previous)
    old_ids = np.array([cluster.id for cluster in previous.clusters])
    ids, last_id = np.zeros(len(largest_first), int), previous.last_id
    for was, successor in match.successors.items() if match else ():
        ids[successor] = old_ids[was]
    for new in largest_first[ids[largest_first] == 0]:
        ids[new] = last_id = last_id + 1

    exemplars = fitted.exemplars is not None or bool(previous.distance.ranges)  # made by medoids
    fates = sorted(_fates(previous, match, exemplars), key=lambda fate: fate.number)
    given = names_since(problem.options, previous, last_id)
    taken = {name.casefold() for name in given.values()}
    names = {
        fate.number: fate.name
        for fate in fates
        if fate.name_holds and not fate.gone and fate.name.casefold() not in taken
    }
    names |= {number: name for number, name in given.items() if number in ids}
    origins = {c.id: origin_of(c, previous.features) for c in previous.clusters if c.id in names}
    origins |= dict.fromkeys(given.keys() & names.keys(), Origin(by_user=True))
    option = problem.options.names
    asked = option.values() if isinstance(option, dict) else option
    agreeing = np.count_nonzero(ids[match.now] == old_ids[match.unshifted]) if match else 0
    comparison = Comparison(
        fates=tuple(fates),
        rows=len(labels),
        placed_differently=len(labels) - int(agreeing) if match else None,
        table_moves=table_moves(match) if match else (),
        settings=_settings(problem, previous),
        unused_names=tuple(name for name in asked if name.strip() and name not in names.values()),
        sampled=len(labels) != int(sizes.sum()),
    )
    return Numbering(ids, last_id, names, origins, comparison)


def _fates(previous: Model, match: Match | None, exemplars: bool) -> list[Fate]:
    rows, reranked = (
        sum(c.size for c in previous.clusters),
        reranked_columns(match) if match else {},
    )
    fates = []
    for was, cluster in enumerate(previous.clusters):
        known = cluster.id, cluster.name, cluster.size / rows
        if match is None or was not in match.successors:
            fates.append(Fate(*known, gone=True))
            continue
        moves = moves_of(match, was, exemplars)
        unknown = set(previous.features) - set(match.model.features)
        moved = {move.column for move in moves}
        holds = still_holds(origin_of(cluster, previous.features), reranked[was] | unknown, moved)
        fates.append(Fate(*known, resized=size_moved(match, was), moves=moves, name_holds=holds))
    return fates


def _settings(problem: Problem, previous: Model) -> Settings:
    now, before = problem.preparation, previous.preparation
    return Settings(
        added=tuple(name for name in now.features if name not in before.features),
        dropped=tuple(name for name in before.features if name not in now.features),
        other_scale=now.scale != before.scale,
        other_distance=problem.distance.unmapped().name != previous.distance.unmapped().name,
    )
