"""Rows whose columns run in order: histograms, and profiles over time."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.plots import style
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.wording import abridge

_RANKS = "AKQJT98765432"
# The grid in reading order: pairs on the diagonal, suited hands above it and offsuit below.
STARTING_HANDS = [
    a + b if a == b else f"{a}{b}s" if row < column else f"{b}{a}o"
    for row, a in enumerate(_RANKS)
    for column, b in enumerate(_RANKS)
]
GRID_SIZE, HEAT_MAP_SIZE, CURVE_SIZE = (5.6, 5.6), (7.0, 5.6), (4.4, 2.1)
_MOST_LINES = 800


class Clustered(Protocol):
    @property
    def table(self) -> Table: ...
    @property
    def labels(self) -> pd.Series: ...
    @property
    def model(self) -> Model: ...


def compared(result: Clustered) -> tuple[pd.DataFrame, np.ndarray]:
    """The placed rows as they were compared, indexed by place in the table, and their clusters."""
    preparation = result.model.preparation
    if not (names := [number.name for number in preparation.numbers]):
        raise InputError("This plot needs numeric features. Name some with features=.")
    placed = np.flatnonzero(result.labels.notna())
    matrix = preparation.apply(result.table.frame.iloc[placed]).matrix[:, : len(names)]
    if result.model.distance.name in ("emd", "kl"):
        matrix = 100 * matrix / matrix.sum(axis=1, keepdims=True)
    return pd.DataFrame(matrix, placed, names), result.labels.iloc[placed].to_numpy(int)


def hands_of(result: Clustered) -> pd.Series | None:
    """The column that names each of the 169 starting hands once, if there is one."""
    frame = result.table.frame
    columns = (cells for _, cells in frame.items() if len(frame) == len(STARTING_HANDS))
    return next((cells for cells in columns if set(cells) == set(STARTING_HANDS)), None)


def hand_grid(result: Clustered, ax: Axes | None = None) -> Axes:
    """The 13 × 13 grid of starting hands, each with its cluster's colour and number."""
    if (hands := hands_of(result)) is None:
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


def heat_map(result: Clustered, ax: Axes | None = None) -> Axes:
    """A line for each row, cluster by cluster, with each cluster's most typical rows on top."""
    (rows, labels), ax = compared(result), style.axes(ax, HEAT_MAP_SIZE)
    astray = ((rows - rows.groupby(labels).transform("mean")) ** 2).sum(axis=1)
    order = np.lexsort((astray, labels))
    shown = rows.to_numpy()[order[:: -(-len(order) // _MOST_LINES)]]
    reach, extent = np.quantile(np.abs(shown), 0.98) or 1, (-0.5, rows.shape[1] - 0.5, len(rows), 0)
    image = ax.imshow(shown, "RdBu_r", aspect="auto", interpolation="nearest", extent=extent)
    image.set_clim(-reach, reach)
    numbers, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    ax.hlines(starts[1:], *extent[:2], color=style.INK, linewidth=1)
    ax.set_yticks(starts + sizes / 2, map(str, numbers))
    _name_columns(ax, rows.columns, 70)
    style.title_axes(ax, y="Cluster")
    ax.figure.colorbar(image, ax=ax, shrink=0.5, label=_unit(result)).outline.set_visible(False)
    return ax


def cluster_curve(result: Clustered, ax: Axes | None = None, *, cluster: int = 1) -> Axes:
    """One cluster's mean curve, in a band that holds 80% of its values."""
    (rows, labels), ax = compared(result), style.axes(ax, CURVE_SIZE)
    if cluster not in labels:
        raise unknown("cluster", cluster, map(str, np.unique(labels)))
    members, colour = rows.to_numpy()[labels == cluster], style.colour(cluster)
    low, high = np.quantile(members, [0.1, 0.9], axis=0)
    ax.fill_between(range(len(low)), low, high, color=colour, alpha=0.25, linewidth=0)
    ax.plot(members.mean(axis=0), color=colour, linewidth=2)
    ax.axhline(0, color=style.RULE, linewidth=0.8, zorder=0)
    _name_columns(ax, rows.columns, 44)
    style.number_ticks(ax.yaxis)
    style.title_axes(ax, y=_unit(result))
    return ax


def row_histograms(result: Clustered, ax: Axes | None = None, *, rows: dict[int, str]) -> Axes:
    """Some rows' histograms, the first shaded. `rows` maps places in the table to names."""
    (shares, _), ax = compared(result), style.axes(ax, (4.4, 2.6))
    colours = [style.colour(result.labels.iloc[row]) for row in rows]
    edges, (shaded, *outlined) = np.arange(shares.shape[1] + 1) - 0.5, rows
    ax.stairs(shares.loc[shaded], edges, fill=True, color=colours[0], alpha=0.5)
    for row, colour in zip(outlined, colours[1:], strict=True):
        ax.stairs(shares.loc[row], edges, color=colour, linewidth=2)
    entries = zip(rows.values(), colours, strict=True)
    style.legend(ax, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    _name_columns(ax, shares.columns, 44)
    style.title_axes(ax, y=_unit(result))
    return ax


def _unit(result: Clustered) -> str:
    if result.model.distance.name in ("emd", "kl"):
        return "Share, %"
    return "Value" if result.model.preparation.scale == "none" else "Standard score"


def _name_columns(ax: Axes, names: pd.Index, room: int) -> None:
    """As many evenly spaced names as fit in `room` characters."""
    texts = list(abridge(names, 16).values())
    step = -(-len(texts) * (max(map(len, texts)) + 3) // room)
    ax.set_xticks(range(0, len(texts), step), texts[::step], **style.LITERAL)
