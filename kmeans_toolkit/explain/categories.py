"""A column read as categories, alike in every batch of a table's rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from kmeans_toolkit.preparation.cleaning import (
    FEWEST_SHARING,
    as_categories,
    as_numbers,
    holds_numbers,
)
from kmeans_toolkit.wording import Notation, magnitude

MOST_LEVELS = 60
MOST_NUMERIC_CLASSES = 30
BANDS = 5
_BLOCK_CELLS = 200_000  # so that a block and its copies stay in the processor's cache
_HASHED_SLOTS = 256  # keep unseen values apart, so that they do not pass for one large class

Period = Literal["year", "month"]


@dataclass(frozen=True, eq=False)
class Pooling:
    """The levels that are shown: the common values in order, then one for all the rare ones."""

    levels: tuple[str, ...]
    named: int  # how many precede the pooled level
    level_of_slot: np.ndarray

    def codes(self, slots: np.ndarray) -> np.ndarray:
        """Each slot's level, with -1 left as it is."""
        return np.append(self.level_of_slot, -1)[slots]

    def pooled(self, by_slot: np.ndarray) -> np.ndarray:
        """A cluster-by-slot table as a cluster-by-level one."""
        count = len(self.levels)
        lines = [np.bincount(self.level_of_slot, line, count)[:count] for line in by_slot]
        return np.array(lines, by_slot.dtype)


@dataclass(frozen=True)
class Categories:
    """The values seen in a column. Each has a slot, and values seen later are hashed to others."""

    values: tuple[str, ...]
    order: tuple[str, ...] = ()  # where the values have one of their own
    period: Period | None = None  # by which dates are grouped
    cuts: tuple[float, ...] = ()  # between the bands into which amounts are grouped

    @classmethod
    def learn(cls, cells: pd.Series, *, banded: bool = False) -> Self:
        """Dates are grouped into periods and, if `banded`, amounts into bands."""
        period: Period | None = None
        if is_datetime64_any_dtype(cells):
            period = "year" if cells.dt.year.nunique() > 1 else "month"
        cells = _in_periods(cells, period)
        cuts = _round_quantiles(as_floats(cells)) if banded and is_a_measure(cells) else ()
        cells, order = _in_bands(cells, cuts), []
        if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
            order = as_categories(pd.Series(cells.cat.categories))[1]
        return cls(tuple(as_categories(cells)[1]), tuple(order), period, cuts)

    @property
    def slot_count(self) -> int:
        return len(self.values) + _HASHED_SLOTS

    def slots(self, cells: pd.Series) -> np.ndarray:
        """Each cell's slot, or -1 for a blank."""
        positions, names = as_categories(_in_bands(_in_periods(cells, self.period), self.cuts))
        slots = pd.Index(self.values).get_indexer(pd.Index(names))
        hashes = pd.util.hash_array(np.array(names, object)[slots < 0])
        slots[slots < 0] = len(self.values) + hashes % _HASHED_SLOTS
        return np.append(slots, -1)[positions]

    def pool_rare(self, counts: np.ndarray) -> Pooling:
        """The levels to show, given how many rows each slot has."""
        commonest = np.argsort(-counts[: len(self.values)], kind="stable")[:MOST_LEVELS]
        kept = [slot for slot in commonest if counts[slot] >= FEWEST_SHARING]
        if self.order:
            kept.sort(key=lambda slot: self.order.index(self.values[slot]))
        else:
            kept.sort(key=lambda slot: natural_order(self.values[slot]))
        levels = [self.values[slot] for slot in kept]
        if counts[kept].sum() < counts.sum():
            levels.append("other (rare values)" if "other" in map(str.lower, levels) else "other")
        level_of_slot = np.full(self.slot_count, len(kept))
        level_of_slot[kept] = np.arange(len(kept))
        return Pooling(tuple(levels), len(kept), level_of_slot)


def as_floats(column: pd.Series) -> np.ndarray:
    """The cells as numbers, with NaN for blanks and infinities."""
    return _without_infinities(as_numbers(column))


def float_blocks(
    frame: pd.DataFrame, names: Sequence[str], rows: np.ndarray | None = None
) -> Iterator[tuple[Sequence[str], np.ndarray]]:
    """Some columns at a time, as `as_floats` reads them: their names, and a line for each."""
    step = 1 + _BLOCK_CELLS // max(len(frame if rows is None else rows), 1)
    for first in range(0, len(names), step):
        part = frame[list(some := names[first : first + step])]
        part = part if rows is None else part.iloc[rows]
        if all(dtype.kind in "iufb" for dtype in set(part.dtypes)):
            lines = part.to_numpy(np.float64, na_value=np.nan).T
        else:
            lines = np.array([as_numbers(cells) for _, cells in part.items()])
        yield some, np.ascontiguousarray(_without_infinities(lines))


def _without_infinities(values: np.ndarray) -> np.ndarray:
    return np.where(infinite, np.nan, values) if (infinite := np.isinf(values)).any() else values


def natural_order(name: str) -> list[str]:
    """A sort key under which q2 comes before q10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def is_a_measure(label: pd.Series) -> bool:
    """Whether a label's values are amounts, too many to stand for a group each."""
    if not holds_numbers(label):
        return False
    values = label.dropna().unique().astype(float)
    if len(values) <= 2 * BANDS:
        return False
    numbered_classes = np.ptp(values) == len(values) - 1 and values.min() in (0, 1)
    few = len(values) <= (60 if numbered_classes else MOST_NUMERIC_CLASSES)
    return not few or bool((values % 1).any()) or label.count() < BANDS * len(values)


def _in_periods(cells: pd.Series, period: Period | None) -> pd.Series:
    if period is None:
        return cells
    if period == "year":
        return cells.dt.year
    months = 100 * cells.dt.year + cells.dt.month
    return months.map({m: f"{m // 100:.0f}-{m % 100:02.0f}" for m in months.dropna().unique()})


def _round_quantiles(values: np.ndarray) -> tuple[float, ...]:
    """Cuts between about equally full bands, rounded so that no row's own value is given."""
    cuts = np.nanquantile(values, np.arange(1, BANDS) / BANDS)
    return tuple(np.unique(cuts.round(1 - magnitude(np.ptp(cuts) or cuts[0]))).tolist())


def _in_bands(cells: pd.Series, cuts: Sequence[float]) -> pd.Series:
    if not cuts:
        return cells
    texts = [Notation(0, grouped=max(map(abs, cuts)) >= 1e4).exact(cut) for cut in cuts]
    names = [f"up to {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f"over {texts[-1]}"]
    return pd.Series(pd.cut(as_floats(cells), [-np.inf, *cuts, np.inf], labels=names))
