"""The clusters side by side: sizes, profiles, distributions and agreement with a label."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.traits import bin_edges, bin_places
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import (
    By,
    Result,
    cluster_titles,
    colouring,
    column_labels,
    confusion_of,
    explanation_of,
    sampled,
    top_features,
)
from kmeans_toolkit.wording import abridge, breadth, counted, percent

MOST_IN_A_KEY = 12
MOST_STACKED = 50  # beyond this, colours repeat and layers are too thin to see
CURVES_SIZE = (4.8, 3.0)
# Inches: a character at 9 points, what a heat map needs beside its names, and its greatest width.
_LETTER, _AROUND, _WIDEST = 0.08, 0.5, 16


def sizes(result: Result, ax: Axes | None = None) -> Axes:
    """A bar for the rows in each cluster or, with weights, for its share of the weight.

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
    >>> ax = kt.plots.sizes(kt.analyze("iris", k=3))
    """
    explanation = explanation_of(result)
    clusters, weighted = explanation.clusters, explanation.weighted
    ax = style.axes(ax, (7, 0.8 + _title_height(result, 0.3) * len(clusters)))
    colours = [style.colour(cluster.number) for cluster in clusters]
    if weighted:
        lengths = [100 * c.share for c in clusters]
        texts = [f"{percent(c.share)} ({counted(c.size, 'row')})" for c in clusters]
    else:
        lengths = [c.size for c in clusters]
        texts = [f"{c.size:,} ({percent(c.share)})" for c in clusters]
    ax.bar_label(ax.barh(range(len(clusters)), lengths, color=colours), texts, padding=3, size=9)
    style.name_ticks(ax.yaxis, cluster_titles(result))
    style.number_ticks(ax.xaxis, integer=True)
    style.title_axes(ax, "Share of the weight, %" if weighted else "Rows")
    ax.set_ylim(len(clusters) - 0.4, -0.6)
    ax.margins(x=0.25)
    return ax


def _title_height(result: Result, least: float) -> float:
    """The inches that the cluster title with the most lines needs."""
    lines = max(len(style.wrap(title).splitlines()) for title in cluster_titles(result))
    return max(least, 0.17 * lines)


def separation(result: Result, ax: Axes | None = None, *, most: int = 15) -> Axes:
    """The share of each feature's variance that the clusters explain.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    most : int
        How many features to show, the most separating first.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.separation(kt.analyze("iris", k=3))
    """
    shares = explanation_of(result).separation.head(most)
    ax = style.axes(ax, (6, 0.8 + 0.3 * len(shares)))
    bars = ax.barh(range(len(shares)), shares, color=style.MUTED)
    ax.bar_label(bars, [percent(share) for share in shares], padding=3, size=9)
    style.name_ticks(ax.yaxis, column_labels(result, shares.index))
    style.title_axes(ax, "Variance explained by the clusters")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlim=(0, 1), ylim=(len(shares) - 0.4, -0.6))
    return ax


def profiles(result: Result, ax: Axes | None = None, *, most: int = 15) -> Axes:
    """Means in the table's own units, shaded by how far they lie from the overall mean.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    most : int
        How many features to show, the most separating first.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.profiles(kt.analyze("iris", k=3))
    """
    explanation, columns = explanation_of(result), top_features(result, most)
    means, deviations = explanation.shareable_profiles, explanation.shareable_deviations
    texts = [list(map(explanation.notations[c].write, means[c])) for c in columns]
    ax = _heat_map(ax, column_labels(result, columns), means.index, texts, 0.75)
    ax.imshow(deviations[columns].T, style.DIVERGING, vmin=-2, vmax=2, aspect="auto")
    return ax


def curves(result: Result, ax: Axes | None = None) -> Axes:
    """Each cluster's means as a line, for features that form a series, such as one per year.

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
    >>> ax = kt.plots.curves(kt.analyze(kt.example_genes(100), scale="rows", k=5))
    """
    explanation = explanation_of(result)
    names = explanation.deviations.columns
    steps = np.arange(len(names)) if explanation.steps is None else explanation.steps.to_numpy()
    ax = style.axes(ax, CURVES_SIZE)
    overall, deviations = explanation.shareable_overall, explanation.shareable_deviations
    ax.plot(steps, overall[names].astype(float), color=style.MUTED, linestyle=":")
    for number, means in explanation.shareable_profiles[names].dropna(how="all").iterrows():
        ax.plot(steps, means, color=style.colour(number), linewidth=1.8)
        farthest = deviations.loc[number].abs().fillna(-1).argmax()
        style.badge(ax, steps[farthest], means.iloc[farthest], number)
    style.number_ticks(ax.xaxis, 7, integer=explanation.steps is None)
    style.number_ticks(ax.yaxis)
    style.title_axes(ax, "Column", "Average")
    ax.margins(y=0.1)
    return ax


def confusion(result: Result, ax: Axes | None = None) -> Axes:
    """The rows of each label in each cluster, shaded by their share of the label.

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
    >>> ax = kt.plots.confusion(kt.analyze("iris", k=3))
    """
    found = confusion_of(result)
    table = found.shareable_table(explanation_of(result).show_rows)
    if table.empty:
        raise InputError("No cluster has enough rows with a label to show. Set show_rows.")
    texts = [[f"{count:,}" for count in counts] for counts in table.to_numpy()]
    ax = _heat_map(ax, list(abridge(table.index, 30).values()), table.columns, texts, 0.55)
    shares = table.div(table.sum(axis=1), axis=0)
    ax.imshow(shares, style.SEQUENTIAL, vmin=0, vmax=1, aspect="auto")
    style.title_axes(ax, "Cluster", found.column)
    return ax


def _heat_map(
    ax: Axes | None, rows: list[str], numbers: pd.Index, texts: list[list[str]], cell_width: float
) -> Axes:
    """Labelled axes, with the cells' figures if there is room. Otherwise, shading must do."""
    names = _LETTER * max(breadth(line) for row in rows for line in style.wrap(row).split("\n"))
    cell = _LETTER * (max(len(text) for line in texts for text in line) + 1)
    width = names + _AROUND + max(cell, cell_width) * len(numbers)
    ax = style.axes(ax, (min(width, _WIDEST), 0.9 + 0.32 * len(rows)))
    room = (ax.figure.bbox.width / ax.figure.dpi - names - _AROUND) / len(numbers)
    for (y, x), text in np.ndenumerate(np.array(texts if room >= 0.99 * cell else [[]])):
        ax.text(x, y, text, ha="center", va="center", size=9, color=style.INK, in_layout=False)
    every = int(_LETTER * (len(str(max(numbers))) + 1) / max(room, 1e-3)) + 1
    ax.set_xticks(range(0, len(numbers), every), map(str, numbers[::every]))
    style.name_ticks(ax.yaxis, rows)
    style.title_axes(ax, "Cluster")
    return ax


def distributions(result: Result, ax: Axes | None = None, *, column: str | None = None) -> Axes:
    """Each cluster's histogram of one column, over that of all rows.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    column : str, optional
        A numeric feature. By default, the one that separates the clusters best.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.distributions(kt.analyze("iris", k=3))
    """
    explanation, groups = explanation_of(result), colouring(result, "cluster")
    column = column or top_features(result, 1)[0]
    edges, table = _binned(result, column, "cluster", 30)
    ax = style.axes(ax, (7, 0.9 + _title_height(result, 0.5) * explanation.profiles.shape[0]))
    everyone = table.sum(axis=0)
    for place, (inside, colour) in enumerate(zip(table, groups.colours, strict=True)):
        for heights, shade, alpha in ((everyone, style.EVERYONE, 1), (inside, colour, 0.75)):
            tops = place - 0.85 * heights / (heights.max() or 1)
            ax.stairs(tops, edges, baseline=place, fill=True, color=shade, alpha=alpha)
    style.name_ticks(ax.yaxis, groups.names, va="bottom")
    style.number_ticks(ax.xaxis)
    style.title_axes(ax, column)
    ax.set_ylim(len(table) - 0.9, -1)
    return ax


def histogram(
    result: Result, ax: Axes | None = None, *, column: str | None = None, by: By = "cluster"
) -> Axes:
    """One column, stacked by cluster. Where it is the only feature, lines mark the breaks.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    column : str, optional
        A numeric feature. By default, the one that separates the clusters best.
    by : {"cluster", "label"}
        What the colours stand for.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.histogram(kt.analyze("iris", k=3))
    """
    explanation, groups = explanation_of(result), colouring(result, by)
    column = column or top_features(result, 1)[0]
    ax = style.axes(ax, (6.4, 3.6))
    stack(ax, result, column, by, bins=int(np.clip(len(groups.codes) ** 0.5 * 2, 10, 60)))
    for cut in explanation.breaks:
        ax.axvline(cut, color=style.INK, linewidth=0.8, linestyle=":")
    if len(groups.names) <= MOST_IN_A_KEY:
        entries = zip(groups.names, groups.colours, strict=True)
        style.legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    style.number_ticks(ax.xaxis, 7)
    style.number_ticks(ax.yaxis, integer=not explanation.weighted)
    style.title_axes(ax, column, "Weight" if explanation.weighted else "Rows")
    return ax


def stack(ax: Axes, result: Result, column: str, by: By, bins: int) -> None:
    """Draw a stacked histogram, tallest layer first, so that each layer is one artist."""
    edges, table = _binned(result, column, by, bins)
    if edges[1] - edges[0] == 1 and not (sampled(result, column).dropna() % 1).any():
        edges = edges - 0.5  # a bar for one whole number stands over it
    layers = zip(table.cumsum(axis=0), colouring(result, by).colours, strict=True)
    if len(table) > MOST_STACKED:
        layers = zip([table.sum(axis=0)], [style.EVERYONE], strict=True)
    for tops, colour in reversed(list(layers)):
        ax.fill_between(edges, [*tops, 0], step="post", color=colour, linewidth=0)
    ax.set_ylim(bottom=0)


def _binned(result: Result, column: str, by: By, bins: int) -> tuple[np.ndarray, np.ndarray]:
    explanation, groups = explanation_of(result), colouring(result, by)
    values = sampled(result, column).to_numpy()
    edges = bin_edges(values, explanation.shareable_profiles[column], bins)
    table = np.zeros((len(groups.names), len(edges)))  # the last column takes missing values
    np.add.at(table, (groups.codes, bin_places(values, edges)), explanation.sample_weights)
    return edges, table[:, :-1]
