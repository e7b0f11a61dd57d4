"""A notebook panel: pick columns, scaling and k, and watch the clusters follow."""

from typing import Any

from kmeans_toolkit.explorer.exploration import Exploration
from kmeans_toolkit.explorer.panel import Explorer
from kmeans_toolkit.options import Options

__all__ = ["Explorer", "explore"]


def explore(source: Any, **options: Any) -> Explorer:
    """Open a panel in which to try settings, name the clusters and write the report.

    Parameters
    ----------
    source : path, str, DataFrame or array
        The table, which must fit in memory. A frame or an array is copied.
    **options
        Those of `analyze`. They set where the panel starts.

    Returns
    -------
    Explorer
        A widget. Its `options` and `analysis` are those of the clusters on show.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.explore("iris", k=2).analysis.k
    2
    """
    return Explorer(Exploration(source, Options.parse(options)))
