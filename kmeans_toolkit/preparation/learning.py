"""Learn a table's preparation: its scalings, its categories and how to fill its gaps."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.preparation.cleaning import (
    FEWEST_SHARING,
    as_categories,
    is_missing,
    sample_rows,
)
from kmeans_toolkit.preparation.features import (
    CategoryFeature,
    NumberFeature,
    Preparation,
    Scale,
    known_cells,
    read_numbers,
    without_codes,
)
from kmeans_toolkit.preparation.filling import Pattern
from kmeans_toolkit.preparation.geography import ground_scalings
from kmeans_toolkit.preparation.roles import Column
from kmeans_toolkit.preparation.scaling import (
    Scaling,
    separate_scalings,
    share_a_unit,
    shared_scalings,
    stray_count,
    z_scores,
)
from kmeans_toolkit.preparation.word_scales import WordScale

_FEWEST_FOR_A_RADIUS = 20  # fewer rows do not show how far ordinary ones go
_FAR_RATIO, _FAR_MARGIN = 1.3, 1.5  # past the ordinary rows, as a ratio and in deviations


def learn_preparation(frame: pd.DataFrame, columns: Sequence[Column], scale: str) -> Preparation:
    """Learn how to prepare a table's features.

    Parameters
    ----------
    frame : DataFrame
    columns : sequence of Column
        From `assign_roles`.
    scale : {"auto", "robust", "standard", "none", "rows"}

    Returns
    -------
    Preparation
    """
    if scale not in (choices := ("auto", "robust", "standard", "none", "rows")):
        raise unknown("scale", scale, choices)
    sample = sample_rows(frame)
    profiled = [column for column in columns if column.role in ("feature", "descriptor")]
    numbers = [c for c in profiled if c.role == "feature" and c.kind == "number"]
    categories = [c for c in profiled if c.role == "feature" and c.kind != "number"]
    known = list(known_values(sample, numbers))
    for place, column in enumerate(numbers):
        if not len(known[place]):  # so sparse that the sample missed it
            known[place] = next(known_values(frame, [column]))
        known[place].sort()
    resolved, scalings = _learn_scalings(frame, numbers, known, scale)
    preparation = Preparation(
        resolved,
        tuple(
            NumberFeature(column.name, _middle(ordered), scaling, _has_thousands(ordered))
            for column, ordered, scaling in zip(numbers, known, scalings, strict=True)
        ),
        tuple(_learn_category(frame[column.name], column) for column in categories),
        markers=tuple((c.name, c.coding.codes.missing) for c in profiled if c.coding.codes.missing),
        word_scales=tuple(filter(None, map(_word_scale, profiled))),
        zero_blanks=tuple(column.name for column in profiled if column.coding.blank_is_zero),
        value_labels=tuple(filter(None, (_value_labels(sample, column) for column in columns))),
    )
    del known  # as large as the matrix that comes next
    trial = preparation.apply(sample)
    usual_cells = np.median(known_cells(trial.filled)) if len(trial.filled) else 1
    scaled, missing = trial.matrix[:, : len(numbers)], trial.filled[:, : len(numbers)]
    return replace(
        preparation,
        fewest_cells=math.ceil(usual_cells / 2),
        radius=_radius(scaled) if trial.capped.any() else None,
        pattern=Pattern.learn(scaled, missing) if resolved in ("standard", "shared") else None,
    )


def known_values(frame: pd.DataFrame, columns: Sequence[Column]) -> Iterator[np.ndarray]:
    """Each numeric column's values, without those that are missing, in a new array."""
    names, scales = [column.name for column in columns], filter(None, map(_word_scale, columns))
    zero_blanks = (column.name for column in columns if column.coding.blank_is_zero)
    for column, values in zip(
        columns, read_numbers(frame, names, scales, zero_blanks), strict=True
    ):
        yield values[~is_missing(values, column.coding.codes.missing)]


def _word_scale(column: Column) -> WordScale | None:
    is_number = column.kind == "number" or column.coding.blank_is_zero
    return (
        WordScale(column.name, column.coding.words) if is_number and column.coding.words else None
    )


def _value_labels(sample: pd.DataFrame, column: Column) -> WordScale | None:
    """The labels of a category's codes, but none that could point to a person."""
    if column.kind != "category" or not column.coding.words or column.coding.blank_is_zero:
        return None
    rows = sample[column.name].value_counts().to_dict()
    shared = tuple(word for word in column.coding.words if rows.get(word[1], 0) >= FEWEST_SHARING)
    return WordScale(column.name, shared) if shared else None


def _learn_scalings(
    frame: pd.DataFrame, numbers: list[Column], known: list[np.ndarray], scale: str
) -> tuple[Scale, list[Scaling]]:
    if scale == "rows" and len(known) < 3:
        raise InputError(
            f"Scale 'rows' needs at least 3 numeric features, not {len(known)}. Use scale 'auto'."
        )
    if scale in ("none", "rows"):
        return "none" if scale == "none" else "rows", [Scaling()] * len(known)
    if scale == "standard":
        return "standard", [z_scores(values) for values in known_values(frame, numbers)]
    names = [column.name for column in numbers]
    if scale == "auto" and (ground := ground_scalings(dict(zip(names, known, strict=True)))):
        own = zip(names, separate_scalings(known, learned=True), strict=True)
        return "standard", [ground.get(name, scaling) for name, scaling in own]
    if share_a_unit(names, known):
        return "shared", shared_scalings(known, learned=scale == "auto")
    return "standard", separate_scalings(known, learned=scale == "auto")


def _has_thousands(ordered: np.ndarray) -> bool:
    return bool(max(-ordered[0], ordered[-1]) >= 1000 and (np.floor(ordered) == ordered).all())


def _middle(ordered: np.ndarray) -> float:
    """The mean of the middle half: as robust as a median, but no one row's value."""
    quarter = len(ordered) // 4
    return float(ordered[quarter : len(ordered) - quarter].sum()) / (len(ordered) - 2 * quarter)


def _learn_category(cells: pd.Series, column: Column) -> CategoryFeature:
    positions, names = as_categories(without_codes(cells, column.coding.codes.missing))
    counts = np.bincount(positions[positions >= 0], minlength=len(names))
    shared = np.flatnonzero(counts >= FEWEST_SHARING)
    if not len(shared):
        raise InputError(
            f"No value of column {cells.name!r} is shared by {FEWEST_SHARING} rows or more, so it "
            "cannot form groups. Leave it out of the features, or bring more rows."
        )
    order = sorted(shared, key=lambda position: (-counts[position], names[position]))
    return CategoryFeature(str(cells.name), tuple(names[position] for position in order))


def _radius(matrix: np.ndarray) -> float | None:
    """How far out ordinary rows go, if a few rows are extreme in many columns at once."""
    if matrix.shape[1] < 2 or len(matrix) < _FEWEST_FOR_A_RADIUS:
        return None
    lengths = np.sort(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)))
    edge = lengths[-1 - stray_count(len(lengths))]
    is_far = lengths[-1] > max(_FAR_RATIO * edge, edge + _FAR_MARGIN)
    return float(1.01 * edge) if edge > 0 and is_far else None  # just clear of it
