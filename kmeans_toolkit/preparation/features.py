"""From a table to the matrix that is clustered, by rules that are saved with the model."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from kmeans_toolkit.errors import InputError, RowError, unknown
from kmeans_toolkit.preparation.cleaning import (
    FEWEST_SHARING,
    as_categories,
    as_numbers,
    holds_numbers,
    is_missing,
    sample_rows,
)
from kmeans_toolkit.preparation.filling import Pattern
from kmeans_toolkit.preparation.missing_codes import find_codes, sorted_values, without
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.preparation.scaling import (
    Scaling,
    separate_scalings,
    share_a_unit,
    shared_scalings,
    stray_count,
    z_scores,
)
from kmeans_toolkit.wording import counted

Scale = Literal["standard", "shared", "none", "rows"]

_BLOCK_ROWS = 8192
_SCALES = {
    "standard": "Each numeric column was standardised, so that none counts for more because of "
    "its unit.",
    "shared": "The numeric columns evidently share a unit, so their relative spreads were kept.",
    "none": "The numbers were not rescaled, so columns with a wider spread count for more.",
    "rows": "Each row was standardised, so rows are grouped by their shape and not their level.",
}


@dataclass(frozen=True)
class NumberFeature:
    name: str
    fill: float  # in the column's own unit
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
    matrix: np.ndarray  # placed rows x features
    placed: np.ndarray  # for each input row
    filled: np.ndarray  # like `matrix`: cells that were missing
    capped: np.ndarray  # like `matrix`: cells that lay beyond a cap
    pulled_in: np.ndarray  # for each placed row: it lay beyond the radius


@dataclass(frozen=True)
class Preparation:
    """What was learned from a table. Applying it to a row never depends on any other row."""

    scale: Scale
    numbers: tuple[NumberFeature, ...]
    categories: tuple[CategoryFeature, ...]
    markers: tuple[tuple[str, tuple[float, ...]], ...] = ()  # by column, descriptors included
    fewest_cells: int = 1  # a row with fewer known features is not placed
    radius: float | None = None  # rows further from the middle are pulled in to this distance
    pattern: Pattern | None = None  # fills in missing numbers; without one, each has its `fill`

    def __post_init__(self) -> None:
        if self.scale not in _SCALES:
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
    def n_categorical(self) -> int:
        return len(self.categories)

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
        columns = [as_numbers(frame[number.name]) for number in self.numbers]
        for start in range(0, len(frame) if count else 0, _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            cells = rows, slice(count)
            block = np.array([column[rows] for column in columns])
            matrix[cells], filled[cells], capped[cells] = self._scale_columns(block)
            if self.pattern:
                self.pattern.fill(matrix[cells], filled[cells])
            if self.scale == "rows":
                _standardise_rows(matrix[cells], filled[cells])
            if self.radius is not None:
                pulled_in[rows] = _pull_in(matrix[cells], self.radius)
        for position, category in enumerate(self.categories, count):
            codes = category.encode(frame[category.name])
            matrix[:, position], filled[:, position] = codes.clip(0), codes < 0
        placed = shape[1] - filled.sum(axis=1) >= self.fewest_cells
        kept = slice(None) if placed.all() else placed
        return Prepared(matrix[kept], placed, filled[kept], capped[kept], pulled_in[kept])

    def _scale_columns(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Scale features x rows in place; give it, and its filled and capped cells, transposed."""
        markers = dict(self.markers)
        filled, capped = np.empty(block.shape, bool), np.empty(block.shape, bool)
        for i, (number, values) in enumerate(zip(self.numbers, block, strict=True)):
            filled[i] = is_missing(values, markers.get(number.name, ()))
            values[filled[i]] = number.fill
            inside = number.scaling.cap(values)
            capped[i] = inside != values
            block[i] = number.scaling.forward(inside)
        return block.T, filled.T, capped.T

    def clean(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table in its own units, with markers and infinities made NaN."""
        markers = dict(self.markers)
        cleaned = frame.copy(deep=False)
        for name, cells in frame.items():
            if (name in markers and holds_numbers(cells)) or cells.dtype.kind == "f":
                values = as_numbers(cells)
                missing = is_missing(values, markers.get(name, ()))
                if (missing & ~np.isnan(values)).any():
                    cleaned[name] = np.where(missing, np.nan, values)
        return cleaned

    def describe(self, frame: pd.DataFrame, prepared: Prepared) -> tuple[str, ...]:
        """What was done to this table, in sentences."""
        marked = {
            f"{' or '.join(f'{value:.0f}' for value in values)} in {name}": int(
                np.isin(as_numbers(frame[name]), values).sum()
            )
            for name, values in self.markers
            if name in frame.columns and holds_numbers(frame[name])
        }
        filled = dict(zip(self.features, prepared.filled.sum(axis=0), strict=True))
        capped = dict(zip(self.features, prepared.capped.sum(axis=0), strict=True))
        pooled = {
            category.name: (codes == len(category.levels)).sum()
            for category, codes in zip(
                self.categories, prepared.matrix.T[len(self.numbers) :], strict=True
            )
        }
        skewed = [number.name for number in self.numbers if number.scaling.width is not None]
        typical = "the row's mean" if self.scale == "rows" else "the column's typical value"
        if self.pattern and prepared.filled[:, : len(self.numbers)].any():
            typical = "an estimate from the rest of the row"
        sentences = (
            _tally(marked, "cell", "read as missing, being a placeholder far from the real values"),
            _count((~prepared.placed).sum(), "row", "mostly empty, and left unplaced."),
            _tally(filled, "missing cell", f"filled with {typical}"),
            _count(len(skewed), "skewed column", "put on a log-like scale, so that a long tail "
                   f"does not decide the groups: {_listed(skewed)}."),
            _tally(capped, "extreme value", "capped at the edge of the ordinary range"),
            _count(prepared.pulled_in.sum(), "row", "far from the rest, and pulled in."),
            _tally(pooled, "cell", "in a rare or unseen category, and counted as “other”"),
            _SCALES[self.scale] if self.numbers else "",
            _count(self.n_categorical, "category column", "compared by whether values match."),
        )  # fmt: skip
        return tuple(filter(None, sentences))


def learn_preparation(frame: pd.DataFrame, columns: Sequence[Column], scale: str) -> Preparation:
    """Learn how to prepare the feature columns; `scale` is as in the options."""
    if scale not in (choices := ("auto", "robust", "standard", "none", "rows")):
        raise unknown("scale", scale, choices)
    sample = sample_rows(frame)
    values = numeric_values(frame, columns)
    markers = {name: codes.missing for name, codes in find_codes(values).items()}
    known = {
        column.name: without(values[column.name], markers[column.name])
        for column in columns
        if column.kind == "number" and column.role == "feature"
    }
    resolved, scalings = _learn_scalings(frame, known, markers, scale)
    thousands = [bool(abs(v).max(initial=0) >= 1000 and not (v % 1).any()) for v in known.values()]
    preparation = Preparation(
        resolved,
        tuple(map(NumberFeature, known, map(_middle, known.values()), scalings, thousands)),
        tuple(
            _learn_category(frame[column.name])
            for column in columns
            if column.role == "feature" and column.kind != "number"
        ),
        tuple((name, values) for name, values in markers.items() if values),
    )
    trial = preparation.apply(sample)
    usual_cells = np.median((~trial.filled).sum(axis=1)) if len(trial.filled) else 1
    scaled, missing = trial.matrix[:, : len(known)], trial.filled[:, : len(known)]
    return replace(
        preparation,
        fewest_cells=math.ceil(usual_cells / 2),
        radius=_radius(scaled) if trial.capped.any() else None,
        pattern=Pattern.learn(scaled, missing) if resolved in ("standard", "shared") else None,
    )


def numeric_values(frame: pd.DataFrame, columns: Sequence[Column]) -> dict[str, np.ndarray]:
    """A sorted sample of each numeric feature and descriptor."""
    sample, values = sample_rows(frame), {}
    for column in columns:
        if column.kind == "number" and column.role in ("feature", "descriptor"):
            values[column.name] = sorted_values(as_numbers(sample[column.name]))
            if not len(values[column.name]):  # so sparse that the sample missed it
                values[column.name] = sorted_values(as_numbers(frame[column.name]))
    return values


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


def _learn_scalings(
    frame: pd.DataFrame,
    known: dict[str, np.ndarray],
    markers: dict[str, tuple[float, ...]],
    scale: str,
) -> tuple[Scale, list[Scaling]]:
    columns = list(known.values())
    if scale == "rows" and len(columns) < 3:
        raise InputError(
            f"Scale 'rows' needs at least 3 numeric features, not {len(columns)}. Use scale 'auto'."
        )
    if scale in ("none", "rows"):
        return "none" if scale == "none" else "rows", [Scaling()] * len(columns)
    if scale == "standard":
        whole = ((as_numbers(frame[name]), markers[name]) for name in known)
        return "standard", [z_scores(values[~is_missing(values, of)]) for values, of in whole]
    if share_a_unit(list(known), columns):
        return "shared", shared_scalings(columns, learned=scale == "auto")
    return "standard", separate_scalings(columns, learned=scale == "auto")


def _middle(ordered: np.ndarray) -> float:
    """The mean of the middle half: as robust as a median, but no one row's value."""
    quarter = len(ordered) // 4
    return float(ordered[quarter : len(ordered) - quarter].mean())


def _learn_category(cells: pd.Series) -> CategoryFeature:
    positions, names = as_categories(cells)
    counts = np.bincount(positions[positions >= 0], minlength=len(names))
    shared = np.flatnonzero(counts >= FEWEST_SHARING)
    if not len(shared):
        raise InputError(
            f"No value of column {cells.name!r} is shared by {FEWEST_SHARING} rows or more, so it "
            "cannot form groups. Leave it out of the features, or bring more rows."
        )
    order = sorted(shared, key=lambda position: (-counts[position], names[position]))
    return CategoryFeature(str(cells.name), tuple(names[position] for position in order))


def _respelled(level: str) -> str:
    """What survives a trip through a spreadsheet or a database: 01 is 1, and so is TRUE."""
    plain = re.sub(r"^0+(?=\d+$)", "", level.casefold())
    return {"true": "1", "false": "0"}.get(plain, plain)


def _radius(matrix: np.ndarray) -> float | None:
    """How far out ordinary rows go, if a few rows are extreme in many columns at once."""
    if matrix.shape[1] < 2 or len(matrix) < 20:
        return None
    lengths = np.sort(np.linalg.norm(matrix, axis=1))
    edge = lengths[-1 - stray_count(len(lengths))]
    return float(1.01 * edge) if edge > 0 and lengths[-1] > max(1.3 * edge, edge + 1.5) else None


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


def _count(count: int, noun: str, done: str) -> str:
    return f"{counted(count, noun)} {'was' if count == 1 else 'were'} {done}" if count else ""


def _tally(counts: dict[str, int], noun: str, done: str) -> str:
    largest = sorted(filter(counts.get, counts), key=lambda name: -counts[name])
    places = _listed([f"{name} ({counts[name]:,})" for name in largest])
    return _count(sum(counts.values()), noun, f"{done}: {places}.")
