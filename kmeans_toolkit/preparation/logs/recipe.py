"""Which of a log's columns make which columns of its summary. A model saves this."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum
from typing import Self

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.frames import unique_names


class Figure(Enum):
    """What a column of the summary says of each customer."""

    RECENCY = "recency"
    COUNT = "count"
    TOTAL_AMOUNT = "total amount"
    MEAN_AMOUNT = "mean amount"
    TENURE = "tenure"
    LINES = "lines"
    MEAN = "mean"
    SUM = "sum"
    OWN = "own value"
    COMMONEST = "commonest"


@dataclass(frozen=True)
class Recipe:
    """How a log becomes one row for each value of `per`. It holds none of those values."""

    per: str
    date: str | None = None
    order: str | None = None  # lines that agree in it count once
    amount: tuple[str, ...] = ()  # the columns to multiply
    counted: str = "lines"  # the name of the count, such as orders or sessions
    measures: tuple[str, ...] = ()
    summed: tuple[str, ...] = ()  # the measures that have a total beside their mean
    attributes: tuple[str, ...] = ()  # numbers that do not change from line to line, such as age
    categories: tuple[str, ...] = ()
    markers: tuple[tuple[str, tuple[float, ...]], ...] = ()  # a column's codes for "missing"
    day_first: bool | None = None  # how dates such as 03/04/2024 were read, if there were any
    debits: bool = False  # purchases are negative, as on a bank statement
    days: int = 0  # from the log's first date to its last, inclusive

    def __post_init__(self) -> None:
        if not all(self.amount):
            raise ValueError("a recipe's amount needs the names of its columns")

    @property
    def needed(self) -> tuple[str, ...]:
        """The columns without which a log cannot be summarised."""
        return tuple(name for name in (self.per, self.date, self.order, *self.amount) if name)

    @property
    def columns(self) -> dict[str, tuple[Figure, str]]:
        """By name, each column of the summary: its figure, and the log's column that it is of."""
        event = "order" if self.amount else "seen"
        first, last = (f"days_since_{end}_{event}" for end in ("first", "last"))
        made = [(last, Figure.RECENCY, self.date)] if self.date else []
        made.append((self.counted, Figure.COUNT, self.order or ""))
        if self.amount:
            made.append(("total_amount", Figure.TOTAL_AMOUNT, "*".join(self.amount)))
            made.append(("mean_amount", Figure.MEAN_AMOUNT, "*".join(self.amount)))
        elif self.order:
            made.append(("lines", Figure.LINES, ""))
        made += [(first, Figure.TENURE, self.date)] if self.date else []
        made += [(f"mean_{name}", Figure.MEAN, name) for name in self.measures]
        made += [
            (f"total_{name}", Figure.SUM, name) for name in self.measures if name in self.summed
        ]
        made += [(name, Figure.OWN, name) for name in self.attributes]
        made += [(name, Figure.COMMONEST, name) for name in self.categories]
        names = unique_names([self.per, *(name for name, _, _ in made)])[1:]
        return {name: (figure, of) for name, (_, figure, of) in zip(names, made, strict=True)}

    def is_summary(self, names: Collection[str], features: Collection[str]) -> bool:
        """Whether a table with these columns already has one row for each customer."""
        if set(self.needed) <= set(names):
            return self.counted in names and set(features) <= set(names)
        made = {name for name, (_, of) in self.columns.items() if name != of}
        return set(features) <= set(names) or bool(made.intersection(names) - set(self.needed))

    def for_log(self, names: Collection[str]) -> Self:
        """The recipe for another log, which may lack the columns that only describe."""
        if lacking := [name for name in self.needed if name not in names]:
            raise InputError(
                f"The model was made from a log, and this table lacks its column {lacking[0]!r}. "
                f"Give a log with {', '.join(map(repr, self.needed))}, or a table with one row "
                f"for each {self.per!r} and the columns of labels.csv."
            )
        return replace(
            self,
            measures=tuple(name for name in self.measures if name in names),
            attributes=tuple(name for name in self.attributes if name in names),
            categories=tuple(name for name in self.categories if name in names),
        )
