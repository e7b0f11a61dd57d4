"""The evidence for k: each criterion's curve, the silhouette plot, and how clusters split."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.results import require
from kmeans_toolkit.selection.choice import LOSS_LIMIT, Choice
from kmeans_toolkit.selection.dips import CLEAR

CURVE_SIZE = (4.6, 2.6)
_LINE, _PICK = style.PALETTE[0], style.PALETTE[5]
_MOST_SPLITS = 10


def _choice_of(result: Analysis | Choice) -> Choice:
    """A choice of k, or the one that an analysis of a table or of documents holds."""
    return require(getattr(result, "choice", result), Choice, "kt.choose_k or kt.analyze")


def elbow(result: Analysis | Choice, ax: Axes | None = None) -> Axes:
    """The inertia at each k, with the elbow marked.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.elbow(kt.analyze("iris", k=3))
    """
    choice = _choice_of(result)
    return _criterion(choice, "elbow", choice.costs, "Inertia", ax)


def silhouette(result: Analysis | Choice, ax: Axes | None = None) -> Axes:
    """The mean silhouette at each k.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.silhouette(kt.analyze("iris", k=3))
    """
    choice = _choice_of(result)
    return _criterion(choice, "silhouette", choice.silhouettes, "Mean silhouette", ax)


def gap(result: Analysis | Choice, ax: Axes | None = None) -> Axes:
    """The gap statistic, with bars of one standard error.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.gap(kt.analyze("iris", k=3))
    """
    choice = _choice_of(result)
    if choice.gap is None:
        raise InputError(f"There is no gap statistic to draw: it is {choice.notes['gap']}.")
    values, errors = choice.gap.values, choice.gap.errors
    ax = _criterion(choice, "gap", values, "Gap", ax)
    ax.vlines(np.arange(len(values)) + 1, values - errors, values + errors, color=_LINE, lw=1)
    return ax


def calinski_harabasz(result: Analysis | Choice, ax: Axes | None = None) -> Axes:
    """The Calinski-Harabasz variance ratio at each k.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.calinski_harabasz(kt.analyze("iris", k=3))
    """
    choice = _choice_of(result)
    return _criterion(choice, "calinski_harabasz", choice.calinski_harabasz, "Variance ratio", ax)


def information_loss(result: Analysis | Choice, ax: Axes | None = None) -> Axes:
    """The share of the cost at k=1 that remains at each k.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.information_loss(kt.analyze("iris", k=3))
    """
    choice = _choice_of(result)
    lost = 100 * choice.costs / (choice.costs[0] or 1)
    ax = _criterion(choice, "information_loss", lost, "Information lost (%)", ax)
    ax.axhline(100 * LOSS_LIMIT, color=style.MUTED, lw=0.8, ls=":")
    return ax


def dips(result: Analysis | Choice, ax: Axes | None = None) -> Axes:
    """How clearly the rows thin out between the least separated pair of clusters, at each k.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.dips(kt.analyze("iris", k=3))
    """
    choice = _choice_of(result)
    pick, note = (choice.k, "") if choice.k > 1 else (None, "no k qualifies")
    ax = _curve(choice.weakest_dips, pick, note, "Weakest dip", ax)
    ax.axhline(CLEAR, color=style.MUTED, lw=0.8, ls=":")
    across = ax.get_yaxis_transform()
    ax.text(1, CLEAR, "clear", color=style.MUTED, size=9, ha="right", va="bottom", transform=across)
    return ax


def _criterion(choice: Choice, name: str, values: np.ndarray, title: str, ax: Axes | None) -> Axes:
    return _curve(values, choice.picks[name], choice.notes.get(name, ""), title, ax)


def _curve(values: np.ndarray, pick: int | None, note: str, title: str, ax: Axes | None) -> Axes:
    ax = style.axes(ax, CURVE_SIZE)
    ks = np.arange(len(values)) + 1
    ax.plot(ks, values, color=_LINE, lw=1.5, marker="o", ms=4 if len(ks) <= 30 else 2)
    if pick:
        ax.plot(pick, values[pick - 1], "o", ms=11, mfc="none", mec=_PICK, mew=2)
    verdict = f"picks {pick}" if pick else note
    ax.set_title(verdict, loc="right", color=_PICK if pick else style.MUTED, fontsize=9.5)
    ax.set_xlim(0.5, len(ks) + 0.5)
    ax.margins(y=0.1)
    style.title_axes(ax, "Number of clusters, k", title)
    style.number_ticks(ax.xaxis, 12 if len(ks) <= 12 else 7, integer=True)
    style.number_ticks(ax.yaxis, 4)
    return ax


def silhouette_rows(
    result: Analysis | Choice, ax: Axes | None = None, k: int | None = None
) -> Axes:
    """Rousseeuw's silhouette plot: each row's silhouette, sorted within its cluster.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.
    k : int, optional
        Draw the fit at this k, in place of the result's own.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.silhouette_rows(kt.analyze("iris", k=3))
    """
    if k is None and isinstance(result, Analysis):
        rows = result.silhouette
    else:
        rows = _choice_of(result).silhouette_at(k)
    if np.isnan(rows.mean):
        raise InputError("A silhouette is undefined for one cluster. Give a k of 2 or more.")
    ax, top, middles = style.axes(ax, CURVE_SIZE), 0.0, []
    numbers = np.unique(rows.clusters)
    for number in numbers:
        members = rows.clusters == number
        height = rows.weights[members].sum() / rows.weights.sum()
        steps = np.linspace(0, 1, np.clip(1200 // len(numbers), 3, 60))
        values = np.quantile(
            rows.values[members], 1 - steps, weights=rows.weights[members], method="inverted_cdf"
        )
        ax.fill_betweenx(top + steps * height, values, color=style.colour(number), lw=0)
        middles.append(top + height / 2)
        top += height + 0.1 / len(numbers)
    every = len(numbers) // 12 + 1
    ax.set_yticks(middles[::every], map(str, numbers[::every]))
    ax.axvline(rows.mean, color=style.INK, lw=1, ls="--")
    ax.set_title(f"mean {rows.mean:.2f}", loc="right", color=style.MUTED, fontsize=9.5)
    ax.set(ylim=(top, -0.02), xlim=(None, 1))
    style.title_axes(ax, "Silhouette of each row", "Cluster")
    return ax


def splits(result: Analysis | Choice, ax: Axes | None = None) -> Axes:
    """How rows flow from the clusters at each k to those at the next.

    Parameters
    ----------
    result : Analysis or Choice
        From `kt.analyze` or `kt.choose_k`.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> ax = kt.plots.splits(kt.analyze("iris", k=3))
    """
    choice, ax = _choice_of(result), style.axes(ax, CURVE_SIZE)
    last = min(len(choice.fits), choice.k + 4 if choice.k > 3 else 7)
    fits = choice.fits[max(0, last - _MOST_SPLITS) : last]
    shares = choice.sample_weights / choice.sample_weights.sum()
    places = (np.arange(fits[0].k) + 0.5) / fits[0].k
    for before, fit in zip((None, *fits), fits, strict=False):
        sizes = np.bincount(fit.labels, shares)
        if before is not None:
            flows = np.zeros((before.k, fit.k))
            np.add.at(flows, (before.labels, fit.labels), shares)
            parents, places = places, (np.argsort(np.argsort(places @ flows / sizes)) + 0.5) / fit.k
            links = np.argwhere(flows > 0.05 * sizes)
            ends = [[(before.k, parents[a]), (fit.k, places[b])] for a, b in links]
            widths = 0.3 + 12 * flows[tuple(links.T)]
            ax.add_collection(LineCollection(ends, linewidths=widths, color=style.EVERYONE))
        shade = _PICK if fit.k == choice.k > 1 else _LINE
        ax.scatter(np.full(fit.k, fit.k), places, s=4 + 320 * sizes, color=shade, lw=0, zorder=3)
    ax.set(yticks=[], ylim=(1, 0), xticks=[fit.k for fit in fits])
    ax.spines["left"].set_visible(False)
    style.title_axes(ax, "Number of clusters, k")
    return ax
