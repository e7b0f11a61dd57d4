"""Open models that earlier releases stored, so that they place rows as they did."""

from typing import Any

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.drift import Baseline
from kmeans_toolkit.preparation.cleaning import as_numbers
from kmeans_toolkit.preparation.features import Preparation
from kmeans_toolkit.reading.table import Table

FORMAT = 2
_LARGEST_FRACTION = 2  # ordinary values above this were not a workbook's percentages
_HALFWAY = 10  # between the two readings, on a log scale


def migrate(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored model's JSON in the current format, one step for each released format.

    A new field needs a step only if its default is wrong for older models.
    """
    if stored.get("format") == 1:
        stored = stored | {"format": 2, "percent_points": True}
    return stored


def in_percent_points(table: Table, preparation: Preparation, baseline: Baseline) -> pd.DataFrame:
    """The table's frame for a model of format 1, which read the text 21% as 21.

    It read a workbook's 21% as 0.21, and did not record which kind of file it had seen. So a
    column stays a fraction where the model's own values show that it was one.
    """
    frame = table.frame.copy(deep=False)
    for position, name in enumerate(preparation.features):
        if name not in table.percent_columns:
            continue
        points = pd.Series((as_numbers(frame[name]) * 100).round(10), frame.index)
        if position < len(preparation.numbers):
            size = _ordinary_size(preparation, baseline, position)
            was_fraction = size <= _LARGEST_FRACTION and (
                points[points != 0].abs().median() > _HALFWAY * size
            )
        else:
            category = preparation.categories[position - len(preparation.numbers)]
            unseen = [category.encode(c) == len(category.levels) for c in (frame[name], points)]
            was_fraction = unseen[0].sum() < unseen[1].sum()
        if not was_fraction:
            frame[name] = points
    return frame


def _ordinary_size(preparation: Preparation, baseline: Baseline, position: int) -> float:
    """How far from zero a feature's values lay, one deviation out, in its own unit."""
    number = preparation.numbers[position]
    if preparation.scale == "rows":  # that baseline has no units
        return abs(number.fill)
    edges = baseline.means[position] + baseline.spreads[position] * np.array([-1, 1])
    return float(abs(number.scaling.backward(edges)).max())
