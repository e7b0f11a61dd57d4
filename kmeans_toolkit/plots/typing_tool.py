"""How well a short list of questions places rows."""

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from kmeans_toolkit.analysis.shortlist import Shortlist
from kmeans_toolkit.plots import style


def agreement(shortlist: Shortlist, clusters: list[int], item: str, ax: Axes) -> Axes:
    """Agreement against the number of `item`s: in black overall, and for these clusters."""
    ax, shares = style.axes(ax), shortlist.agreement
    ax.axvline(shortlist.count, color=style.RULE, linestyle="--", zorder=0)
    for number in clusters:
        ax.plot(shares[number], color=style.colour(number), linewidth=1.2, clip_on=False)
    ax.plot(shares["all"], "o-", color=style.INK, linewidth=2.2, markersize=4, clip_on=False)
    ax.set_ylim(0, 1)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.number_ticks(ax.xaxis, 12, integer=True)
    style.title_axes(ax, f"Number of {item}s", f"Placed as by all the {item}s")
    key = [("Overall", style.INK), *((str(number), style.colour(number)) for number in clusters)]
    style.legend(ax, key, loc="lower right", ncols=min(len(key), 6), columnspacing=0.3)
    return ax
