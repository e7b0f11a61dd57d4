"""Rows as points: the maps and the pairplot."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.traits import bin_edges
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.clusters import MOST_IN_A_KEY, MOST_STACKED, stack
from kmeans_toolkit.plots.results import (
    By,
    Result,
    colouring,
    column_titles,
    explanation_of,
    require,
    sampled,
    top_features,
)
from kmeans_toolkit.wording import abridge, breadth, percent

if TYPE_CHECKING:
    from seaborn import PairGrid

MAP_SIZE = (4.8, 4.3)
_PAIRS_SIDE = 4.8  # inches, so that its text is legible across a phone
_LETTERS_PER_INCH = 13  # at 9 points
_MOST_STEPS = 12  # a column with no more values than this is a rating or a small count
_JITTER = 0.36  # of a step either way, which leaves a lane between neighbouring values


def pca(result: Result, ax: Axes | None = None, *, by: By = "cluster", loadings: int = 4) -> Axes:
    """The rows on two principal components, with centres and arrows for the heaviest columns.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    by : {"cluster", "label"}
        What the colours stand for.
    loadings : int
        The most arrows to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.pca(kt.analyze("iris", k=3))
    """
    projection = explanation_of(result).projection
    ax = _map(result, ax, projection.points, projection.centres, by)
    ax.set_aspect("equal", adjustable="datalim")
    _arrows(ax, projection.loadings.rename(column_titles(result)), projection.points, loadings)
    first, second = (f"{percent(share)} of the variance" for share in projection.explained)
    style.title_axes(ax, f"PC1: {first}", f"PC2: {second}")
    return ax


def parting(result: Result, ax: Axes | None = None, *, by: By = "cluster") -> Axes:
    """The rows in the view where the clusters part best: the first axes of a learned distance.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`, with a learned distance: its `weighing` is not None.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    by : {"cluster", "label"}
        What the colours stand for.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.parting(kt.analyze("iris", k=3))
    """
    if (view := explanation_of(result).parting) is None:
        raise InputError("This analysis kept the plain distance. Draw it with kt.plots.pca.")
    ax = _map(result, ax, view.points, view.centres, by)
    second = "Next best direction" if view.explained[1] else "PC1"
    style.title_axes(ax, "Direction that parts them best", second)
    return ax


def ground(result: Analysis, ax: Axes | None = None, *, by: By = "cluster") -> Axes:
    """The rows by longitude and latitude, with north up and in true proportions.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`, of a table that was clustered on latitude and longitude.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    by : {"cluster", "label"}
        What the colours stand for.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> import kmeans_toolkit as kt
    >>> north = [51.1, 51.3, 51.2, 51.4, 48.6, 48.8, 48.7, 48.9]
    >>> east = [-0.1, 0.2, 0.1, -0.2, 2.3, 2.1, 2.4, 2.2]
    >>> ax = kt.plots.ground(kt.analyze(pd.DataFrame({"latitude": north, "longitude": east}), k=2))
    """
    if (names := require(result, Analysis).model.preparation.ground) is None:
        raise InputError("This analysis has no latitude and longitude. Draw it with kt.plots.pca.")
    north, east = (sampled(result, name) for name in names)
    if (east % 360).std() < east.std() / 2:  # the places straddle the date line
        east %= 360
    places = pd.concat([east, north], axis=1)
    centres = places.groupby(level=0).median().reindex(result.profiles.index)
    ax = _map(result, ax, places.to_numpy(), centres.to_numpy(), by)
    ax.set_aspect(1 / np.cos(np.radians(north.clip(-85, 85).mean())), adjustable="datalim")
    style.title_axes(ax, "Longitude (east →)", "Latitude (north →)")
    return ax


def _map(result: Result, ax: Axes | None, points: np.ndarray, centres: np.ndarray, by: By) -> Axes:
    clusters, groups = explanation_of(result).clusters, colouring(result, by)
    ax = style.axes(ax, MAP_SIZE)
    _dots(ax, points, to_rgba_array(groups.colours)[groups.codes], scale=1)
    for cluster, (x, y) in zip(clusters, centres, strict=True):
        if len(clusters) <= MOST_STACKED and np.isfinite(x + y):
            ax.update_datalim([(x, y)])
            style.badge(ax, x, y, cluster.number, "" if by == "cluster" else "white")
    if by == "label" and len(groups.names) <= MOST_IN_A_KEY:
        across = max(1, 50 // (max(map(breadth, groups.names)) + 4))
        entries = zip(groups.names, groups.colours, strict=True)
        style.legend(
            ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=across, columnspacing=0.6
        )
    style.number_ticks(ax.xaxis)
    style.number_ticks(ax.yaxis)
    return ax


def _dots(ax: Axes, points: np.ndarray, colours: np.ndarray, scale: float) -> None:
    area = np.clip(9000 / len(points), 7, 26) * scale
    order = np.random.default_rng(0).permutation(len(points))  # so that no colour lies on top
    x, y = points[order].T
    ax.scatter(x, y, s=area, c=colours[order], alpha=0.65, linewidths=0, rasterized=True)


def _arrows(ax: Axes, loadings: pd.DataFrame, points: np.ndarray, count: int) -> None:
    """The heaviest columns, skipping any whose label would lie on top of another's."""
    lengths = np.hypot(loadings["PC1"], loadings["PC2"]).nlargest(50)
    reach = np.ptp(points, axis=0).max()
    tips: list[tuple[np.ndarray, float]] = []
    labels = _fitted(loadings.index, 26)
    for name in lengths.index[lengths > lengths.max() / 3]:
        tip = loadings.loc[name].to_numpy() / lengths.max() * 0.36
        half = breadth(labels[name]) / 100  # the label's half width, as a share of the map
        if len(tips) == count or any((abs(tip - at) < (half + h, 0.07)).all() for at, h in tips):
            continue
        tips.append((tip, half))
        x, y = tip * reach
        arrow = {"arrowstyle": "->", "color": style.INK, "linewidth": 0.7, "shrinkA": 0}
        ax.annotate("", (x, y), (0, 0), arrowprops=arrow).set_in_layout(False)
        backing = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8, "linewidth": 0}
        beyond = y + np.copysign(0.03 * reach, y)
        label = ax.text(x, beyond, labels[name], bbox=backing, zorder=4, **style.LITERAL)
        label.set(ha="center", va="center", fontsize=9, color=style.INK, in_layout=False)
        ax.update_datalim([(x * 1.3, y * 1.2)])


def _fitted(names: Iterable[str], room: int) -> dict[str, str]:
    """Names abridged to `room` Latin letters, or to half as many wide characters."""
    narrow, wide = abridge(names, room), abridge(names, room // 2)
    return {
        name: text if breadth(text) <= 1.2 * room else wide[name] for name, text in narrow.items()
    }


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
    from seaborn import PairGrid  # a fifth of a second, which other plots need not pay

    class Grid(PairGrid):
        def tight_layout(self, *args: Any, **kwargs: Any) -> None:
            """Margins are set below: measuring every label costs more than the drawing does."""

    groups = colouring(result, by)
    frame = pd.DataFrame(
        {c: sampled(result, c).to_numpy() for c in columns or top_features(result, 4)}
    )
    count, explanation = frame.shape[1], explanation_of(result)
    grid = Grid(frame, corner=True, height=_PAIRS_SIDE / count, despine=False)
    colours = to_rgba_array(groups.colours)[groups.codes]
    steps = frame.apply(step_of)
    rated = (steps == 1).tolist()
    shaken = frame + np.random.default_rng(0).uniform(-_JITTER, _JITTER, frame.shape) * [steps]
    limits = [_limits(shaken[name], explanation.shareable_profiles[name]) for name in frame]
    room = int(_LETTERS_PER_INCH * (_PAIRS_SIDE - 0.9) / count)
    names_of = column_titles(result)
    short = _fitted(list(names_of.values()), 2 * room)
    labels = [_broken(short[names_of[name]], room) for name in frame]
    for row, column in zip(*np.tril_indices(count), strict=True):
        ax = style.axes(grid.axes[row, column])
        if row == column:
            counts = ax.inset_axes((0, 0, 1, 0.92), sharex=ax)
            stack(counts, result, frame.columns[row], by, bins=20)
            counts.set_axis_off()
            ax.yaxis.set_visible(False)
            ax.spines["left"].set_visible(False)
        else:
            _dots(ax, shaken.iloc[:, [column, row]].to_numpy(), colours, scale=1.2 / count)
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
    left, bottom = (0.55 + titles) / _PAIRS_SIDE, (0.35 + titles) / _PAIRS_SIDE
    grid.figure.subplots_adjust(left, bottom, 0.98, 0.99, wspace=0.12, hspace=0.12)
    if len(groups.names) <= MOST_IN_A_KEY:
        width, names, across = 22, groups.names, 1 + (len(groups.names) > 9)
        lines = sum(len(style.wrap(name, width).splitlines()) for name in names)
        if by == "cluster" and lines * across > (9 if count == 3 else 12):  # whole names, or none
            names = [str(cluster.number) for cluster in explanation.clusters]
        entries = zip(names, groups.colours, strict=True)
        place = {"loc": "upper left", "bbox_to_anchor": (0.58, 1), "labelspacing": 0.25}
        style.legend(grid.figure, entries, width, ncols=across, columnspacing=0.4, **place)
    return grid


def _broken(name: str, room: int) -> str:
    """A name on several lines, broken between its words even if it has no spaces."""
    if breadth(name) > room:
        name = re.sub(r"_|(?<=[a-z])(?=[A-Z][a-z])", " ", name)
    return style.wrap(name, room)
