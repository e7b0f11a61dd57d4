"""Ways of starting, compared."""

import numpy as np
from matplotlib.axes import Axes

from kmeans_toolkit.applications.starts.comparison import REFINED, Comparison
from kmeans_toolkit.applications.starts.step_plots import (
    BAD,
    GOOD,
    draw_clustering,
    format_cost,
    panels,
    panels_size,
)
from kmeans_toolkit.applications.starts.tracing import AS_GOOD, cost_name
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import require


def start_spreads(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """A dot for each run's final cost, and a bar at each start's median.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> ax = kt.plots.start_spreads(kt.compare_inits(flowers, 3, runs=5))
    """
    require(comparison, Comparison, "kt.compare_inits")
    ax, groups = style.axes(ax), comparison.runs.groupby("init", sort=False)["excess"]
    for line, (_, shares) in enumerate(groups):
        heights = line + np.linspace(-0.3, 0.3, len(shares) + 2)[1:-1]
        colours = np.where(shares <= AS_GOOD, GOOD, BAD)
        ax.scatter(100 * shares, heights, s=12, c=colours, alpha=0.6, lw=0)
        ax.vlines(100 * shares.median(), line - 0.4, line + 0.4, color=style.INK, lw=1.2)
    style.name_ticks(ax.yaxis, comparison.runs["init"].unique())
    reach = max(100 * comparison.runs["excess"].max(), 1)
    ax.set(ylim=(len(groups) - 0.5, -0.5), xlim=(-0.04 * reach, 1.04 * reach))
    style.number_ticks(ax.xaxis)
    style.title_axes(ax, f"Final {cost_name(comparison.worst.rows)}, % above the best")
    return ax


def restarts(comparison: Comparison, ax: Axes | None = None, *, most: int = 20) -> Axes:
    """The expected cost of the best of n runs, against n.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    most : int
        The largest n.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> ax = kt.plots.restarts(kt.compare_inits(flowers, 3, runs=5))
    """
    require(comparison, Comparison, "kt.compare_inits")
    ax, curves = style.axes(ax), 100 * comparison.expected_excess(np.arange(most) + 1)
    key = [(n, style.INK if n == REFINED else style.colour(i)) for i, n in enumerate(curves, 1)]
    for name, shade in key:
        ax.plot(curves[name], color=shade, lw=1.5)
    reach = max(curves.to_numpy().max(), 1)
    ax.set_ylim(-0.03 * reach, 1.05 * reach)
    style.legend(ax, key, loc="lower left", bbox_to_anchor=(-0.12, 1), ncols=3, columnspacing=0.3)
    style.number_ticks(ax.xaxis, integer=True)
    style.number_ticks(ax.yaxis)
    word = cost_name(comparison.worst.rows)
    style.title_axes(ax, "Runs, of which the best is kept", f"Expected {word}, % above the best")
    return ax


def optima(comparison: Comparison, ax: Axes | None = None) -> Axes:
    """The worst run's clustering beside the best one, with like clusters in like colours.

    Parameters
    ----------
    comparison : Comparison
        From `kt.compare_inits` or `kt.starts.compare_on_table`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> ax = kt.plots.optima(kt.compare_inits(flowers, 3, runs=5))
    """
    from scipy.optimize import linear_sum_assignment  # a slow import

    require(comparison, Comparison, "kt.compare_inits")
    trace, best = comparison.worst, comparison.best
    ax = style.axes(ax, panels_size(trace, 2, 2))
    shared = np.zeros((best.k, best.k))
    np.add.at(shared, (trace.fit.labels, best.labels), 1)
    twins = linear_sum_assignment(shared, maximize=True)[1]
    left, right = panels(ax, 2, 2, trace.view)
    draw_clustering(left, trace, trace.fit.centres, trace.fit.labels)
    draw_clustering(right, trace, best.centres[twins], np.argsort(twins)[best.labels])
    for panel, name, fit in ((left, "Worst", trace.fit), (right, "Best", best)):
        title = f"{name} run: {cost_name(trace.rows)} {format_cost(fit.inertia)}"
        panel.set_title(title, loc="left", color=style.INK, fontsize=9.5)
    return ax
