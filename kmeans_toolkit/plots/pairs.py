"""The pairplot."""

import re
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from kmeans_toolkit.explain.traits import bin_edges
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.clusters import MOST_IN_A_KEY, stack
from kmeans_toolkit.plots.results import (
    By,
    Result,
    colouring,
    column_titles,
    explanation_of,
    sampled,
    top_features,
)
from kmeans_toolkit.plots.scatter import dots
from kmeans_toolkit.wording import breadth

if TYPE_CHECKING:
    from seaborn import PairGrid

MOST_PAIRED = 4  # columns; more would leave each panel too small for its numbers
_SIDE = 4.8  # inches, so that its text is legible across a phone
_LETTERS_PER_INCH = 13  # at 9 points
_MOST_STEPS = 12  # a column with no more values than this is a rating or a small count
_JITTER = 0.36  # of a step either way, which leaves a lane between neighbouring values


def step_of(values: pd.Series) -> float:
    """The least gap between a column's values if it has only a few, as a rating does; else 0."""
    levels = np.unique(values.dropna())
    crowded = 1 < len(levels) <= min(_MOST_STEPS, values.count() / 3)
    return float(np.diff(levels).min()) if crowded else 0.0


def _limits(values: pd.Series, means: pd.Series) -> tuple[float, float]:
    """A range with every point in it, save those so far out that the rest would be squeezed."""
    low, high = bin_edges(values.to_numpy(), means)[[0, -1]]
    near = values[values.between(low - (high - low) / 2, high + (high - low) / 2)]
    low, high = np.nanmin([low, near.min()]), np.nanmax([high, near.max()])
    return low - (high - low) * 0.04, high + (high - low) * 0.04


def pairplot(
    result: Result, *, by: By = "cluster", columns: Sequence[str] | None = None
) -> "PairGrid":
    """A scatter plot of each pair of columns, and a histogram of each.

    Ratings and small counts are jittered, so that each cell shows how many rows it holds.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    by : {"cluster", "label"}
        What the colours stand for.
    columns : sequence of str, optional
        Numeric features. By default, the four that separate the clusters best.

    Returns
    -------
    seaborn.PairGrid

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> grid = kt.plots.pairplot(kt.analyze("iris", k=3), by="label")
    """
    from seaborn import PairGrid  # it imports SciPy's statistics, which a report need not pay for

    class Grid(PairGrid):
        def tight_layout(self, *args: Any, **kwargs: Any) -> None:
            """Margins are fixed: measuring every label costs more than the drawing does."""

    frame = _sample(result, columns)
    grid = Grid(frame, corner=True, height=_SIDE / frame.shape[1], despine=False)
    _draw(grid.figure, grid.axes, result, frame, by)
    return grid


def pairs_figure(result: Result, by: By) -> Figure:
    """The pairplot on a figure that pyplot does not know of."""
    frame, sheet = _sample(result, None), Figure(figsize=(_SIDE, _SIDE))
    cells = sheet.add_gridspec(count := frame.shape[1], count)
    panels = np.full((count, count), None)
    for column, row in combinations_with_replacement(range(count), 2):
        panels[row, column] = ax = sheet.add_subplot(cells[row, column])
        ax.tick_params(labelbottom=row == count - 1, labelleft=column == 0)
    _draw(sheet, panels, result, frame, by)
    return sheet


def _sample(result: Result, columns: Sequence[str] | None) -> pd.DataFrame:
    names = columns or top_features(result, MOST_PAIRED)
    return pd.DataFrame({name: sampled(result, name).to_numpy() for name in names})


def _draw(sheet: Figure, panels: np.ndarray, result: Result, frame: pd.DataFrame, by: By) -> None:
    count, explanation, groups = frame.shape[1], explanation_of(result), colouring(result, by)
    colours = to_rgba_array(groups.colours)[groups.codes]
    steps = frame.apply(step_of)
    rated = (steps == 1).tolist()
    shaken = frame + np.random.default_rng(0).uniform(-_JITTER, _JITTER, frame.shape) * [steps]
    limits = [_limits(shaken[name], explanation.shareable_profiles[name]) for name in frame]
    room = int(_LETTERS_PER_INCH * (_SIDE - 0.9) / count)
    names_of = column_titles(result)
    short = style.fitted(list(names_of.values()), 2 * room)
    labels = [_broken(short[names_of[name]], room) for name in frame]
    for row, column in zip(*np.tril_indices(count), strict=True):
        ax = style.axes(panels[row, column])
        if row == column:
            counts = ax.inset_axes((0, 0, 1, 0.92), sharex=ax)
            stack(counts, result, frame.columns[row], by, bins=20)
            counts.set_axis_off()
            ax.yaxis.set_visible(False)
            ax.spines["left"].set_visible(False)
        else:
            dots(ax, shaken.iloc[:, [column, row]].to_numpy(), colours, scale=1.2 / count)
            ax.set_ylim(limits[row])
        ax.set_xlim(limits[column])
        style.number_ticks(ax.xaxis, 3 + 2 * rated[column], integer=rated[column])
        style.number_ticks(ax.yaxis, 3 + 2 * rated[row], integer=rated[row])
        low, high = limits[column]  # a number at the very edge would run into the next panel's
        ax.set_xticks([x for x in ax.get_xticks() if low <= x <= high - 0.08 * (high - low)])
        text = {"color": style.INK, "fontsize": 9, **style.LITERAL}
        ax.set_xlabel(labels[column] if row == count - 1 else "", **text)
        ax.set_ylabel("" if column else labels[row], **text)
    titles = 0.15 * max(label.count("\n") + 1 for label in labels)
    left, bottom = (0.55 + titles) / _SIDE, (0.35 + titles) / _SIDE
    sheet.subplots_adjust(left, bottom, 0.98, 0.99, wspace=0.12, hspace=0.12)
    if len(groups.names) <= MOST_IN_A_KEY:
        width, names, across = 22, groups.names, 1 + (len(groups.names) > 9)
        lines = sum(len(style.wrap(name, width).splitlines()) for name in names)
        if by == "cluster" and lines * across > (9 if count == 3 else 12):  # whole names, or none
            names = [str(cluster.number) for cluster in explanation.clusters]
        entries = zip(names, groups.colours, strict=True)
        place = {"loc": "upper left", "bbox_to_anchor": (0.58, 1), "labelspacing": 0.25}
        style.legend(sheet, entries, width, ncols=across, columnspacing=0.4, **place)


def _broken(name: str, room: int) -> str:
    """A name on several lines, broken between its words even if it has no spaces."""
    if breadth(name) > room:
        name = re.sub(r"_|(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return style.wrap(name, room)
