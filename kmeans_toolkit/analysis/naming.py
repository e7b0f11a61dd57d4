"""Which names the clusters are given by the user, and which they keep from an earlier model."""

from collections.abc import Iterable, Mapping, Set

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.names import Origin
from kmeans_toolkit.model.saved import Model, SavedCluster
from kmeans_toolkit.options import Options
from kmeans_toolkit.reading.hints import name_words
from kmeans_toolkit.wording import spoken


def given_names(options: Options, ids: Iterable[int]) -> dict[int, str]:
    """The `names` option by cluster number, for these clusters."""
    numbers = sorted(ids)
    if isinstance(options.names, dict):
        if unknown := sorted(set(options.names) - set(numbers)):
            raise InputError(f"names has cluster {unknown[0]}, but the clusters are {numbers}.")
        return distinct(options.names)
    if len(options.names) > len(numbers):
        raise InputError(
            f"names has {len(options.names)} names for {len(numbers)} clusters. "
            f"Give at most {len(numbers)}, or set k."
        )
    return distinct(dict(zip(numbers, options.names, strict=False)))


def distinct(names: Mapping[int, str]) -> dict[int, str]:
    """The names that are not blank. Two that are alike are refused, as they would merge in use."""
    named = {number: name for number, name in sorted(names.items()) if name.strip()}
    holders: dict[str, int] = {}
    for number, name in named.items():
        if (first := holders.setdefault(name.strip().casefold(), number)) != number:
            raise InputError(
                f"Clusters {first} and {number} cannot both be called {name!r}. Give another name."
            )
    return named


def names_by_number(options: Options, previous: Model | None) -> dict[int, str]:
    """The `names` option by cluster number, whether or not those clusters exist."""
    if isinstance(options.names, dict):
        return dict(options.names)
    if previous is None:
        return dict(enumerate(options.names, 1))
    numbers = _numbers(options.names, previous)
    return {n: name for n, name in zip(numbers, options.names, strict=True) if n > 0}


def names_since(options: Options, previous: Model, last_id: int) -> dict[int, str]:
    """The `names` option by cluster number, with the names of clusters that are gone.

    Parameters
    ----------
    options : Options
    previous : Model
    last_id : int
        The highest number ever given, today's included.
    """
    names = names_by_number(options, previous)
    if unknown := [number for number in names if number > last_id]:
        raise InputError(
            f"names has {names[unknown[0]]!r} for cluster {unknown[0]}, but the numbers given so "
            f"far end at {last_id}. Leave it out, or give the names by cluster number."
        )
    return distinct(names)


def _numbers(names: tuple[str, ...], previous: Model) -> list[int]:
    """A cluster number for each name: that of the cluster which has it, or else the next along."""
    holders, anchors = previous.names, {}
    for place, name in enumerate(names):
        if holder := next((n for n, held in holders.items() if held == name), None):
            anchors[place] = holder
            del holders[holder]
    if not anchors:
        if min(holders) > len(names):  # every cluster that the list once named is gone
            return list(range(1, len(names) + 1))
        return [*holders, *range(previous.last_id + 1, previous.last_id + len(names))][: len(names)]
    numbers = []
    for place in range(len(names)):
        anchor = max((other for other in anchors if other <= place), default=min(anchors))
        number = anchors[anchor] + place - anchor
        taken = place not in anchors and (number in anchors.values() or number in numbers)
        numbers.append(0 if taken else number)  # which no cluster has
    return numbers


def origin_of(cluster: SavedCluster, features: Iterable[str]) -> Origin:
    """Who wrote an earlier cluster's name, and what it speaks of."""
    if cluster.named_by_user is not None:
        return Origin(cluster.named_by_user, cluster.named_after, cluster.named_by_value)
    # Format 1 recorded neither. Whoever wrote it, a name that mentions a column is about it.
    said = f" {' '.join(name_words(cluster.name))} "
    columns = [c for c in features if f" {' '.join(name_words(spoken(c)))} " in said]
    return Origin(None, tuple(columns))


def still_holds(origin: Origin, reranked: Set[str], moved: Set[str]) -> bool:
    """Whether an earlier cluster's name can be kept. One that the user gave always can.

    Parameters
    ----------
    origin : Origin
    reranked, moved : set of str
        The columns in which the cluster's rank among the others has changed, and in which its own
        values have moved.
    """
    if not origin.columns:  # a generated one is then a placeholder, such as "Only 2 rows"
        return origin.by_user is not False
    return (reranked | moved if origin.by_value else reranked).isdisjoint(origin.columns)
