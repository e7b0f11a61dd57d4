"""Statistics by cluster that add up: those of two batches of rows give those of both together.

Every figure that is said to come from all rows is computed from these, wherever the rows are.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.categories import Categories, float_blocks
from kmeans_toolkit.explain.membership import Membership, ratio

# Something additive, made from rows in their own units and their clusters.
Task = Callable[[pd.DataFrame, Membership], Any]
# The sum of a task over a whole table, given the columns that the task reads.
Totalling = Callable[[Task, Sequence[str]], Any]


@dataclass(frozen=True, eq=False)
class Moments:
    """A numeric column's known cells. Each array has one entry per cluster."""

    known: np.ndarray  # cells with some weight
    masses: np.ndarray  # their weights
    sums: np.ndarray  # weighted, in `unit`
    squares: np.ndarray  # of the deviations from the cluster's mean, weighted, in `unit` squared
    unit: float  # a power of two near the largest value, which keeps squares finite and is exact
    negatives: float  # the weighted sum of the negative values, in `unit`

    @classmethod
    def of_lines(cls, lines: np.ndarray, members: Membership) -> list[Self]:
        """The moments of a block of columns; see `float_blocks`."""
        known = ~np.isnan(lines)
        gappy = ~known.all(axis=1)
        scaled = np.where(known, lines, 0.0) if gappy.any() else lines
        lowest = scaled.min(axis=1, initial=0)
        largest = np.maximum(scaled.max(axis=1, initial=np.finfo(float).tiny), -lowest)
        units = 2.0 ** (np.frexp(largest)[1] - 1)
        scaled = scaled / units[:, None]
        counts, masses = members.count(known), np.tile(members.masses, (len(lines), 1))
        masses[gappy] = members.total(known[gappy])
        sums = members.total(scaled)
        deviations = np.nan_to_num(ratio(sums, masses)).take(members.codes, axis=1)
        deviations -= scaled
        deviations[gappy] *= known[gappy]
        squares = members.total(np.square(deviations, out=deviations))
        negatives = np.minimum(scaled, 0, out=scaled) @ members.weights
        tables = counts, masses, sums, squares, units.tolist(), negatives.tolist()
        return [cls(*own) for own in zip(*tables, strict=True)]

    @property
    def means(self) -> np.ndarray:
        """In the column's own unit; NaN for a cluster with no known cell."""
        return ratio(self.sums, self.masses) * self.unit

    def __add__(self, other: "Moments") -> "Moments":
        """The pairwise update of Chan, Golub and LeVeque, which loses no digits to a large mean."""
        unit, masses = max(self.unit, other.unit), self.masses + other.masses
        mine, theirs = self.unit / unit, other.unit / unit
        gaps = self.means / unit - other.means / unit
        between = np.nan_to_num(gaps**2 * self.masses * ratio(other.masses, masses))
        return Moments(
            known=self.known + other.known,
            masses=masses,
            sums=self.sums * mine + other.sums * theirs,
            squares=self.squares * mine**2 + other.squares * theirs**2 + between,
            unit=unit,
            negatives=self.negatives * mine + other.negatives * theirs,
        )


@dataclass(frozen=True, eq=False)
class Frequencies:
    """A column's categories. The tables are cluster by slot; see `Categories`."""

    known: np.ndarray  # for each cluster, the cells that are not blank and have some weight
    counts: np.ndarray
    masses: np.ndarray

    @classmethod
    def of(cls, cells: pd.Series, categories: Categories, members: Membership) -> Self:
        slots, count = categories.slots(cells), categories.slot_count
        counts = members.tally(slots, count, weighted=False)
        return cls(members.count(slots >= 0), counts, members.tally(slots, count))

    def __add__(self, other: "Frequencies") -> "Frequencies":
        return Frequencies(
            self.known + other.known, self.counts + other.counts, self.masses + other.masses
        )


@dataclass(frozen=True, eq=False)
class Statistics:
    """The clusters' sizes and weights, and the statistics that a `Plan` asks for, by column."""

    sizes: np.ndarray
    masses: np.ndarray
    weighing: np.ndarray  # how many rows have some weight
    squared_weights: np.ndarray
    numbers: Mapping[str, Moments]
    categories: Mapping[str, Frequencies]
    classes: Mapping[str, Frequencies]

    @cached_property
    def efficiencies(self) -> np.ndarray:
        """Kish's effective sample size for each row of a cluster: 1 if its weights are equal."""
        return np.nan_to_num(ratio(self.masses**2, self.squared_weights * self.weighing))

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.sizes + other.sizes,
            self.masses + other.masses,
            self.weighing + other.weighing,
            self.squared_weights + other.squared_weights,
            {name: own + other.numbers[name] for name, own in self.numbers.items()},
            {name: own + other.categories[name] for name, own in self.categories.items()},
            {name: own + other.classes[name] for name, own in self.classes.items()},
        )


@dataclass(frozen=True)
class Plan:
    """Which columns are measured, and how. It is settled on a sample, so that batches agree."""

    numbers: tuple[str, ...]
    categories: Mapping[str, Categories]
    classes: Mapping[str, Categories]  # the label, if any, as the confusion table reads it

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.categories, *self.classes]

    def measure(self, frame: pd.DataFrame, members: Membership) -> Statistics:
        """The statistics of one batch, which must have a row."""

        def frequencies(columns: Mapping[str, Categories]) -> dict[str, Frequencies]:
            return {name: Frequencies.of(frame[name], c, members) for name, c in columns.items()}

        numbers: dict[str, Moments] = {}
        for names, lines in float_blocks(frame, self.numbers):
            numbers.update(zip(names, Moments.of_lines(lines, members), strict=True))
        return Statistics(
            members.sizes,
            members.masses,
            members.count(members.weights > 0),
            members.total(members.weights),
            numbers,
            frequencies(self.categories),
            frequencies(self.classes),
        )
