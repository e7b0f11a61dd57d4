"""The grid of starting hands, and single rows as histograms."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.applications.poker.names import STARTING_HANDS, hand_column
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import require
from kmeans_toolkit.plots.series import compared_rows, label_columns, value_title

GRID_SIZE, HISTOGRAMS_SIZE = (5.6, 5.6), (4.4, 2.6)


def hand_grid(result: Analysis, ax: Axes | None = None) -> Axes:
    """The 13 × 13 grid of starting hands, each with its cluster's colour and number.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze(kt.poker_hands(100), metric="emd", k=4)
    >>> ax = kt.poker.plots.hand_grid(analysis)
    """
    if (hands := hand_column(require(result, Analysis))) is None:
        raise InputError("No column names the 169 starting hands. Add one: AA, AKs, AKo, …")
    ax, image = style.axes(ax, GRID_SIZE), np.ones((13, 13, 3))
    for hand, number in zip(hands, result.labels, strict=True):
        if pd.notna(number):
            y, x = divmod(STARTING_HANDS.index(hand), 13)
            image[y, x] = to_rgb(fill := style.colour(number))
            text: dict[str, Any] = {"ha": "center", "va": "center", "color": style.ink_on(fill)}
            ax.text(x + 0.5, y + 0.38, hand, size=9, weight="bold" if x == y else "normal", **text)
            ax.text(x + 0.5, y + 0.76, str(number), size=6.5, **text)
    ax.pcolormesh(image, edgecolor="white", linewidth=0.6)
    ax.set(xlim=(0, 13), ylim=(13, 0), aspect="equal")
    ax.set_axis_off()
    return ax


def row_histograms(result: Analysis, ax: Axes | None = None, *, rows: dict[int, str]) -> Axes:
    """The histograms of some rows, the first shaded and the others outlined.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    rows : dict
        Each row's position in the table, and its name in the key.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze(kt.poker_hands(100), metric="emd", k=4)
    >>> ax = kt.poker.plots.row_histograms(analysis, rows={0: "AA", 1: "AKs"})
    """
    (shares, _), ax = compared_rows(result), style.axes(ax, HISTOGRAMS_SIZE)
    colours = [style.colour(result.labels.iloc[row]) for row in rows]
    edges, (shaded, *outlined) = np.arange(shares.shape[1] + 1) - 0.5, rows
    ax.stairs(shares.loc[shaded], edges, fill=True, color=colours[0], alpha=0.5)
    for row, colour in zip(outlined, colours[1:], strict=True):
        ax.stairs(shares.loc[row], edges, color=colour, linewidth=2)
    entries = zip(rows.values(), colours, strict=True)
    style.legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    label_columns(ax, shares.columns, 44)
    style.title_axes(ax, y=value_title(result))
    return ax
