"""One run of Lloyd's algorithm: its steps, its falling cost, and the starts around it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from kmeans_toolkit.applications.starts.tracing import AS_GOOD, Trace, cost_name
from kmeans_toolkit.applications.starts.view import View
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import require
from kmeans_toolkit.wording import percent

GOOD, BAD = style.PALETTE[0], style.PALETTE[5]
_PIXELS = 320


def format_cost(cost: float) -> str:
    return f"{cost:,.0f}" if 1e3 <= cost < 1e9 else f"{cost:.4g}"


def lloyd_step(trace: Trace, ax: Axes | None = None, *, step: int = -1) -> Axes:
    """The rows, the Voronoi cells and the centres' paths after one step.

    Parameters
    ----------
    trace : Trace
        From `kt.trace`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    step : int
        A position in `trace.steps`. By default, the last.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> ax = kt.plots.lloyd_step(kt.trace(flowers, 3))
    """
    require(trace, Trace, "kt.trace")
    ax, number = style.axes(ax), range(len(trace.steps))[step]
    _draw_step(ax, trace, number)
    label_view(ax, trace.view)
    return ax


def lloyd_steps(trace: Trace, ax: Axes | None = None, *, most: int = 6) -> Axes:
    """The steps side by side. Of a long run: the first two, the last, and some between.

    Parameters
    ----------
    trace : Trace
        From `kt.trace`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    most : int
        The most steps to draw.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> ax = kt.plots.lloyd_steps(kt.trace(flowers, 3))
    """
    require(trace, Trace, "kt.trace")
    count = len(trace.steps)
    chosen = np.arange(count) if count <= most else np.geomspace(1, count, most).round() - 1
    chosen = np.maximum(chosen, np.arange(len(chosen))).astype(int)
    ax = style.axes(ax, steps_size(trace, most))
    for panel, number in zip(panels(ax, len(chosen), 3, trace.view), chosen, strict=True):
        _draw_step(panel, trace, int(number))
    return ax


def steps_size(trace: Trace, most: int = 6) -> tuple[float, float]:
    return panels_size(trace, min(len(trace.steps), most), 3)


def panels_size(trace: Trace, count: int, across: int) -> tuple[float, float]:
    width, height = np.ptp(trace.view.grid(2, trace.start), axis=(0, 1))
    return 7.2, 0.3 + 7.8 / across * min(height / width, 1.1) * -(-count // across)


def _draw_step(ax: Axes, trace: Trace, number: int) -> None:
    step = trace.steps[number]
    history = np.array([trace.start, *(earlier.centres for earlier in trace.steps[: number + 1])])
    draw_clustering(ax, trace, step.centres, step.labels)
    for path in trace.view.flatten(history).swapaxes(0, 1):
        ax.plot(*path.T, color=style.INK, lw=0.9, marker="o", ms=7, markevery=[0], mfc="none")
    title = f"{number + 1}. {step.kind}: {cost_name(trace.rows)} {format_cost(step.inertia)}"
    ax.set_title(title, loc="left", color=style.INK, fontsize=9.5)


def draw_clustering(ax: Axes, trace: Trace, centres: np.ndarray, labels: np.ndarray) -> None:
    """Any clustering of the trace's rows. Cells are drawn for Euclidean distance only."""
    view, flat = trace.view, trace.view.flatten(centres)
    colours = to_rgba_array([style.colour(cluster + 1) for cluster in range(len(centres))])
    # Each centre's distance from the plane, so that the cells drawn are slices of the true ones.
    heights = np.linalg.norm(centres - view.lift(flat), axis=1)
    _shade(ax, trace, np.c_[flat, heights], colours, 0.16 * trace.rows.metric.squared)
    _dots(ax, view, colours[labels[view.shown]])
    _crosses(ax, flat, colours)


def _shade(ax: Axes, trace: Trace, sites: np.ndarray, colours: np.ndarray, alpha: float) -> None:
    """Give each pixel the colour of its nearest site: an x, a y and a height."""
    pixels = trace.view.grid(_PIXELS, trace.start).reshape(-1, 2)
    nearest = to_rows(np.c_[pixels, np.zeros(len(pixels))]).labels(sites)
    (left, bottom), (right, top) = pixels[[0, -1]]
    image = colours[nearest].reshape(_PIXELS, _PIXELS, 4)
    ax.imshow(image, extent=(left, right, bottom, top), origin="lower", alpha=alpha)
    ax.set(xlim=(left, right), ylim=(bottom, top))


def _dots(ax: Axes, view: View, colours: np.ndarray | str) -> None:
    area = np.clip(1500 / len(view.points), 3, 24)
    x, y = view.points.T
    ax.scatter(x, y, s=area, c=colours, lw=0, alpha=0.8, rasterized=True)


def _crosses(ax: Axes, places: np.ndarray, colours: np.ndarray | str) -> None:
    x, y = places.T
    ax.scatter(x, y, s=70, c=colours, marker="X", edgecolors=style.INK, lw=0.8, zorder=4)


def panels(ax: Axes, count: int, across: int, view: View) -> list[Axes]:
    """Bare Axes in a grid that fills `ax`, above a line that says what their plane is."""
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    names = " against ".join(filter(None, view.names[::-1]))
    style.title_axes(ax, names if view.kept is None else _plane(view), size=8.5)
    width, height = 1 / across, 1 / -(-count // across)
    corners = [(n % across * width, 1 - (n // across + 1) * height) for n in range(count)]
    made = [ax.inset_axes((x, y, 0.96 * width, 0.86 * height)) for x, y in corners]
    for panel in made:
        panel.set(xticks=[], yticks=[], anchor="N")
        panel.spines[:].set_color(style.RULE)
    return made


def _plane(view: View) -> str:
    return f"PCA plane, with {percent(view.kept or 0)} of the variance"


def label_view(ax: Axes, view: View) -> None:
    x, y = view.names
    style.title_axes(ax, x if view.kept is None else f"{x} ({_plane(view)})", y)
    style.number_ticks(ax.xaxis)
    style.number_ticks(ax.yaxis)


def sse_by_step(trace: Trace, ax: Axes | None = None) -> Axes:
    """The cost after every assignment and every update.

    Parameters
    ----------
    trace : Trace
        From `kt.trace`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> ax = kt.plots.sse_by_step(kt.trace(flowers, 3))
    """
    require(trace, Trace, "kt.trace")
    ax, frame = style.axes(ax, (4.8, 3.2)), trace.to_frame()
    ax.plot(frame["inertia"], color=style.EVERYONE)
    kinds = (("assign", style.INK), ("update", style.PALETTE[1]))
    for kind, shade in kinds:
        costs = frame["inertia"][frame["kind"] == kind]
        ax.plot(costs, "o", color=shade, ms=5 if len(frame) < 60 else 2)
    style.legend(ax, kinds, loc="upper right")
    style.title_axes(ax, "Step", f"{cost_name(trace.rows)} after the step")
    style.number_ticks(ax.xaxis, 8, integer=True)
    style.number_ticks(ax.yaxis)
    return ax


def basins(trace: Trace, ax: Axes | None = None) -> Axes:
    """Basins of attraction: where one centre must start for the run to end in the best fit.

    Parameters
    ----------
    trace : Trace
        From `kt.trace`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> ax = kt.plots.basins(kt.trace(flowers, 3))
    """
    require(trace, Trace, "kt.trace")
    ax, found, view = style.axes(ax), trace.basins, trace.view
    colours = to_rgba_array([BAD, GOOD])[(found.excess <= AS_GOOD).astype(int)]
    _shade(ax, trace, np.c_[found.places, np.zeros(len(colours))], colours, 0.35)
    _dots(ax, view, style.MUTED)
    held = np.delete(view.flatten(trace.start), found.centre, axis=0)
    _crosses(ax, held, "white")
    key = (("ends in the best", GOOD), ("ends in a local optimum", BAD))
    style.legend(ax, key, loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    label_view(ax, view)
    return ax
