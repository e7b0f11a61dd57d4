"""Every row of a time course as a line of colour."""

import numpy as np
from matplotlib.axes import Axes

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.plots import style
from kmeans_toolkit.plots.series import compared_rows, label_columns, value_title

HEAT_MAP_SIZE = (7.0, 5.6)
_MOST_LINES = 800


def heat_map(result: Analysis, ax: Axes | None = None) -> Axes:
    """A line for each row, cluster by cluster, with each cluster's most typical rows on top.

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
    >>> ax = kt.plots.heat_map(kt.analyze(kt.example_genes(100), scale="rows", k=5))
    """
    (rows, labels), ax = compared_rows(result), style.axes(ax, HEAT_MAP_SIZE)
    distances = ((rows - rows.groupby(labels).transform("mean")) ** 2).sum(axis=1)
    order = np.lexsort((distances, labels))
    shown = rows.to_numpy()[order[:: -(-len(order) // _MOST_LINES)]]
    reach, extent = np.quantile(np.abs(shown), 0.98) or 1, (-0.5, rows.shape[1] - 0.5, len(rows), 0)
    image = ax.imshow(shown, "RdBu_r", aspect="auto", interpolation="nearest", extent=extent)
    image.set_clim(-reach, reach)
    numbers, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    ax.hlines(starts[1:], *extent[:2], color=style.INK, linewidth=1)
    ax.set_yticks(starts + sizes / 2, map(str, numbers))
    label_columns(ax, rows.columns, 70)
    style.title_axes(ax, y="Cluster")
    key = ax.figure.colorbar(image, ax=ax, shrink=0.5, label=value_title(result))
    key.outline.set_visible(False)
    return ax
