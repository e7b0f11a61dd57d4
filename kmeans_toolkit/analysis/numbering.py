"""Give the clusters their numbers: by size, or as an earlier model had them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.setting import Setting
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.changes import Change
from kmeans_toolkit.model import Model
from kmeans_toolkit.options import Options
from kmeans_toolkit.selection.stability import jaccard
from kmeans_toolkit.wording import counted, listed, mention, percent

_SAME_CLUSTER = 0.3  # the least overlap at which a cluster is still the earlier one


@dataclass(frozen=True, eq=False)
class Numbering:
    ids: np.ndarray  # for each fitted cluster
    last_id: int
    names: dict[int, str] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()


def number_clusters(setting: Setting, labels: np.ndarray, previous: Model | None) -> Numbering:
    sizes = np.bincount(labels)
    first_rows = [np.argmax(labels == cluster) for cluster in range(len(sizes))]
    largest_first = np.lexsort((first_rows, -sizes))
    if previous is None:
        return Numbering(np.argsort(largest_first) + 1, len(sizes))
    return _carry_over(setting, labels, largest_first, previous)


def _carry_over(
    setting: Setting, labels: np.ndarray, largest_first: np.ndarray, previous: Model
) -> Numbering:
    """Clusters match by the rows that they share, which holds even if the features have changed."""
    from scipy.optimize import linear_sum_assignment  # a slow import

    old = sorted(previous.clusters, key=lambda cluster: cluster.id)
    before = previous.predict(setting.table)[setting.prepared.placed].fillna(0).to_numpy(int)
    codes = pd.Index([cluster.id for cluster in old]).get_indexer(before)
    overlap = jaccard(labels[codes >= 0], codes[codes >= 0], len(largest_first), len(old))
    pairs = zip(
        *linear_sum_assignment(overlap * (overlap >= _SAME_CLUSTER), maximize=True), strict=True
    )
    heirs = {int(was): int(now) for now, was in pairs if overlap[now, was] >= _SAME_CLUSTER}

    ids, last_id = np.zeros(len(largest_first), int), previous.last_id
    shares, old_rows = np.bincount(labels) / len(labels), sum(cluster.size for cluster in old)
    changes = []
    for position, cluster in enumerate(old):
        share = percent(cluster.size / old_rows)
        if (heir := heirs.get(position)) is None:
            gone = f"Cluster {cluster.id} ({cluster.name}), which held {share}, is gone."
            changes.append(Change(gone, cluster.id))
            continue
        ids[heir] = cluster.id
        if share != percent(shares[heir]):
            went = f"Cluster {cluster.id} went from {share} to {percent(shares[heir])}."
            changes.append(Change(went, cluster.id))
    for new in largest_first[ids[largest_first] == 0]:
        ids[new] = last_id = last_id + 1
        arrived = f"Cluster {last_id} is new, with {percent(shares[new])} of the rows."
        changes.append(Change(arrived, last_id))
    moved = np.count_nonzero(ids[labels] != before)
    summary = (
        f"{len(heirs)} of the previous {counted(len(old), 'cluster')} carried over. "
        f"The previous model would place {moved:,} of these {len(labels):,} rows differently."
    )
    names = {old[position].id: old[position].name for position in heirs}
    general = map(Change, (summary, *_other_settings(setting, previous)))
    return Numbering(ids, last_id, names, (*general, *changes))


def _other_settings(setting: Setting, previous: Model) -> list[str]:
    """Say so if the rows were compared differently, or that would read as a change in the data."""
    now, before = setting.preparation, previous.preparation
    added = [mention(name) for name in now.features if name not in before.features]
    dropped = [mention(name) for name in before.features if name not in now.features]
    differences = [
        f"it also uses {listed(added, limit=5)}" if added else "",
        f"it leaves out {listed(dropped, limit=5)}" if dropped else "",
        "it scales the columns another way" if now.scale != before.scale else "",
        "it uses another distance" if setting.distance.name != previous.distance.name else "",
    ]
    if not (found := "; ".join(filter(None, differences))):
        return []
    return [f"This run compares rows differently, which alone can move some: {found}."]


def given_names(options: Options, ids: Iterable[int]) -> dict[int, str]:
    numbers = sorted(ids)
    if isinstance(options.names, dict):
        if unknown := sorted(set(options.names) - set(numbers)):
            raise InputError(f"names has cluster {unknown[0]}, but the clusters are {numbers}.")
        return dict(options.names)
    if len(options.names) > len(numbers):
        raise InputError(
            f"names has {len(options.names)} names for {len(numbers)} clusters. "
            f"Give at most {len(numbers)}, or set k."
        )
    return dict(zip(numbers, options.names, strict=False))
