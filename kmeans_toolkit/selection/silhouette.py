"""Exact silhouettes, for many labellings in one visit to each pair of rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel, read_only
from kmeans_toolkit.engine.distances import gather, squared_distance
from kmeans_toolkit.engine.euclidean import EuclideanRows
from kmeans_toolkit.engine.inputs import to_rows
from kmeans_toolkit.engine.rows import Rows
from kmeans_toolkit.engine.simd import SIMD_WIDTH, broadcast, less_bits, load, sqrt, store
from kmeans_toolkit.engine.threads import one_blas_thread, over_ranges
from kmeans_toolkit.errors import InputError

_BLOCK = 8 * SIMD_WIDTH  # rows that are scored together, on any machine, so that sums round alike
_WORTH_PRODUCTS = 32  # columns from which a matrix product is quicker than taking differences
_CANCELLED = 1e-6  # a squared distance under this share of the rows' own has lost too many digits


@dataclass(frozen=True, eq=False)
class Silhouette:
    """Each row's silhouette, with its cluster's number and its weight."""

    values: np.ndarray
    clusters: np.ndarray
    weights: np.ndarray

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @property
    def by_cluster(self) -> dict[int, float]:
        members = {int(number): self.clusters == number for number in np.unique(self.clusters)}
        return {
            n: float(np.average(self.values[m], weights=self.weights[m]))
            for n, m in members.items()
        }


def silhouettes(X: Any, labelings: Any, metric: Any = "euclidean") -> np.ndarray:
    """The exact mean silhouette of each labelling: NaN for one with a single cluster.

    Parameters
    ----------
    X : array or DataFrame
        Numbers, which are taken as they are.
    labelings : sequence of arrays
        Each has a label for every row.
    metric : str or Metric
        The distance, as for `KMeans`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.silhouettes([[0], [1], [8], [9]], [[0, 0, 1, 1]]).round(2).tolist()
    [0.87]
    """
    return _row_silhouettes(X, labelings, metric).mean(axis=1)


def row_silhouettes(X: Any, labels: Any, metric: Any = "euclidean") -> np.ndarray:
    """How firmly each row belongs, from -1 to 1. A row alone in its cluster gets 0.

    Parameters
    ----------
    X : array or DataFrame
        Numbers, which are taken as they are.
    labels : array
        A label for every row.
    metric : str or Metric
        The distance, as for `KMeans`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.criteria.row_silhouettes([[0], [1], [8]], [0, 0, 1]).round(2).tolist()
    [0.88, 0.86, 0.0]
    """
    return _row_silhouettes(X, [labels], metric)[0]


def _row_silhouettes(X: Any, labelings: Any, metric: Any) -> np.ndarray:
    rows, codes = to_rows(X, metric), []
    for labels in labelings:
        if np.shape(labels) != (rows.count,):
            raise InputError(
                f"A labelling has shape {np.shape(labels)}. "
                f"Give a list of labellings, each with one label for each of {rows.count:,} rows."
            )
        codes.append(np.unique(labels, return_inverse=True)[1])
    return silhouette_table(rows, codes) if codes else np.empty((0, rows.count))


def silhouette_table(rows: Rows, labelings: Sequence[np.ndarray]) -> np.ndarray:
    """Labellings × rows.

    Rows are sorted into cells on which all the labellings agree. A distance is then added once, to
    its cell, and only the cell's total goes to each labelling.
    """
    labels = np.array(labelings, dtype=np.intp)
    order = np.lexsort(labels)
    firsts = np.append(0, np.cumsum(labels.max(axis=1) + 1))
    slots = np.ascontiguousarray((labels[:, order] + firsts[:-1, None]).T)
    edges = np.flatnonzero(np.r_[True, (slots[1:] != slots[:-1]).any(axis=1), True])
    ordered = rows.subset(order)
    masses = np.bincount(slots.ravel(), np.repeat(ordered.weights, len(labels)), firsts[-1])
    scores, count = np.empty(labels.shape), rows.count
    tiles_from, weights = _tiles(ordered), ordered.weights

    def score(first: int, last: int) -> None:
        sums = np.empty((firsts[-1], SIMD_WIDTH))
        for block in range(first * _BLOCK, last * _BLOCK, _BLOCK):
            starts = range(block, min(block + _BLOCK, count), SIMD_WIDTH)
            for start, lengths in zip(starts, tiles_from(starts), strict=True):
                _score_tile(
                    lengths, weights, start, edges, slots, firsts, masses, sums, order, scores
                )

    with one_blas_thread():
        over_ranges(score, -(-count // _BLOCK), rows.work(count))
    return scores


def _tiles(rows: Rows) -> Callable[[range], Iterator[np.ndarray]]:
    """A way to get, for each of some starts, the distances from every row to the next sixteen."""
    shape = rows.count, SIMD_WIDTH

    def by_the_metric(starts: range) -> Iterator[np.ndarray]:
        lengths = np.zeros(shape)
        for start in starts:
            costs = rows.costs(rows.take(slice(start, start + SIMD_WIDTH))).T
            lengths[:, : costs.shape[1]] = np.sqrt(costs) if rows.metric.squared else costs
            yield lengths

    def by_differences(starts: range) -> Iterator[np.ndarray]:
        lengths = np.empty(shape)
        for start in starts:
            _euclidean_lengths(data, start, lengths)
            yield lengths

    def by_products(starts: range) -> Iterator[np.ndarray]:
        picked = np.arange(starts[0], starts[-1] + SIMD_WIDTH).clip(max=rows.count - 1)
        products, lengths = centred @ centred[picked].T, np.empty(shape)
        for start in starts:
            _lengths_from_products(data, squares, products, starts[0], start, lengths)
            yield lengths

    if not (isinstance(rows, EuclideanRows) and rows.metric.squared):
        return by_the_metric
    data = read_only(rows.data.astype(np.float64, copy=False))
    if rows.columns < _WORTH_PRODUCTS:
        return by_differences
    centred = data - np.median(data[:: rows.count // 100 + 1], axis=0)
    squares = np.einsum("ij,ij->i", centred, centred)
    return by_products


@kernel
def _lengths_from_products(
    data: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
    first: int,
    start: int,
    lengths: np.ndarray,
) -> None:
    """As `_euclidean_lengths`, from the rows' products with those from `first` on."""
    others = np.empty((1, SIMD_WIDTH))
    for lane in range(SIMD_WIDTH):
        others[0, lane] = squares[min(start + lane, len(data) - 1)]
    for row in range(len(data)):
        both = load(others, 0, 0) + broadcast(squares[row])
        apart = both - load(products, row, start - first) * broadcast(2.0)
        store(sqrt(apart), lengths, row, 0)
        if less_bits(apart, both * broadcast(_CANCELLED)):
            for lane in range(SIMD_WIDTH):
                other = min(start + lane, len(data) - 1)
                lengths[row, lane] = np.sqrt(squared_distance(data, row, data, other))


@kernel
def _euclidean_lengths(data: np.ndarray, start: int, lengths: np.ndarray) -> None:
    """The distance from every row to each of the sixteen from `start`."""
    rows, columns = data.shape
    picked, tile = np.empty(SIMD_WIDTH, np.intp), np.empty((columns, SIMD_WIDTH))
    for lane in range(SIMD_WIDTH):
        picked[lane] = min(start + lane, rows - 1)
    gather(data, picked, np.intp(0), np.zeros(columns), tile)
    for row in range(rows):
        total = broadcast(0.0)
        for column in range(columns):
            difference = load(tile, column, 0) - broadcast(data[row, column])
            total = total + difference * difference
        store(sqrt(total), lengths, row, 0)


@kernel
def _score_tile(
    lengths: np.ndarray,
    weights: np.ndarray,
    start: int,
    edges: np.ndarray,
    slots: np.ndarray,
    firsts: np.ndarray,
    masses: np.ndarray,
    sums: np.ndarray,
    order: np.ndarray,
    scores: np.ndarray,
) -> None:
    for slot in range(len(sums)):
        store(broadcast(0.0), sums, slot, 0)
    for cell in range(len(edges) - 1):
        total = broadcast(0.0)
        for row in range(edges[cell], edges[cell + 1]):
            total = total + load(lengths, row, 0) * broadcast(weights[np.uintp(row)])
        for labelling in range(slots.shape[1]):
            slot = slots[edges[cell], labelling]
            store(load(sums, slot, 0) + total, sums, slot, 0)
    for row in range(start, min(start + SIMD_WIDTH, len(order))):
        for labelling in range(slots.shape[1]):
            scores[labelling, order[row]] = _silhouette(
                sums, row - start, masses, slots[row, labelling], weights[row], firsts, labelling
            )


@helper
def _silhouette(
    sums: np.ndarray,
    lane: int,
    masses: np.ndarray,
    own: int,
    weight: float,
    firsts: np.ndarray,
    labelling: int,
) -> float:
    outside = np.inf
    for slot in range(firsts[labelling], firsts[labelling + 1]):
        if slot != own and masses[slot] > 0:
            outside = min(outside, sums[slot, lane] / masses[slot])
    if outside == np.inf:
        return np.nan
    if masses[own] <= weight:
        return 0.0
    inside = sums[own, lane] / (masses[own] - weight)
    return (outside - inside) / max(outside, inside) if outside != inside else 0.0
