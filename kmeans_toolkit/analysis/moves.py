"""Measure how matched clusters have moved, on the earlier model's own scale.

A border that runs through a crowd wanders from sample to sample, and takes the centres with it. So
a move counts only if it also shows among the rows that the earlier borders enclose.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import stdtrit

from kmeans_toolkit.analysis.matching import Match
from kmeans_toolkit.explain.changes import Move, Switch
from kmeans_toolkit.explain.drift import DEVIATIONS, share_moved
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING

_FALSE_ALARMS = 0.002  # the chance of naming any move in a table that has not changed


def size_moved(match: Match, was: int) -> bool:
    """Whether an earlier cluster's share of the rows has changed by more than chance."""
    sizes = np.array([cluster.size for cluster in match.model.clusters], float)
    shares = np.array([np.mean(members) for members in _members(match, was)])
    rows = 1 / (1 / sizes.sum() + 1 / len(match.now))
    return bool(share_moved(np.full(2, sizes[was] / sizes.sum()), shares, rows).all())


def moves_of(match: Match, was: int, exemplars: bool) -> tuple[Move | Switch, ...]:
    """What has moved in an earlier cluster, the largest move first.

    Parameters
    ----------
    match : Match
    was : int
        The cluster's position in the earlier model.
    exemplars : bool
        Whether centres are rows. Those lie further from a mean, and their values are not shown.
    """
    model, members = match.model, _members(match, was)
    size, count = model.clusters[was].size, len(model.preparation.numbers)
    if min(size, *((match.rows.weights[some] > 0).sum() for some in members)) < FEWEST_SHARING:
        return ()
    old = model.metric.restore(model.centres)[was]
    centres = [_centre(match, some) for some in members]
    scores = [
        _evidence(match, some, old[:count], centre[:count], size, exemplars)
        for some, centre in zip(members, centres, strict=True)
    ]
    moves = _moves(match, old, centres[0], scores[0] * (scores[0] * scores[1] > 0), exemplars)
    return (*moves, *_switches(match, members, old, centres[0], size))


def table_moves(match: Match) -> tuple[Move, ...]:
    """What has moved in all rows together."""
    model, everyone = match.model, np.ones(len(match.now), bool)
    size, count = sum(cluster.size for cluster in model.clusters), len(model.preparation.numbers)
    if model.metric.compares_shapes or match.rows.weighted:  # the baseline is of plain rows
        return ()
    old = np.array(model.baseline.means[:count])
    now = model.metric.restore(match.rows.data)[:, :count].mean(axis=0)
    if min(size, len(everyone)) < FEWEST_SHARING:
        return ()
    return _moves(match, old, now, _evidence(match, everyone, old, now, size, False), False)


def reranked_columns(match: Match) -> dict[int, set[str]]:
    """For each earlier cluster, the columns in which its rank among the clusters has changed."""
    model, count = match.model, len(match.model.preparation.numbers)
    values = model.metric.restore(match.rows.data)[:, :count]
    clusters, codes, sizes = np.unique(match.now, return_inverse=True, return_counts=True)
    now = np.array([values[match.now == cluster].mean(axis=0) for cluster in clusters])
    within = (values - now[codes]).var(axis=0)
    old = model.metric.restore(model.centres)[:, :count]
    old_sides, old_ahead = _standing(old, np.array([c.size for c in model.clusters]), within)
    sides, ahead = _standing(now, sizes, within)
    lost = {}
    for was, successor in match.successors.items():
        place = np.searchsorted(clusters, successor)
        differs = (sides[place] != old_sides[was]) | (ahead[place] > old_ahead[was])
        lost[was] = {model.features[column] for column in np.flatnonzero(differs)}
    return lost


def _standing(
    centres: np.ndarray, sizes: np.ndarray, within: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each centre's side of the average (-1, 0 or 1), and how many lie further out on that side."""
    offsets = centres - np.average(centres, axis=0, weights=sizes)
    margin = DEVIATIONS * np.sqrt(np.average(offsets**2, axis=0, weights=sizes) + within)
    sides = np.sign(offsets) * (abs(offsets) > margin)
    return sides, (sides[:, None] * (offsets - offsets[:, None]) > margin).sum(axis=1)


def _members(match: Match, was: int) -> tuple[np.ndarray, np.ndarray]:
    return match.now == match.successors[was], match.before == was


def _centre(match: Match, members: np.ndarray) -> np.ndarray:
    metric = match.rows.metric
    rows = metric.hold(match.rows.data[members], match.rows.weights[members])
    return metric.restore(metric.centres(rows, np.zeros(rows.count, np.int32), 1))[0]


def _evidence(
    match: Match, members: np.ndarray, old: np.ndarray, now: np.ndarray, size: int, exemplars: bool
) -> np.ndarray:
    """Each number's shift in the members' deviations, or 0 if it is slight or could be chance."""
    model, weights = match.model, match.rows.weights[members]
    values = model.metric.restore(match.rows.data)[:, : len(old)]
    own, rows = values[members], weights.sum() ** 2 / (weights**2).sum()
    # A column that is all but constant in these rows need not have been so in the earlier ones.
    overall = values.std(axis=0)
    if not model.metric.compares_shapes:
        overall = np.maximum(overall, model.baseline.spreads[: len(old)])
    constant = np.equal(*np.quantile(own, [0.05, 0.95], axis=0))
    spreads = np.where(constant, overall, own.std(axis=0)) + 1e-9 * (1 + abs(old))
    error = np.sqrt(1 / rows + len(own) / rows / size)
    if exemplars:  # the most central of n rows in d dimensions is about this far from the middle
        error = max(error, size ** (-1 / len(model.features)))
    tests = 2 * (model.k + 1) * len(model.features)
    # A t-test with Bonferroni's correction.
    chance = -stdtrit(max(rows - 1, 1), _FALSE_ALARMS / tests) * error
    shifts = (now - old) / spreads
    clear = abs(shifts) > max(DEVIATIONS, chance)
    # Medians and exemplars jump between tied values; a median of running shares does not.
    if exemplars or (model.metric.median_centres and not model.metric.compares_shapes):
        lower, upper = np.quantile(own, [0.3, 0.7], axis=0)
        clear &= (old < lower - spreads / 100) | (old > upper + spreads / 100)
    return shifts * clear


def _moves(
    match: Match, old: np.ndarray, now: np.ndarray, scores: np.ndarray, exemplars: bool
) -> tuple[Move, ...]:
    preparation = match.model.preparation
    relative = preparation.scale == "rows" or match.model.metric.compares_shapes
    moves = []
    for place in np.argsort(-abs(scores), kind="stable")[: np.count_nonzero(scores)]:
        number = preparation.numbers[place]
        start, end = number.scaling.backward(np.array([old[place], now[place]])).tolist()
        values = None if relative or exemplars else (start, end)
        moves.append(Move(number.name, bool(scores[place] > 0), values, relative))
    return tuple(moves)


def _switches(
    match: Match, members: tuple[np.ndarray, ...], old: np.ndarray, now: np.ndarray, size: int
) -> Iterator[Switch]:
    preparation = match.model.preparation
    for place, category in enumerate(preparation.categories, len(preparation.numbers)):
        codes, levels = match.rows.data[:, place], (*category.levels, "other")
        if old[place] == now[place] or not 0 <= old[place] < len(levels):
            continue
        shares = np.array([[np.mean(codes[m] == c[place]) for m in members] for c in (old, now)])
        rows = 1 / (1 / size + 1 / members[0].sum())
        if (shares[1] > shares[0]).all() and share_moved(shares[0], shares[1], rows / 2).all():
            yield Switch(category.name, levels[int(old[place])], levels[int(now[place])])
