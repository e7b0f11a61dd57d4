"""The built-in metrics besides the Euclidean, and finding a metric by name."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from kmeans_toolkit.engine.compiling import kernel
from kmeans_toolkit.engine.distances import Form, pairwise
from kmeans_toolkit.engine.euclidean import Euclidean, cluster_means
from kmeans_toolkit.engine.medians import MedianMetric
from kmeans_toolkit.engine.rows import Matrix, Metric, Rows, by_blocks
from kmeans_toolkit.errors import InputError, RowError, unknown


class Cosine(Euclidean):
    """One minus the cosine of the angle, which is half the squared distance between unit rows."""

    name = "cosine"
    squared = False
    factor = 0.5
    needs_raw_values = compares_shapes = True

    def prepare(self, data: Matrix) -> Matrix:
        data = data.astype(np.float64, copy=False)
        squares = (
            data.power(2).sum(axis=1)
            if sparse.issparse(data)
            else np.einsum("ij,ij->i", data, data)
        )
        _refuse(self, squares == 0, "is all zeros, so it has no direction")
        return _divide_rows(data, np.sqrt(squares))

    def project(self, means: np.ndarray) -> np.ndarray:
        means[~means.any(axis=1), 0] = 1  # rows that cancel out are equally far from any direction
        return means / np.sqrt(np.einsum("ij,ij->i", means, means))[:, None]


class Manhattan(MedianMetric):
    """The sum of absolute differences, with medians as centres."""

    name = "manhattan"
    triangle = exact_centre = built_in = median_centres = True

    def distance(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return pairwise(rows, centres, Form.ABSOLUTE)


class EarthMovers(Manhattan):
    """The work to turn one histogram into another, with bins one unit apart.

    That is the Manhattan distance between their cumulative shares.
    """

    name = "emd"
    needs_raw_values = compares_shapes = compares_histograms = True
    takes_negatives = False

    def prepare(self, data: Matrix) -> Matrix:
        shares = _row_shares(self, data)
        return np.cumsum(shares, axis=1, out=shares)

    def project(self, means: np.ndarray) -> np.ndarray:
        return np.sort(means, axis=1)

    def restore(self, centres: np.ndarray) -> np.ndarray:
        return np.maximum(np.diff(centres, axis=1, prepend=0), 0)


class KullbackLeibler(Metric):
    """The divergence, in nats, from a row's shares to its centre's, with means as centres.

    A `smoothing` share of each centre is spread evenly, so that a zero never costs infinity.
    """

    name = "kl"
    takes_sparse = built_in = needs_raw_values = compares_shapes = compares_histograms = True
    takes_negatives = False

    def __init__(self, smoothing: float = 1e-12) -> None:
        self.smoothing = smoothing

    def prepare(self, data: Matrix) -> Matrix:
        return _row_shares(self, data)

    def distance(self, rows: Matrix, centres: np.ndarray) -> np.ndarray:
        return np.maximum(self._cross_entropy(centres)(rows) - _entropy(rows)[:, None], 0)

    def points(self, data: Matrix) -> Matrix:
        return data**0.5  # Hellinger's coordinates

    def project(self, means: np.ndarray) -> np.ndarray:
        return means / means.sum(axis=1, keepdims=True)

    def _cross_entropy(self, centres: np.ndarray) -> Callable[[Matrix], np.ndarray]:
        smooth = centres * (1 - self.smoothing) + self.smoothing / centres.shape[1]
        surprise = np.ascontiguousarray(-np.log(smooth).T)
        return lambda rows: rows @ surprise

    def centres(self, rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
        return cluster_means(rows, labels, k)

    def hold(self, data: Matrix, weights: np.ndarray | None = None) -> Rows:
        return _Distributions(data, weights, self)


class _Distributions(Rows):
    """Rows whose entropies, the slowest part of a divergence, are computed once."""

    metric: KullbackLeibler
    precision = np.float32  # a divergence goes with the square of a small difference

    def __init__(self, data: Matrix, weights: np.ndarray | None, metric: Metric) -> None:
        super().__init__(data, weights, metric)
        self._entropies = _entropy(data)

    def measure(self, centres: np.ndarray) -> Callable[[Any], np.ndarray]:
        cross_entropy = self.metric._cross_entropy(centres)

        def divergences(which: Any) -> np.ndarray:
            costs = cross_entropy(self.part(which))
            costs -= self._entropies[which, None]
            return np.maximum(costs, 0, out=costs)

        return divergences


class BoxOverlap(MedianMetric):
    """One minus the intersection over union of boxes that share a corner.

    No centre minimises it exactly. The median width and height come close.
    """

    name = "iou"
    built_in = needs_raw_values = median_centres = True
    takes_negatives = False

    def prepare(self, data: Matrix) -> Matrix:
        if data.shape[1] != 2:
            raise InputError(
                f"The iou metric takes two columns, width and height, not {data.shape[1]}. "
                "Name those two as the features."
            )
        _refuse(self, (data <= 0).any(axis=1), "has a width or height that is not positive")
        return data

    def distance(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return pairwise(rows, centres, Form.OVERLAP)

    def points(self, data: Matrix) -> Matrix:
        return np.log(data)


class Prototypes(Metric):
    """Huang's k-prototypes: squared distance, plus `mismatch` for each category that differs.

    The last `categorical` columns hold codes from 0. With no other columns, this is k-modes.
    """

    name = "prototypes"
    exact_centre = built_in = True

    def __init__(self, categorical: int, mismatch: float = 1.0) -> None:
        self.categorical, self.mismatch = categorical, mismatch

    def prepare(self, data: Matrix) -> Matrix:
        codes = data[:, data.shape[1] - self.categorical :]
        _refuse(self, (codes < 0).any(axis=1), "has a negative code")
        return data

    def distance(self, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
        return pairwise(rows, centres, Form.SQUARED, self.categorical, self.mismatch)

    def centres(self, rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
        centres, modes = cluster_means(rows, labels, k), np.empty((k, self.categorical))
        _weighted_modes(rows.data, rows.weights, labels, modes)
        centres[:, rows.columns - self.categorical :] = modes
        return centres

    def points(self, data: Matrix) -> Matrix:
        return one_hot(data, self.categorical, (self.mismatch / 2) ** 0.5)


def one_hot(data: np.ndarray, categorical: int, height: float) -> np.ndarray:
    """The rows with each of their last columns as a flag for every code that occurs in it."""
    first = data.shape[1] - categorical
    flags = [(codes[:, None] == np.unique(codes)) * height for codes in data.T[first:]]
    return np.hstack([data[:, :first], *flags])


METRICS = {
    metric.name: metric
    for metric in (Euclidean, Cosine, Manhattan, KullbackLeibler, EarthMovers, BoxOverlap)
}


def find_metric(metric: object) -> Metric:
    """The metric with this name, or any object with `distance` and `centre` methods."""
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, type):
        raise InputError(f"metric is the class {metric.__name__}. Pass {metric.__name__}().")
    if hasattr(metric, "distance") and hasattr(metric, "centre"):
        custom = Metric()
        vars(custom).update(distance=metric.distance, centre=metric.centre)
        return custom
    if isinstance(metric, str) and metric in METRICS:
        return METRICS[metric]()
    raise unknown("metric", metric, METRICS)


def _refuse(metric: Metric, faulty: np.ndarray, fault: str) -> None:
    if faulty.any():
        cause = f"{fault}, which the {metric.name} metric cannot take. Remove such rows"
        raise RowError(
            f"Row {faulty.argmax() + 1:,} (counting from 1) {cause} ({faulty.sum():,} in all) "
            "or choose another.",
            f"A row {cause} or choose another.",
        )


def _divide_rows(data: Matrix, divisors: np.ndarray) -> Matrix:
    if not sparse.issparse(data):
        return data / divisors[:, None]
    quotients = data.data / divisors.repeat(np.diff(data.indptr))
    return sparse.csr_array((quotients, data.indices, data.indptr), data.shape)


def _row_shares(metric: Metric, data: Matrix) -> Matrix:
    _refuse(metric, (data < 0).sum(axis=1) > 0, "has a negative count")
    totals = data.sum(axis=1, dtype=np.float64)
    _refuse(metric, totals == 0, "is all zeros")
    return _divide_rows(data, totals)


def _entropy(rows: Matrix) -> np.ndarray:
    if not sparse.issparse(rows):
        return by_blocks(lambda block: -xlogy(block, block).sum(axis=1), rows)
    terms = xlogy(rows.data, rows.data)
    return -sparse.csr_array((terms, rows.indices, rows.indptr), rows.shape).sum(axis=1)


@kernel
def _weighted_modes(
    codes: np.ndarray, weights: np.ndarray, labels: np.ndarray, modes: np.ndarray
) -> None:
    """Fill `modes` with each cluster's commonest code in each of the last columns of `codes`."""
    k, categorical = modes.shape
    for category in range(categorical):
        column, levels = codes.shape[1] - categorical + category, 1
        for row in range(len(codes)):
            levels = max(levels, int(codes[row, column]) + 1)
        votes = np.zeros((k, levels))
        for row in range(len(codes)):
            votes[labels[row], int(codes[row, column])] += weights[row]
        for cluster in range(k):
            best = 0
            for level in range(levels):
                best = level if votes[cluster, level] > votes[cluster, best] else best
            modes[cluster, category] = best
