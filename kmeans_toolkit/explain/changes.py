"""What has changed since an earlier model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from kmeans_toolkit.explain.explanation import Cluster
from kmeans_toolkit.wording import (
    Notation,
    Unit,
    counted,
    listed,
    magnitude,
    mention,
    percent,
    shorten,
)


class Change(str):
    """A sentence about what changed.

    Attributes
    ----------
    cluster : int or None
        The number of the cluster that it is about, which may be one that is gone.
    """

    cluster: int | None

    def __new__(cls, sentence: str, cluster: int | None = None) -> Self:
        change = super().__new__(cls, sentence)
        change.cluster = cluster
        return change


@dataclass(frozen=True)
class Move:
    """A number that has risen or fallen."""

    column: str
    rose: bool
    values: tuple[float, float] | None  # the centre's, before and now, in the table's units
    relative: bool  # only against the rest of its row


@dataclass(frozen=True)
class Switch:
    """A category whose commonest value is another."""

    column: str
    before: str
    now: str


@dataclass(frozen=True)
class Fate:
    """What became of an earlier cluster, with the name and the share of the rows that it had."""

    number: int
    name: str
    share: float
    gone: bool = False
    resized: bool = False
    moves: tuple[Move | Switch, ...] = ()
    name_holds: bool = True


@dataclass(frozen=True)
class Settings:
    """How the rows were compared differently, which would otherwise read as news in the data."""

    added: tuple[str, ...]
    dropped: tuple[str, ...]
    other_scale: bool
    other_distance: bool


@dataclass(frozen=True)
class Comparison:
    """Today's clusters against those of an earlier model."""

    fates: tuple[Fate, ...]
    rows: int
    placed_differently: int | None  # None if the earlier model can place no row
    table_moves: tuple[Move, ...]
    settings: Settings
    unused_names: tuple[str, ...]  # given for clusters that are gone
    sampled: bool = False


def tell_changes(
    comparison: Comparison | None, clusters: Sequence[Cluster], noun: str, unit: Unit
) -> tuple[Change, ...]:
    """Put a comparison into sentences.

    Parameters
    ----------
    comparison : Comparison or None
    clusters : sequence of Cluster
        Today's.
    noun : str
        What the page calls a cluster.
    unit : Unit
        What it calls the rows.
    """
    if comparison is None:
        return ()
    general = map(
        Change, (_summary(comparison, noun, unit), *_other_settings(comparison.settings, unit))
    )
    today, fates = {c.number: c for c in clusters}, comparison.fates
    rows = sum(cluster.size for cluster in clusters)  # a model knows its sizes, but no weights
    changes = [
        Change(f"{noun.capitalize()} {fate.number} {sentence}", fate.number)
        for fate in fates
        for sentence in _about(fate, today.pop(fate.number, None), rows, unit)
    ]
    for number, new in today.items():
        arrival = f"({new.name}) is new, with {percent(new.size / rows)} of the {unit.many}."
        changes.append(Change(f"{noun.capitalize()} {number} {arrival}", number))
    told = {move.column for fate in fates for move in fate.moves}
    untold = [move for move in comparison.table_moves if move.column not in told]
    # Another mix of clusters moves the table's averages too, and has been told already.
    if untold and not today and not any(fate.gone or fate.resized for fate in fates):
        changes.append(Change(f"Over all {unit.many}, {_listed_moves(untold)}."))
    gone = {fate.name for fate in fates if fate.gone}
    if unused := [f"“{name}”" for name in comparison.unused_names if name not in gone]:
        changes.append(Change(f"No {noun} is left for the given {_names(unused)}."))
    return (*general, *changes)


def _names(names: list[str]) -> str:
    return f"name{'s' * (len(names) > 1)} {listed(names)}"


def _summary(comparison: Comparison, noun: str, unit: Unit) -> str:
    fates, moved = comparison.fates, comparison.placed_differently
    kept = sum(not fate.gone for fate in fates)
    rows = f"these {comparison.rows:,} {'sampled ' * comparison.sampled}{unit.many}"
    placing = f"cannot place {rows}" if moved is None else f"would place {moved:,} of {rows}"
    return (
        f"{kept} of the previous {counted(len(fates), noun)} carried over. "
        f"The previous model {placing}{' differently' * (moved is not None)}."
    )


def _other_settings(settings: Settings, unit: Unit) -> Iterator[str]:
    added, dropped = (listed(map(mention, n), limit=5) for n in (settings.added, settings.dropped))
    differences = [
        f"it also uses {added}" if added else "",
        f"it leaves out {dropped}" if dropped else "",
        "it scales the columns another way" if settings.other_scale else "",
        "it uses another distance" if settings.other_distance else "",
    ]
    if found := "; ".join(filter(None, differences)):
        yield f"This run compares {unit.many} differently, which alone can move some: {found}."


def _about(fate: Fate, cluster: Cluster | None, rows: int, unit: Unit) -> Iterator[str]:
    if cluster is None:
        yield f"({fate.name}), which held {percent(fate.share)}, is gone."
        return
    if cluster.name != fate.name:
        yield f"({cluster.name}) was called “{fate.name}”."
    if fate.resized:
        before, now = percent(fate.share), percent(cluster.size / rows)
        yield f"({cluster.name}) went from {before} to {now} of the {unit.many}."
    if fate.moves:
        yield f"({cluster.name}): {_listed_moves(fate.moves)}."


def _listed_moves(moves: Sequence[Move | Switch], limit: int = 4) -> str:
    rest = [mention(move.column) for move in moves[limit:]]
    more = [f"{listed(rest, limit=5)} also moved"] if rest else []
    return "; ".join([*map(_moved, moves[:limit]), *more])


def _moved(move: Move | Switch) -> str:
    column = mention(move.column)
    if isinstance(move, Switch):
        return f"the commonest {column} went from {shorten(move.before)} to {shorten(move.now)}"
    verb = "rose" if move.rose else "fell"
    if move.values is None:
        return f"{column} {verb}{' against the other columns' * move.relative}"
    before, now = move.values
    write = Notation(1 - magnitude(now - before)).write  # two digits of the difference
    return f"typical {column} {verb} from {write(before)} to {write(now)}"
