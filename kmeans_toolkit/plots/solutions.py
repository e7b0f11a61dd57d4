"""How rows flow between the solutions that were compared."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.membership import FEWEST_CELLS
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import require

FLOWS_SIZE = (4.8, 3.6)
_HALF_BAR, _GAPS = 0.09, 0.12  # of the step between solutions, and of the table
_LEAST_NUMBERED = 0.035  # a bar with a smaller share has no room for its number


def flows(result: Analysis, ax: Axes | None = None) -> Axes:
    """An alluvial diagram of `result.flows`: a bar for each cluster, and bands between solutions.

    Parameters
    ----------
    result : Analysis
        From `kt.analyze`, usually with a range of `k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.flows(kt.analyze("iris", k="2-4"))
    """
    if (links := require(result, Analysis).flows).empty:
        raise InputError("This analysis has only one solution. Give k a range, such as '3-6'.")
    ax, steps = style.axes(ax, FLOWS_SIZE), [step for _, step in links.groupby("k")]
    ks = [links["k"].min(), *(step["next_k"].iloc[0] for step in steps)]
    tops = _bars(ax, 0, steps[0].groupby("cluster")["share"].sum(), ks[0] == result.k)
    for x, step in enumerate(steps):
        shares = step.groupby("next_cluster")["share"].sum()
        # Each cluster is placed level with where its rows come from, so that few bands cross.
        pulls = (step["cluster"].map(tops) * step["share"]).groupby(step["next_cluster"]).sum()
        order = (pulls / shares).sort_values().index
        next_tops = _bars(ax, x + 1, shares[order], ks[x + 1] == result.k)
        own = {ks[x]: "cluster", ks[x + 1]: "next_cluster"}.get(result.k)
        _bands(ax, x, step, tops, next_tops, own)
        tops = next_tops
    ax.set(yticks=[], ylim=(1 + _GAPS, 0))
    ax.set_xticks(range(len(ks)), map(str, ks))
    ax.spines[["left", "bottom"]].set_visible(False)
    style.title_axes(ax, "Number of clusters, k")
    return ax


def _bars(ax: Axes, x: int, shares: pd.Series, reported: bool) -> pd.Series:
    """Draw one solution, and give the top of each cluster's bar."""
    tops = shares.cumsum() - shares + np.linspace(0, _GAPS, len(shares))
    fills = [style.colour(number) if reported else style.MUTED for number in shares.index]
    ax.bar(x, shares, 2 * _HALF_BAR, tops, color=fills, zorder=2)
    for number, share, top, fill in zip(shares.index, shares, tops, fills, strict=True):
        if share >= _LEAST_NUMBERED:
            ink = style.ink_on(fill)
            ax.text(x, top + share / 2, str(number), ha="center", va="center", color=ink, size=9)
    return tops


def _bands(
    ax: Axes, x: int, step: pd.DataFrame, tops: pd.Series, next_tops: pd.Series, own: str | None
) -> None:
    """`own` names the column of `step` that holds the reported clusters, if either does."""
    step = step.assign(left=step["cluster"].map(tops), right=step["next_cluster"].map(next_tops))
    step = step.sort_values(["left", "right"])
    starts, ends = (
        step[side] + step.groupby(side)["share"].cumsum() - step["share"]
        for side in ("left", "right")
    )
    across = np.linspace(0, 1, 16)
    eased, xs = (1 - np.cos(np.pi * across)) / 2, x + _HALF_BAR + across * (1 - 2 * _HALF_BAR)
    for at in step.index[step["rows"] >= FEWEST_CELLS]:
        upper = starts[at] + (ends[at] - starts[at]) * eased
        fill = style.colour(step[own][at]) if own else style.MUTED
        ax.fill_between(xs, upper, upper + step["share"][at], color=fill, alpha=0.3, linewidth=0)
