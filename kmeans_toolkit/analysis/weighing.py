"""What a model's distance says about the columns, and about the clusters' kinship."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.model.saved import Model, lengths

_DIFFERS = 0.1  # the share of a column's variance that lies between the clusters
_COUNTS = 0.25  # a column's weight, as a share of the largest
_APART = 1.5  # how many times further families lie from each other than their members do
_MOST_RELATED = 12  # past this many clusters, a list of relatives is no help


@dataclass(frozen=True)
class Weighing:
    """The features of a learned distance, those that separate the clusters best first."""

    made: tuple[str, ...]
    set_aside: tuple[str, ...]  # these neither differ between clusters nor weigh in the distance


def weigh_columns(model: Model, explanation: Explanation) -> Weighing | None:
    if not model.distance.axes:
        return None
    axes, count = np.array(model.distance.axes), len(model.preparation.numbers)
    weights = list(np.linalg.norm(axes[:count], axis=1) * model.baseline.spreads[:count])
    for places in np.split(axes[count:], np.cumsum(model.distance.levels))[:-1]:
        weights.append(np.sqrt(places.var(axis=0).sum()))
    heavy = dict(zip(model.features, np.array(weights) >= _COUNTS * max(weights), strict=True))
    used = {
        name: heavy[name] or share >= _DIFFERS for name, share in explanation.separation.items()
    }
    return Weighing(tuple(filter(used.get, used)), tuple(n for n in used if not used[n]))


def close_relatives(model: Model) -> tuple[tuple[int, ...], ...]:
    """Families of clusters, by single linkage of the centres, cut at its largest relative step."""
    if not 3 <= model.k <= _MOST_RELATED:
        return ()
    apart = lengths(model.metric.hold(model.centres).costs(model.centres), model.metric)
    tree = minimum_spanning_tree(np.triu(apart + apart.T + 1e-6, 1)).toarray()
    links = np.sort(tree[tree > 0])
    steps = links[1:] / links[:-1]
    if steps.max() < _APART:
        return ()
    families = connected_components((tree > 0) & (tree <= links[steps.argmax()]), False)[1]
    numbers = np.array([cluster.id for cluster in model.clusters])
    found = (sorted(numbers[families == family].tolist()) for family in np.unique(families))
    return tuple(sorted(tuple(members) for members in found if len(members) > 1))
