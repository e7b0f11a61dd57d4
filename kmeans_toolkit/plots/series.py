"""Rows whose columns run in order, such as histograms and time series."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import require
from kmeans_toolkit.wording import abridge

CURVE_SIZE = (4.4, 2.1)


def compared_rows(result: Analysis) -> tuple[pd.DataFrame, np.ndarray]:
    """The placed rows as they were compared, indexed by place in the table, and their clusters."""
    preparation = require(result, Analysis).model.preparation
    if not (names := [number.name for number in preparation.numbers]):
        raise InputError("This plot needs numeric features. Name some with features=.")
    placed = np.flatnonzero(result.labels.notna())
    matrix = preparation.apply(result.table.frame.iloc[placed]).matrix[:, : len(names)]
    if compares_histograms(result):
        matrix = 100 * matrix / matrix.sum(axis=1, keepdims=True)
    return pd.DataFrame(matrix, placed, names), result.labels.iloc[placed].to_numpy(int)


def cluster_curve(result: Analysis, ax: Axes | None = None, *, cluster: int = 1) -> Axes:
    """One cluster's mean curve, in a band that holds 80% of its values.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    cluster : int
        The cluster's number.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> analysis = kt.analyze(kt.example_genes(100), scale="rows", k=5)
    >>> ax = kt.plots.cluster_curve(analysis, cluster=2)
    """
    (rows, labels), ax = compared_rows(result), style.axes(ax, CURVE_SIZE)
    if cluster not in labels:
        raise unknown("cluster", cluster, map(str, np.unique(labels)))
    members, colour = rows.to_numpy()[labels == cluster], style.colour(cluster)
    low, high = np.quantile(members, [0.1, 0.9], axis=0)
    ax.fill_between(range(len(low)), low, high, color=colour, alpha=0.25, linewidth=0)
    ax.plot(members.mean(axis=0), color=colour, linewidth=2)
    ax.axhline(0, color=style.RULE, linewidth=0.8, zorder=0)
    label_columns(ax, rows.columns, 44)
    style.number_ticks(ax.yaxis)
    style.title_axes(ax, y=value_title(result))
    return ax


def compares_histograms(result: Analysis) -> bool:
    """Whether the metric reads each row as shares of its total."""
    return result.model.distance.metric(0).compares_histograms


def value_title(result: Analysis) -> str:
    """The axis title for the values that `compared_rows` gives."""
    if compares_histograms(result):
        return "Share, %"
    return "Value" if result.model.preparation.scale == "none" else "Standard score"


def label_columns(ax: Axes, names: pd.Index, room: int) -> None:
    """As many evenly spaced names as fit in `room` characters."""
    texts = list(abridge(names, 16).values())
    step = -(-len(texts) * (max(map(len, texts)) + 3) // room)
    ax.set_xticks(range(0, len(texts), step), texts[::step], **style.LITERAL)
