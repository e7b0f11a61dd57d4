"""Rows as points on a map."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.clusters import MOST_IN_A_KEY, MOST_STACKED
from kmeans_toolkit.plots.results import (
    By,
    Result,
    colouring,
    column_titles,
    explanation_of,
    require,
    sampled,
)
from kmeans_toolkit.wording import breadth, percent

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
    dots(ax, points, to_rgba_array(groups.colours)[groups.codes], scale=1)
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


def dots(ax: Axes, points: np.ndarray, colours: np.ndarray, scale: float) -> None:
    area = np.clip(9000 / len(points), 7, 26) * scale
    order = np.random.default_rng(0).permutation(len(points))  # so that no colour lies on top
    x, y = points[order].T
    ax.scatter(x, y, s=area, c=colours[order], alpha=0.65, linewidths=0, rasterized=True)


def _arrows(ax: Axes, loadings: pd.DataFrame, points: np.ndarray, count: int) -> None:
    """The heaviest columns, skipping any whose label would lie on top of another's."""
    lengths = np.hypot(loadings["PC1"], loadings["PC2"]).nlargest(50)
    reach = np.ptp(points, axis=0).max()
    tips: list[tuple[np.ndarray, float]] = []
    labels = style.fitted(loadings.index, 26)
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
