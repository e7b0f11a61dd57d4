"""Partial aggregates of a log by customer. Those of any batches of lines add up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import reduce
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.preparation.cleaning import is_missing
from kmeans_toolkit.preparation.logs.dates import read_days
from kmeans_toolkit.preparation.logs.recipe import Recipe
from kmeans_toolkit.reading.cells import text_column
from kmeans_toolkit.reading.lines import distinct_cells, is_text_type, written_numbers
from kmeans_toolkit.reading.numerals import Cells

_NOBODY = ("-", "-1", "none", "guest", "anonymous", "unknown", "(not set)", "(blank)")


class Tally(Enum):
    """What is counted over the whole log."""

    LINES = "lines"
    UNOWNED = "lines without a customer"
    UNOWNED_AMOUNT = "their amount"
    REFUNDS = "lines of refunds"
    REFUNDED = "their amount, as a positive sum"
    UNDATED = "lines without a date"
    UNPRICED = "lines without an amount"
    CODED = "cells that hold a code for missing"


@dataclass(frozen=True, eq=False)
class Totals:
    """The frames are indexed by customer, and their columns are (what, the log's column)."""

    sums: pd.DataFrame
    lows: pd.DataFrame
    highs: pd.DataFrame
    levels: Mapping[str, pd.Series]  # for each category, the lines by customer and level
    orders: pd.MultiIndex | None  # the customers' distinct orders, until they are `closed`
    tallies: Counter[Tally]

    @classmethod
    def of(cls, lines: pa.Table, recipe: Recipe, marks: Mapping[str, str]) -> Self:
        """Aggregate a batch. `marks` has the decimal mark of each column of written numbers."""
        owners, keys = _keys(lines[recipe.per])
        owned, tallies = owners < len(keys), Counter[Tally]()
        slots = len(keys) + 1  # the last takes the lines that are nobody's

        def summed(values: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(owners, values, slots)[:-1]

        def extreme(pick: np.ufunc, values: np.ndarray) -> np.ndarray:
            found = np.full(slots, np.nan)
            pick.at(found, owners, values)
            return found[:-1]

        def numbers(name: str) -> np.ndarray:
            values = read_numbers(lines[name], marks.get(name, "."))
            if codes := dict(recipe.markers).get(name):
                tallies[Tally.CODED] += int(np.isin(values, codes).sum())
            missing = is_missing(values, codes or ())
            return np.where(missing, np.nan, values) if missing.any() else values

        tallies.update({Tally.LINES: len(lines), Tally.UNOWNED: int((~owned).sum())})
        sums, ranged, counts = {("lines", ""): summed()}, {}, owned
        if recipe.amount:
            with np.errstate(over="ignore"):
                amounts = reduce(np.multiply, map(numbers, recipe.amount))
            unpriced = ~np.isfinite(amounts)
            tallies[Tally.UNPRICED] = int((owned & unpriced).sum())
            amounts = np.where(unpriced, 0, -amounts if recipe.debits else amounts)
            refunds = owned & (amounts < 0)
            tallies[Tally.REFUNDS] = int(refunds.sum())
            tallies[Tally.REFUNDED] = -amounts[refunds].sum()
            tallies[Tally.UNOWNED_AMOUNT] = amounts[~owned].sum()
            sums["amount", ""], counts = summed(amounts), owned & ~refunds
        if recipe.date:
            days = read_days(lines[recipe.date], recipe.day_first)
            tallies[Tally.UNDATED] = int((owned & np.isnan(days)).sum())
            ranged["day", ""], ranged["any day", ""] = np.where(counts, days, np.nan), days
        for name in (*recipe.measures, *recipe.attributes):
            ranged["value", name] = values = numbers(name)
            blanks = np.isnan(values)
            sums["known", name] = sums["lines", ""] - np.bincount(owners[blanks], None, slots)[:-1]
            sums["sum", name] = summed(np.where(blanks, 0, values))
        orders = None
        if recipe.order:
            numbered = _pairs(owners, keys, lines[recipe.order], counts)
            orders, counts = numbered[0].index, counts & ~numbered[1]
        sums["count", ""] = summed(counts)  # a line without a number is an order of its own
        return cls(
            pd.DataFrame(sums, keys),
            pd.DataFrame({at: extreme(np.fmin, values) for at, values in ranged.items()}, keys),
            pd.DataFrame({at: extreme(np.fmax, values) for at, values in ranged.items()}, keys),
            {name: _pairs(owners, keys, lines[name], owned)[0] for name in recipe.categories},
            orders,
            tallies,
        )

    @classmethod
    def add(cls, parts: Sequence[Self]) -> Self:
        """The totals of several batches together."""
        first, tallies = parts[0], Counter[Tally]()
        if len(parts) == 1:
            return first
        for part in parts:
            tallies.update(part.tallies)
        orders = first.orders
        if orders is not None:
            orders = orders.append([part.orders for part in parts[1:]]).unique()
        return cls(
            pd.concat(part.sums for part in parts).groupby(level=0).sum(),
            pd.concat(part.lows for part in parts).groupby(level=0).min(),
            pd.concat(part.highs for part in parts).groupby(level=0).max(),
            {
                name: pd.concat(part.levels[name] for part in parts).groupby(level=[0, 1]).sum()
                for name in first.levels
            },
            orders,
            tallies,
        )

    def closed(self) -> Self:
        """With the orders counted and forgotten, once no other batch can share one of them."""
        if self.orders is None:
            return self
        keys, sums = self.orders.levels[0], self.sums.copy()
        counts = pd.Series(np.bincount(self.orders.codes[0], minlength=len(keys)), keys)
        sums["count", ""] += counts.reindex(sums.index, fill_value=0)
        return replace(self, sums=sums, orders=None)


def read_numbers(cells: Cells, mark: str) -> np.ndarray:
    """Any column as floats, with NaN where it holds no number."""
    if is_text_type(cells.type) or pa.types.is_decimal(cells.type):
        return written_numbers(cells, mark).astype(float, copy=False)
    return cells.cast(pa.float64(), safe=False).to_numpy()


def named_cells(cells: Cells) -> tuple[np.ndarray, pd.Index]:
    """Each cell's position (-1 if blank) among the column's names, in which 1.0 and 1 are one."""
    codes, distinct = distinct_cells(cells)
    if pa.types.is_integer(distinct.type) or pa.types.is_floating(distinct.type):
        values = pd.array(distinct.to_pandas(types_mapper=pd.ArrowDtype))
        merged, names = pd.factorize(values)
        names = pd.Index(np.asarray(names))
        return merged[codes], names
    texts = pc.utf8_trim_whitespace(distinct.cast(pa.string()).fill_null(""))
    if any(pc.any(pc.ends_with(texts, zero)).as_py() for zero in (".0", ",0")):
        texts = pc.replace_substring_regex(texts, r"^(-?\d+)[.,]0$", r"\1")
    merged, names = pd.factorize(pd.Series(text_column(texts).values))
    return merged[codes], names


def _keys(cells: Cells) -> tuple[np.ndarray, pd.Index]:
    """Each line's position among the customers. One past the last is nobody's."""
    codes, names = named_cells(cells)
    is_numeric = names.dtype.kind in "iuf"
    is_nobody = (names == -1) | names.isna() if is_numeric else names.str.lower().isin(_NOBODY)
    keys = names[~is_nobody]
    places = np.where(is_nobody, len(keys), np.cumsum(~is_nobody) - 1)
    return np.append(places, len(keys))[codes], keys


def _pairs(
    owners: np.ndarray, keys: pd.Index, cells: Cells, wanted: np.ndarray
) -> tuple[pd.Series, np.ndarray]:
    """The count of the wanted lines by customer and cell, and which lines have a cell."""
    codes, names = named_cells(cells)
    width, filled = max(len(names), 1), codes >= 0
    pairs, counts = np.unique((owners * width + codes)[wanted & filled], return_counts=True)
    index = pd.MultiIndex([keys, names], np.divmod(pairs, width), verify_integrity=False)
    return pd.Series(counts, index), filled
