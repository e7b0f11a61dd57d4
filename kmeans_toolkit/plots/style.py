"""The look that every plot shares. Nothing here touches matplotlib's global settings."""

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from kmeans_toolkit.wording import abridge, breadth, one_line

INK, MUTED, RULE, EVERYONE = "#1c1f23", "#5b626b", "#d5d9de", "#c6cbd1"
SIZE = (4.8, 3.9)  # inches: half a page on a desktop, and still legible across a phone

Margins = tuple[float, float, float, float]  # inches: left, bottom, right and top
MARGINS = (0.7, 0.5, 0.1, 0.26)  # enough for brief numbers and titles of one line

# From Okabe and Ito's and Paul Tol's schemes, which survive the common kinds of colour blindness.
PALETTE = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#332288", "#999933", "#882255", "#777777",
)  # fmt: skip
# Known labels get other colours, so that label 2 is not mistaken for cluster 2.
LABEL_PALETTE = (
    "#aa3377", "#aabb22", "#223355", "#ee8866", "#44aa99",
    "#77aadd", "#225522", "#eecc66", "#aa88ee", "#999999",
)  # fmt: skip
DIVERGING = LinearSegmentedColormap.from_list("below_above", ["#7fb0d8", "#ffffff", "#eda06a"])
SEQUENTIAL = LinearSegmentedColormap.from_list("few_many", ["#ffffff", "#7fb0d8"])

# Pass these to any call that draws the user's text, or two dollar signs would start a formula.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def colour(number: int, palette: tuple[str, ...] = PALETTE) -> str:
    """A cluster's colour. Beyond the palette, its hues return lighter and darker."""
    lap, place = divmod(int(number) - 1, len(palette))
    towards, amount = ((0, 0), (1, 0.45), (0, 0.4), (1, 0.22), (0, 0.2))[lap % 5]
    red, green, blue = np.array(to_rgb(palette[place])) * (1 - amount) + towards * amount
    return to_hex((red, green, blue))


def ink_on(background: str) -> str:
    """Black or white, whichever reads better on `background`."""
    luminance = np.array(to_rgb(background)) ** 2.2 @ [0.2126, 0.7152, 0.0722]
    return "#000000" if luminance > 0.2 else "#ffffff"


def blank_axes(size: tuple[float, float] = SIZE, margins: Margins | None = None) -> Axes:
    """Axes that pyplot does not know of: a notebook will not show them unasked.

    Fixed `margins` halve the time that saving takes, as the labels need not be measured.
    """
    if margins is None:
        return Figure(figsize=size, layout="constrained").add_subplot()
    left, bottom, right, top = np.array(margins) / (size * 2)
    return Figure(figsize=size).add_axes((left, bottom, 1 - left - right, 1 - bottom - top))


def axes(ax: Axes | None = None, size: tuple[float, float] = SIZE) -> Axes:
    """`ax`, or new Axes that a notebook shows, in the shared style."""
    if ax is None:
        ax = plt.figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(RULE)
    ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=9, length=3)
    return ax


def wrap(text: object, width: int = 44) -> str:
    """The whole text, on as many lines as it takes."""
    padded = "".join(c + "\0" * (breadth(c) - 1) for c in one_line(text))  # wide ones count twice
    return textwrap.fill(padded, width).replace("\0", "").strip()


def fitted(names: Iterable[str], room: int) -> dict[str, str]:
    """Names abridged to `room` Latin letters, or to half as many wide characters."""
    narrow, wide = abridge(names, room), abridge(names, room // 2)
    return {
        name: text if breadth(text) <= 1.2 * room else wide[name] for name, text in narrow.items()
    }


def title_axes(ax: Axes, x: str = "", y: str = "", size: float = 9.5) -> None:
    ax.set_xlabel(wrap(x, 60), color=INK, fontsize=size, **LITERAL)
    ax.set_ylabel(wrap(y, 50), color=INK, fontsize=size, **LITERAL)


def name_ticks(axis: Axis, names: Iterable[object], **text: Any) -> None:
    """One tick for each name, at 0, 1, 2…"""
    labels = list(map(wrap, names))
    axis.set_ticks(range(len(labels)), labels, **LITERAL, **text)


def number_ticks(axis: Axis, most: int = 5, *, integer: bool = False) -> None:
    """A few round ticks, written briefly: 20k, 1.5M."""
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _brief(value, axis)))


def _brief(value: float, axis: Axis) -> str:
    span = np.ptp(axis.get_view_interval())
    if abs(value) < span * 1e-9:
        return "0"
    units = ((1e15, 1, ""), (1e9, 1e9, "bn"), (1e6, 1e6, "M"), (4e3, 1e3, "k"), (0, 1, ""))
    unit, suffix = next((unit, suffix) for least, unit, suffix in units if span >= least)
    return f"{value / unit:.12g}{suffix}".replace("-", "−")


def badge(ax: Axes, x: float, y: float, number: int, fill: str = "", size: float = 9) -> None:
    """A cluster's number on a disc of its own colour, or of `fill`."""
    edge, fill = INK if fill else "white", fill or colour(number)
    disc = {"boxstyle": "circle,pad=0.25", "facecolor": fill, "edgecolor": edge}
    text = ax.text(x, y, str(number), ha="center", va="center", bbox=disc, zorder=5)
    text.set(color=ink_on(fill), fontweight="bold", fontsize=size, in_layout=False)


def legend(
    owner: Axes | Figure, entries: Iterable[tuple[str, str]], width: int = 44, **placement: Any
) -> None:
    """A key of (text, colour) pairs."""
    texts, colours = zip(*entries, strict=True)
    dots = [Line2D([], [], marker="o", linestyle="", color=shade) for shade in colours]
    key = owner.legend(
        dots, ["-"] * len(dots), frameon=False, fontsize=9, handletextpad=0.1, **placement
    )
    # Set afterwards, because matplotlib drops an entry whose text starts with an underscore.
    for label, text in zip(key.get_texts(), texts, strict=True):
        label.set(text=wrap(text, width), color=INK, **LITERAL)
