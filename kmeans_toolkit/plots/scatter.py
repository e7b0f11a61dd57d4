"""Rows as points: the PCA map and the pairplot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from kmeans_toolkit.explain.traits import bin_edges
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.clusters import MOST_IN_A_KEY, stack
from kmeans_toolkit.plots.results import (
    By,
    Result,
    colouring,
    column_labels,
    explanation_of,
    sampled,
    top_features,
)
from kmeans_toolkit.wording import abridge, percent

if TYPE_CHECKING:
    from seaborn import PairGrid

MAP_SIZE = (4.8, 4.3)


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
    explanation, groups = explanation_of(result), colouring(result, by)
    projection = explanation.projection
    ax = style.axes(ax, MAP_SIZE)
    _dots(ax, projection.points, to_rgba_array(groups.colours)[groups.codes], scale=1)
    ax.update_datalim(np.nan_to_num(projection.centres))
    ax.set_aspect("equal", adjustable="datalim")
    crowded = len(explanation.clusters) > MOST_IN_A_KEY
    for cluster, (x, y) in zip(explanation.clusters, projection.centres, strict=True):
        fill = "" if by == "cluster" else "white"
        style.badge(ax, x, y, cluster.number, fill, size=6.5 if crowded else 9)
    _arrows(ax, projection.loadings, projection.points, loadings)
    if by == "label" and len(groups.names) <= MOST_IN_A_KEY:
        across = max(2, 42 // (max(map(len, groups.names)) + 3))
        entries = zip(groups.names, groups.colours, strict=True)
        style.legend(
            ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=across, columnspacing=0.6
        )
    style.number_ticks(ax.xaxis)
    style.number_ticks(ax.yaxis)
    first, second = (f"{percent(share)} of the variance" for share in projection.explained)
    style.title_axes(ax, f"PC1: {first}", f"PC2: {second}")
    return ax


def _dots(ax: Axes, points: np.ndarray, colours: np.ndarray, scale: float) -> None:
    area = np.clip(9000 / len(points), 7, 26) * scale
    x, y = points.T
    ax.scatter(x, y, s=area, c=colours, alpha=0.65, linewidths=0, rasterized=True)


def _arrows(ax: Axes, loadings: pd.DataFrame, points: np.ndarray, count: int) -> None:
    """The heaviest columns, skipping any whose label would lie on top of another's."""
    lengths = np.hypot(loadings["PC1"], loadings["PC2"]).nlargest(50)
    reach = np.ptp(points, axis=0).max()
    tips: list[np.ndarray] = []
    labels = abridge(loadings.index, 26)
    for name in lengths.index[lengths > lengths.max() / 3]:
        tip = loadings.loc[name].to_numpy() / lengths.max() * 0.36
        if len(tips) == count or any((abs(tip - other) < (0.4, 0.07)).all() for other in tips):
            continue
        tips.append(tip)
        x, y = tip * reach
        arrow = {"arrowstyle": "->", "color": style.INK, "linewidth": 0.7, "shrinkA": 0}
        ax.annotate("", (x, y), (0, 0), arrowprops=arrow).set_in_layout(False)
        backing = {"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8, "linewidth": 0}
        beyond = y + np.copysign(0.03 * reach, y)
        label = ax.text(x, beyond, labels[name], bbox=backing, zorder=4, **style.LITERAL)
        label.set(ha="center", va="center", fontsize=8.5, color=style.INK, in_layout=False)
        ax.update_datalim([(x * 1.3, y * 1.2)])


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
    count = frame.shape[1]
    side = min(6.4, 2.5 * count + 0.6)
    grid = Grid(frame, corner=True, height=side / count, despine=False)
    colours = to_rgba_array(groups.colours)[groups.codes]
    labels = column_labels(result, frame.columns, 28)
    stagger = 11 if max(map(len, labels)) > 64 // count else 0  # points
    limits = [
        _limits(frame[name], explanation_of(result).shareable_profiles[name]) for name in frame
    ]
    for row, column in zip(*np.tril_indices(count), strict=True):
        ax = style.axes(grid.axes[row, column])
        if row == column:
            counts = ax.inset_axes((0, 0, 1, 0.92), sharex=ax)
            stack(counts, result, frame.columns[row], by, bins=20)
            counts.set_axis_off()
            ax.yaxis.set_visible(False)
            ax.spines["left"].set_visible(False)
        else:
            _dots(ax, frame.iloc[:, [column, row]].to_numpy(), colours, scale=0.5)
            ax.set_ylim(limits[row])
        ax.set_xlim(limits[column])
        style.number_ticks(ax.xaxis, 3)
        style.number_ticks(ax.yaxis, 3)
        x = labels[column] if row == count - 1 else ""
        style.title_axes(ax, x, "" if column else labels[row], size=8.5)
        ax.xaxis.labelpad += stagger * (column % 2)
        ax.yaxis.labelpad += stagger * (row % 2)
        if stagger and column == count - 1:  # or it would run off the sheet
            ax.xaxis.label.set(x=1, ha="right")
    margin = (0.7 + stagger / 72) / side
    grid.figure.subplots_adjust(margin, margin * 0.8, 0.98, 0.99, wspace=0.12, hspace=0.12)
    if len(groups.names) <= MOST_IN_A_KEY:
        width, names = 30 if count <= 2 else 44, groups.names
        lines = sum(len(style.wrap(name, width).splitlines()) for name in names)
        if by == "cluster" and lines > max(4 * count, len(names)):  # whole names, or none
            names = [f"Cluster {cluster.number}" for cluster in explanation_of(result).clusters]
        style.legend(grid.figure, zip(names, groups.colours, strict=True), width, loc="upper right")
    return grid
