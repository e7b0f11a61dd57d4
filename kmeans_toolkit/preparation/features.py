"""From a table to the matrix that is clustered, by rules that are saved with the model."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from kmeans_toolkit.errors import InputError, RowError
from kmeans_toolkit.preparation.cleaning import (
    as_categories,
    as_numbers,
    holds_numbers,
    is_missing,
    number_columns,
)
from kmeans_toolkit.preparation.filling import Pattern
from kmeans_toolkit.preparation.geography import places_in
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.preparation.scaling import Scaling
from kmeans_toolkit.preparation.word_scales import WordScale

Scale = Literal["standard", "shared", "none", "rows"]

_BLOCK_CELLS = 200_000  # so that a block and its copies stay in the processor's cache
_FEWEST_BLOCK_ROWS = 500  # with fewer, fetching each column's part costs more than that saves


@dataclass(frozen=True)
class NumberFeature:
    """A column that is clustered on as a number."""

    name: str
    fill: float  # for a missing cell, in the column's own unit
    scaling: Scaling
    thousands: bool = False  # whole numbers, some long enough to be written with a separator


@dataclass(frozen=True)
class CategoryFeature:
    """`levels` are coded from 0, commonest first. The next code is "other"."""

    name: str
    levels: tuple[str, ...]

    def encode(self, cells: pd.Series) -> np.ndarray:
        """Each cell's code, or -1 for a blank."""
        positions, names = as_categories(cells)
        loose = {_respelled(level): code for code, level in reversed([*enumerate(self.levels)])}
        exact = {level: code for code, level in enumerate(self.levels)}
        codes = [exact.get(name, loose.get(_respelled(name), len(self.levels))) for name in names]
        return np.array([*codes, -1])[positions]


@dataclass(frozen=True)
class Prepared:
    """The matrix that is clustered, and what was done to make it."""

    matrix: np.ndarray  # placed rows x features
    placed: np.ndarray  # for each input row
    filled: np.ndarray  # like `matrix`: cells that were missing
    capped: np.ndarray  # like `matrix`: cells that lay beyond a cap
    pulled_in: np.ndarray  # for each placed row: it lay beyond the radius


@dataclass(frozen=True)
class Preparation:
    """What was learned from a table. Applying it to a row never depends on any other row.

    A cell is read in this order: `word_scales`, `zero_blanks`, `markers`. These and `value_labels`
    go by column name, and cover the descriptors too.
    """

    scale: Scale
    numbers: tuple[NumberFeature, ...]
    categories: tuple[CategoryFeature, ...]
    markers: tuple[tuple[str, tuple[float, ...]], ...] = ()  # the codes for a missing value
    fewest_cells: int = 1  # a row with fewer known features is not placed
    radius: float | None = None  # rows further from the middle are pulled in to this distance
    pattern: Pattern | None = None  # fills in missing numbers; without one, each has its `fill`
    word_scales: tuple[WordScale, ...] = ()  # numeric columns whose cells may be words
    zero_blanks: tuple[str, ...] = ()  # ticks and pivots, in which a cell with no number is 0
    value_labels: tuple[WordScale, ...] = ()  # what the codes of a category are called

    def __post_init__(self) -> None:
        if self.scale not in get_args(Scale):
            raise ValueError(f"unknown scale {self.scale!r}")
        if len(set(self.features)) < len(self.features):
            raise ValueError("a feature is listed twice")
        if not 1 <= self.fewest_cells <= len(self.features):
            raise ValueError("a row must need between one and all of the features")
        if not all(math.isfinite(number.fill) for number in self.numbers):
            raise ValueError("fill values must be finite")
        if not all(0 < len(c.levels) == len(set(c.levels)) for c in self.categories):
            raise ValueError("a category needs distinct levels")
        if self.radius is not None and not 0 < self.radius < math.inf:
            raise ValueError("the radius must be positive")
        if self.pattern and len(self.pattern.loadings) != len(self.numbers):
            raise ValueError("the pattern needs loadings for each number")

    @property
    def features(self) -> tuple[str, ...]:
        return tuple([n.name for n in self.numbers] + [c.name for c in self.categories])

    @property
    def ground(self) -> tuple[str, str] | None:
        """The first latitude and longitude that are one distance on the ground."""
        if not (longitudes := {n.name for n in self.numbers if n.scaling.wrap is not None}):
            return None
        return next((pair for pair in places_in(self.features) if pair[1] in longitudes), None)

    @property
    def n_categorical(self) -> int:
        return len(self.categories)

    @property
    def level_counts(self) -> tuple[int, ...]:
        """How many codes each category has, of which "other" is one."""
        return tuple(len(category.levels) + 1 for category in self.categories)

    def scale_words(self, name: str) -> Mapping[float, str]:
        """The words for the steps of a numeric column's scale.

        Parameters
        ----------
        name : str
            A feature or a descriptor.

        Returns
        -------
        mapping of float to str
            Lowest first. It is empty if the column has no words, and may lack some steps.
        """
        words: dict[float, str] = {}
        for scale in self.word_scales:
            if scale.name == name and name not in self.zero_blanks:
                for text, number in scale.answers:
                    words.setdefault(number, text)
        return words

    def apply(self, frame: pd.DataFrame) -> Prepared:
        """Prepare the rows of any table that has the feature columns."""
        if absent := [name for name in self.features if name not in frame.columns]:
            raise InputError(
                f"The table lacks {_listed([repr(name) for name in absent])}, which the model "
                "needs. Add or rename the missing columns."
            )
        shape, count = (len(frame), len(self.features)), len(self.numbers)
        matrix, filled, capped = np.empty(shape), np.empty(shape, bool), np.zeros(shape, bool)
        pulled_in = np.zeros(len(frame), bool)
        columns = read_numbers(frame, self.features[:count], self.word_scales, self.zero_blanks)
        step, scale = max(_BLOCK_CELLS // shape[1], _FEWEST_BLOCK_ROWS), self._scaler()
        for start in range(0, len(frame) if count else 0, step):
            rows = slice(start, start + step)
            cells = rows, slice(count)
            block = np.array([column[rows] for column in columns])
            matrix[cells], filled[cells], capped[cells] = scale(block)
            if self.pattern and filled[cells].any():
                self.pattern.fill(matrix[cells], filled[cells])
            if self.scale == "rows":
                _standardise_rows(matrix[cells], filled[cells])
            if self.radius is not None:
                pulled_in[rows] = _pull_in(matrix[cells], self.radius)
        markers = dict(self.markers)
        for position, category in enumerate(self.categories, count):
            codes = category.encode(
                without_codes(frame[category.name], markers.get(category.name, ()))
            )
            matrix[:, position], filled[:, position] = codes.clip(0), codes < 0
        placed = known_cells(filled) >= self.fewest_cells
        kept = slice(None) if placed.all() else placed
        return Prepared(matrix[kept], placed, filled[kept], capped[kept], pulled_in[kept])

    def _scaler(self) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """It scales features x rows in place, and gives them and their filled and capped cells.

        All three are transposed.
        """
        markers, numbers = dict(self.markers), list(enumerate(self.numbers))
        fill, low, high, centre, spread = np.reshape(
            [_figures(number) for number in self.numbers], (-1, 5)
        ).T[:, :, None]
        coded = {at: markers[n.name] for at, n in numbers if n.name in markers}
        bent = {at: n.scaling for at, n in numbers if n.scaling.bends}

        def scale(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            filled = ~np.isfinite(block)
            for at, codes in coded.items():
                filled[at] = is_missing(block[at], codes)
            if filled.any():
                np.copyto(block, fill, where=filled)
            capped = (block < low) | (block > high)
            if capped.any():
                block.clip(low, high, out=block)
            for at, scaling in bent.items():
                block[at] = scaling.bend(block[at])
            block -= centre
            block /= spread
            return block.T, filled.T, capped.T

        return scale

    def clean(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table in its own units, as it was understood.

        Parameters
        ----------
        frame : DataFrame
            With any of the columns.

        Returns
        -------
        DataFrame
            Scales in words are numbers, labelled codes are words, and missing codes and infinities
            are NaN.
        """
        markers = dict(self.markers)
        recoded = {scale.name for scale in self.word_scales}.union(self.zero_blanks)
        floats = frame.select_dtypes("floating")
        infinite = floats.columns[np.isinf(floats).any()]
        names = [
            name
            for name in frame.columns.tolist()
            if name in recoded
            or name in infinite
            or (name in markers and holds_numbers(frame[name]))
        ]
        cleaned = frame.copy(deep=False)
        columns = read_numbers(frame, names, self.word_scales, self.zero_blanks)
        for name, values in zip(names, columns, strict=True):
            missing = is_missing(values, markers.get(name, ()))
            if name in recoded or (missing & ~np.isnan(values)).any():
                cleaned[name] = np.where(missing, np.nan, values)
        for labels in self.value_labels:
            if labels.name in frame:
                cleaned[labels.name] = labels.words(cleaned[labels.name])
        return cleaned


def known_cells(filled: np.ndarray) -> np.ndarray:
    """How many of each row's cells were not filled in."""
    rows, columns = filled.shape
    return columns - filled.sum(axis=1) if filled.any() else np.full(rows, columns)


def read_numbers(
    frame: pd.DataFrame,
    names: Sequence[str],
    scales: Iterable[WordScale],
    zero_blanks: Iterable[str],
) -> list[np.ndarray]:
    """The named columns as numbers, in which missing codes still stand."""
    wanted = set(names)
    found = {s.name: s.numbers(frame[s.name]) for s in scales if s.name in wanted}
    found |= number_columns(frame, (name for name in names if name not in found))
    for name in wanted.intersection(zero_blanks):
        found[name] = np.where(np.isnan(found[name]), 0.0, found[name])
    return [found[name] for name in names]


def without_codes(cells: pd.Series, codes: tuple[float, ...]) -> pd.Series:
    """A category's cells, blank where they hold one of its missing codes."""
    return cells.mask(pd.to_numeric(cells, errors="coerce").isin(codes)) if codes else cells


def row_weights(frame: pd.DataFrame, columns: Sequence[Column]) -> np.ndarray | None:
    """The weight of every input row, or None if no column has that role."""
    name = next((column.name for column in columns if column.role == "weight"), None)
    if name is None:
        return None
    weights = as_numbers(frame[name]).copy()
    if len(bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        found = "blank" if np.isnan(weights[bad[0]]) else f"{weights[bad[0]]:g}"
        cause, fix = f"Weight column {name!r} is {found}", "Give every row a weight of 0 or more."
        raise RowError(f"{cause} in row {bad[0] + 1:,}. {fix}", f"{cause} in a row. {fix}")
    if not weights.any():
        raise InputError(f"Weight column {name!r} is 0 throughout. Give some rows a weight.")
    return weights


def _figures(number: NumberFeature) -> tuple[float, ...]:
    """A number's fill, caps, centre and spread."""
    scaling = number.scaling
    low = -math.inf if scaling.low is None else scaling.low
    high = math.inf if scaling.high is None else scaling.high
    return number.fill, low, high, scaling.centre, scaling.spread


def _respelled(level: str) -> str:
    """What survives a trip through a spreadsheet or a database: 01 is 1, and so is TRUE."""
    plain = re.sub(r"^0+(?=\d+$)", "", level.casefold())
    return {"true": "1", "false": "0"}.get(plain, plain)


def _pull_in(rows: np.ndarray, radius: float) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1)
    far = lengths > radius
    rows[far] *= radius / lengths[far, None]
    return far


def _standardise_rows(rows: np.ndarray, filled: np.ndarray) -> None:
    known = (~filled).sum(axis=1, keepdims=True).clip(1)
    # Starting from a known cell makes a flat row exactly zero, with no rounding noise to magnify.
    rows -= np.take_along_axis(rows, filled.argmin(axis=1)[:, None], axis=1)
    rows[filled] = 0
    rows -= rows.sum(axis=1, keepdims=True) / known
    rows[filled] = 0
    spread = np.linalg.norm(rows, axis=1, keepdims=True) / np.sqrt(known)
    rows /= np.where(spread > 0, spread, 1)


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - 6:,} more" if len(items) > 6 else ""
    return ", ".join(items[:6]) + more
