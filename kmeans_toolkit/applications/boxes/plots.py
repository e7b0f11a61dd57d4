"""Anchor boxes among the boxes that they stand for, and their fit against k."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from kmeans_toolkit.applications.boxes.anchors import RECALLED, Anchors
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import require

_MOST_POINTS = 5000


def anchor_map(anchors: Anchors, ax: Axes | None = None) -> Axes:
    """The boxes by width and height, each in the colour of its best anchor.

    Parameters
    ----------
    anchors : Anchors
        From `kt.anchors`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> anchors = kt.anchors(kt.boxes.generated_boxes(), 3)
    >>> ax = kt.boxes.plots.anchor_map(anchors)
    """
    require(anchors, Anchors, "kt.anchors")
    ax = style.axes(ax)
    shown = np.random.default_rng(0).permutation(len(anchors.labels))[:_MOST_POINTS]
    colours = [style.colour(number) for number in anchors.labels[shown]]
    widths, heights = anchors.boxes.sizes[shown].T
    ax.scatter(widths, heights, s=6, c=colours, alpha=0.5, lw=0, rasterized=True)
    ax.update_datalim(anchors.sizes)
    ax.set(xscale="log", yscale="log")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    for number, (width, height) in enumerate(anchors.sizes, 1):
        style.badge(ax, width, height, number)
    style.title_axes(ax, "Width", "Height")
    return ax


def anchor_fit(scores: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Mean IoU and recall against the number of anchors.

    Parameters
    ----------
    scores : DataFrame
        From `Anchors.against_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> anchors = kt.anchors(kt.boxes.generated_boxes(), 3)
    >>> ax = kt.boxes.plots.anchor_fit(anchors.against_k(4))
    """
    require(scores, pd.DataFrame, "Anchors.against_k")
    ax = style.axes(ax)
    lines = {
        "recall": (f"Recall at IoU {RECALLED}", style.colour(2)),
        "mean_iou": ("Mean IoU", style.colour(1)),
        "euclidean_iou": ("Mean IoU of Euclidean k-means", style.MUTED),
    }
    for column, (_, colour) in reversed(lines.items()):
        ax.plot(scores.index, scores[column], marker="o", markersize=4, color=colour)
    ax.set_ylim(0, 1.03)
    style.number_ticks(ax.xaxis, 12, integer=True)
    style.title_axes(ax, "Number of anchors, k")
    style.legend(ax, lines.values(), loc="lower right")
    return ax
