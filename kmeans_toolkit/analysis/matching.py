"""Find which of today's clusters continue those of an earlier model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.problem import Problem
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.explain.drift import Baseline, means_moved
from kmeans_toolkit.model.migration import in_percent_points
from kmeans_toolkit.model.saved import Model, lengths
from kmeans_toolkit.preparation.cleaning import holds_numbers
from kmeans_toolkit.preparation.features import Preparation, row_weights
from kmeans_toolkit.selection.stability import jaccard

_SAME_CLUSTER = 0.3  # the least overlap at which a cluster is still the earlier one
_SAME_WIDTH = 0.25  # the relative change in a deviation that sampling can explain
_IN_PLACE = 0.5  # a centre this near an earlier one, against its rows' distances, has not moved


@dataclass(frozen=True, eq=False)
class Match:
    """Today's rows, as the earlier model sees them. Clusters are positions, counted from 0."""

    model: Model  # the earlier one, on the features that the table still has
    rows: Rows
    now: np.ndarray  # each row's cluster today
    before: np.ndarray  # and in the earlier model, allowing for a shift of the whole table
    unshifted: np.ndarray  # and in the earlier model as it stands
    successors: dict[int, int]  # from an earlier cluster to today's


def match_clusters(problem: Problem, labels: np.ndarray, previous: Model) -> Match | None:
    """Match clusters by the rows that they share, which holds even if the features have changed.

    Parameters
    ----------
    problem : Problem
    labels : ndarray
        The cluster of each placed row, counted from 0.
    previous : Model

    Returns
    -------
    Match or None
        None if the earlier model can place no row of this table.
    """
    table, kept = problem.table, problem.prepared.placed
    weights = row_weights(table.frame[kept], problem.columns)
    try:
        model = _on_columns_of(table.frame, previous)
        frame = table.frame
        if model.percent_points:
            frame = in_percent_points(table, model.preparation, model.baseline)
        prepared = _with_wider_caps(model.preparation, problem.preparation).apply(frame[kept])
        data = model.metric.prepare(prepared.matrix)
    except InputError:  # no feature is left, or its metric cannot take these rows
        return None
    if not (placed := prepared.placed).any():
        return None
    rows = model.metric.hold(data, None if weights is None else weights[placed])
    now = labels[placed]
    unshifted, distances = _nearest(rows, model)
    before = unshifted
    # On one feature, a shifted cluster easily lands where its neighbour was.
    if len(model.features) == 1 or _in_place(rows, now, model).mean() < 0.5:
        before, distances = _allowing_for_shift(prepared.matrix, rows, now, model)
    # A row that is as far from its centre as the next centre was belongs to some other group.
    near = distances <= np.maximum(_reaches(model), _gaps(model))[before]
    overlap = jaccard(now, np.where(near, before, model.k), labels.max() + 1, model.k + 1)
    successors = _pair(overlap[:, : model.k])
    return Match(*_unmapped(prepared.matrix, rows, model), now, before, unshifted, successors)


def _unmapped(matrix: np.ndarray, rows: Rows, model: Model) -> tuple[Model, Rows]:
    """The model and the rows with a column for each feature, as they are without a learned map."""
    if not model.distance.axes:
        return model, rows
    plain = model.unmapped()
    return plain, plain.metric.hold(matrix, rows.given_weights)


def _on_columns_of(frame: pd.DataFrame, model: Model) -> Model:
    preparation, count = model.preparation, len(model.preparation.numbers)
    in_words = {scale.name for scale in preparation.word_scales}
    kept = [
        place
        for place, name in enumerate(model.features)
        if name in frame and frame[name].notna().any()
        if place >= count or name in in_words or holds_numbers(frame[name])
    ]
    if len(kept) == len(model.features):
        return model
    if not kept:
        raise InputError("The table has none of the model's features.")
    numbers = [place for place in kept if place < count]
    narrow = replace(
        preparation,
        numbers=tuple(preparation.numbers[place] for place in numbers),
        categories=tuple(preparation.categories[place - count] for place in kept[len(numbers) :]),
        fewest_cells=1,
        pattern=None,
    )
    ranges, axes, levels = model.distance.ranges, model.distance.axes, model.distance.levels
    owners = np.repeat(range(len(model.features)), [1] * count + list(levels)) if axes else ()
    distance = replace(
        model.distance,
        ranges=ranges and tuple(ranges[place] for place in numbers),
        axes=tuple(row for row, owner in zip(axes, owners, strict=True) if owner in kept),
        levels=levels and tuple(levels[place - count] for place in kept[len(numbers) :]),
    )
    plain = model.unmapped()
    centres = np.ascontiguousarray(plain.metric.restore(plain.centres)[:, kept])
    own = distance.unmapped().metric(narrow.n_categorical).prepare(centres)
    mapped = distance.metric(0).prepare(centres) if axes else centres[:, :0]
    clusters = tuple(
        replace(cluster, centre=tuple(centre), mapped=tuple(place))
        for cluster, centre, place in zip(
            model.clusters, own.tolist(), mapped.tolist(), strict=True
        )
    )
    figures = model.baseline.means, model.baseline.spreads, model.baseline.blanks
    baseline = Baseline(*(tuple(figure[place] for place in kept) for figure in figures))
    return replace(
        model, preparation=narrow, distance=distance, clusters=clusters, baseline=baseline
    )


def _with_wider_caps(before: Preparation, now: Preparation) -> Preparation:
    """Caps that span both runs: the earlier would hide a move, and outliers could fake one."""
    today, numbers = {number.name: number.scaling for number in now.numbers}, []
    for number in before.numbers:
        scaling = number.scaling
        other = today.get(number.name, scaling)
        caps = [cap for s in (scaling, other) for cap in (s.low, s.high) if cap is not None]
        if scaling.low is not None:
            scaling = replace(scaling, low=min(caps), high=max(caps))
        numbers.append(replace(number, scaling=scaling))
    return replace(before, numbers=tuple(numbers), radius=None)


def _nearest(rows: Rows, model: Model) -> tuple[np.ndarray, np.ndarray]:
    labels = rows.labels(model.centres)
    return labels, lengths(rows.own_costs(model.centres, labels), rows.metric)


def _reaches(model: Model) -> np.ndarray:
    return np.array([cluster.reach for cluster in model.clusters])


def _in_place(rows: Rows, now: np.ndarray, model: Model) -> np.ndarray:
    """Which of today's clusters lie on an earlier centre."""
    clusters, codes = np.unique(now, return_inverse=True)
    centres = rows.metric.centres(rows, codes.astype(np.int32), len(clusters))
    _, moved = _nearest(rows.metric.hold(centres, None), model)
    _, distances = _nearest(rows, model)
    return moved <= _IN_PLACE * np.array([np.median(distances[now == c]) for c in clusters])


def _allowing_for_shift(
    matrix: np.ndarray, rows: Rows, now: np.ndarray, model: Model
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's earlier cluster, and its distance from it, in a table that may have shifted."""
    aligned = _aligned(matrix, model)
    readings = [rows] if aligned is None else [rows, aligned]
    best = min(readings, key=lambda reading: _misfit(reading, model))
    before, distances = _nearest(best, model)
    # If clusters have also come or gone, the table's mean and spread are no guide to the shift.
    placed = _in_place(best, now, model)
    explained = placed.all() and len(placed) == model.k
    if not explained and means_moved(model.baseline, matrix.mean(axis=0), len(matrix) / 2).any():
        settled = _by_steady_columns(*_unmapped(matrix, rows, model), now)
        distances[np.isin(before, list(settled.values()))] = np.inf  # no other has a claim on these
        for cluster, was in settled.items():
            before[now == cluster], distances[now == cluster] = was, 0
    return before, distances


def _by_steady_columns(model: Model, rows: Rows, now: np.ndarray) -> dict[int, int]:
    """The earlier cluster of most of today's, if the columns that have not moved settle that."""
    count = len(model.preparation.numbers)
    values = model.metric.restore(rows.data)[:, :count]
    clusters = np.unique(now)
    centres = np.array([values[now == cluster].mean(axis=0) for cluster in clusters])
    spreads = np.array([values[now == cluster].std(axis=0) for cluster in clusters])
    old = model.metric.restore(model.centres)[:, :count]
    close = abs(centres[:, None] - old) <= _IN_PLACE * spreads[:, None] + 1e-9
    steady = close.any(axis=1).mean(axis=0) > 0.5
    # A rescaled column can land on other centres by chance, but its clusters' width gives it away.
    sizes = [cluster.size for cluster in model.clusters]
    between = np.average((old - model.baseline.means[:count]) ** 2, axis=0, weights=sizes)
    widths = np.sqrt((np.square(model.baseline.spreads[:count]) - between).clip(0))
    as_wide = np.isclose(
        (values - centres[np.searchsorted(clusters, now)]).std(axis=0), widths, _SAME_WIDTH
    )
    for columns in (steady, steady & as_wide):
        fits = close[:, :, columns].all(axis=2)
        settled = fits.sum(axis=0).max() == fits.sum(axis=1).max() == 1
        if settled and not columns.all() and fits.sum() > len(clusters) / 2:
            return {int(clusters[place]): int(was) for place, was in np.argwhere(fits)}
    return {}


def _aligned(matrix: np.ndarray, model: Model) -> Rows | None:
    """The rows with each number at its earlier mean and spread, as if no price had changed."""
    count, aligned = len(model.preparation.numbers), matrix.copy()
    numbers = aligned[:, :count]
    numbers -= numbers.mean(axis=0)
    spreads = numbers.std(axis=0)
    numbers *= np.array(model.baseline.spreads[:count]) / np.where(spreads > 1e-12, spreads, np.inf)
    numbers += model.baseline.means[:count]
    try:
        return model.metric.hold(model.metric.prepare(aligned), None)
    except InputError:  # the shift made values that the metric cannot take
        return None


def _misfit(rows: Rows, model: Model) -> float:
    """The mean distance in reaches, capped at 1 so that a new group does not suggest a shift."""
    labels, distances = _nearest(rows, model)
    reaches = _reaches(model)[labels]
    within = distances < reaches
    return float(np.divide(distances, reaches, out=np.ones(len(within)), where=within).mean())


def _gaps(model: Model) -> np.ndarray:
    """How far each centre lies from the next."""
    if model.k == 1:
        return np.array([np.inf])
    centres = model.metric.hold(model.centres, None)
    return lengths(centres.nearest(model.centres).runner_up, model.metric)


def _pair(overlap: np.ndarray) -> dict[int, int]:
    """Match clusters one to one for the most overlap in all: a linear assignment problem."""
    from scipy.optimize import linear_sum_assignment  # a slow import

    enough = overlap >= _SAME_CLUSTER
    pairs = zip(*linear_sum_assignment(overlap * enough, maximize=True), strict=True)
    return {int(was): int(now) for now, was in pairs if enough[now, was]}
