"""Criteria that read k off the curve of costs. Each takes the costs at k = 1, 2, …"""

from typing import Any

import numpy as np

from kmeans_toolkit.errors import InputError

# Values of `sharpness`. Cutting up one even cloud gives about 1.
SOME_BEND, BEND, SHARP_BEND = 1.7, 2.0, 3.0


def elbow(costs: Any) -> int | None:
    """Kneedle: where the normalised curve lies farthest below its chord. None if it is straight.

    Parameters
    ----------
    costs : array
        The inertia at k = 1, 2, …

    Returns
    -------
    int or None

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.criteria.elbow([100, 50, 10, 9, 8, 7])
    3
    """
    costs = np.asarray(costs, dtype=float)
    if len(costs) < 3 or not costs[0] > costs[-1]:
        return None
    bend = (costs[0] - costs) / (costs[0] - costs[-1]) - np.linspace(0, 1, len(costs))
    return int(bend.argmax()) + 1 if bend.max() > 1 / (len(costs) - 1) else None


def calinski_harabasz(costs: Any, rows: float) -> np.ndarray:
    """The variance between clusters over that within them. NaN at k=1.

    Parameters
    ----------
    costs : array
        The inertia at k = 1, 2, …
    rows : float
        How many rows were clustered.

    Returns
    -------
    ndarray
        Higher is better.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.criteria.calinski_harabasz([100, 20], rows=12).tolist()
    [nan, 40.0]
    """
    costs = np.asarray(costs, dtype=float)
    ks = np.arange(1, len(costs) + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (costs[0] - costs) / (ks - 1) / (costs / (rows - ks))


def information_loss(
    costs: Any,
    *,
    absolute: float | None = None,
    fraction: float | None = None,
    gain: float | None = None,
    over: int = 1,
) -> int | None:
    """The smallest k that meets any of the limits given, or None.

    Its cost is under `absolute`, or under `fraction` of the cost at k=1, or it is less than a share
    `gain` below the cost `over` clusters earlier.

    Parameters
    ----------
    costs : array
        The inertia at k = 1, 2, …
    absolute, fraction, gain : float, optional
        The limits. At least one is needed.
    over : int
        1 or 2.

    Returns
    -------
    int or None

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.criteria.information_loss([100, 50, 10, 9], fraction=0.2)
    3
    """
    if absolute is None and fraction is None and gain is None:
        raise InputError("No limit is set. Give absolute, fraction or gain.")
    if over not in (1, 2):
        raise InputError(f"over cannot be {over!r}. Give 1 or 2.")
    costs = np.asarray(costs, dtype=float)
    met = (costs < (absolute or 0)) | (costs < (fraction or 0) * costs[0])
    if gain is not None:
        met[over:] |= costs[:-over] - costs[over:] < gain * costs[:-over]
    return int(met.argmax()) + 1 if met.any() else None


def sharpness(costs: Any) -> np.ndarray:
    """How many times more each k saves than the next does. NaN at both ends."""
    costs = np.asarray(costs, dtype=float)
    gains = np.maximum(-np.diff(costs), 1e-12 * costs[0] or 1)
    return np.concatenate([[np.nan], gains[:-1] / gains[1:], [np.nan]])[: len(costs)]


def peak(scores: np.ndarray) -> int | None:
    """The k with the highest score."""
    return None if np.isnan(scores).all() else int(np.nanargmax(scores)) + 1
