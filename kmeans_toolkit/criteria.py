"""Each criterion for k, on its own."""

from typing import Any, get_args

from kmeans_toolkit.engine.inputs import to_count, to_generator, to_rows
from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.selection.curves import calinski_harabasz, elbow, information_loss
from kmeans_toolkit.selection.exemplars import Affinity, propagate
from kmeans_toolkit.selection.gap import Gap, Reference, measure_gap
from kmeans_toolkit.selection.silhouette import row_silhouettes, silhouettes
from kmeans_toolkit.selection.sweeping import widen

__all__ = [
    "affinity",
    "calinski_harabasz",
    "elbow",
    "gap_statistic",
    "information_loss",
    "row_silhouettes",
    "silhouettes",
]


def gap_statistic(
    X: Any,
    k_max: int = 10,
    reference: Reference = "pca",
    references: int = 10,
    random_state: Any = 0,
) -> Gap:
    """Tibshirani's gap at k = 1…k_max, against even spreads in a "pca" or a "box" range.

    Parameters
    ----------
    X : array or DataFrame
        Numbers, which are taken as they are.
    k_max : int
        The largest k to try.
    reference : str
        Whether the range lies along the principal axes ("pca") or the columns ("box").
    references : int
        How many evenly spread tables to draw.
    random_state : int or Generator
        Fixes the random draws.

    Returns
    -------
    Gap
        Its `values` and `errors` from k=1, and its `pick`.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> len(kt.criteria.gap_statistic(flowers, k_max=4).values)
    4
    """
    if reference not in get_args(Reference):
        raise unknown("reference", reference, get_args(Reference))
    rows, seed = to_rows(X), int(to_generator(random_state).integers(2**31))
    if rows.is_sparse or rows.distinct(2) < 2:
        raise InputError("The gap statistic needs dense rows, of which at least two differ.")
    fits = widen(rows, [], rows.distinct(to_count("k_max", k_max)), seed)
    return measure_gap(rows, fits, seed, reference, to_count("references", references))


def affinity(X: Any, preference: float | None = None, random_state: Any = 0) -> Affinity:
    """Affinity propagation on minus the squared distances. It needs no k.

    Parameters
    ----------
    X : array or DataFrame
        Numbers, which are taken as they are.
    preference : float, optional
        Lower gives fewer clusters. By default, minus the largest squared distance.
    random_state : int or Generator
        Fixes the random draws.

    Returns
    -------
    Affinity
        The row numbers of its `exemplars`, and their count, `k`.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> flowers = kt.read_table("iris").drop(columns="species")
    >>> kt.criteria.affinity(flowers, preference=-20).k
    3
    """
    return propagate(to_rows(X), preference, to_generator(random_state))
