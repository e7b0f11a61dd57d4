"""Each cluster's weighted median in each column, without sorting again at every step."""

from functools import cached_property

import numpy as np

from kmeans_toolkit.engine.compiling import helper, kernel
from kmeans_toolkit.engine.rows import Matrix, Metric, Rows
from kmeans_toolkit.engine.threads import over_ranges


class MedianMetric(Metric):
    """A metric whose centres are medians."""

    def hold(self, data: Matrix, weights: np.ndarray | None = None) -> Rows:
        return _SortedRows(data, weights, self)

    def centres(self, rows: Rows, labels: np.ndarray, k: int) -> np.ndarray:
        assert isinstance(rows, _SortedRows)
        medians, (order, shelves) = np.empty((k, rows.columns)), rows.sorted_columns
        halves = np.bincount(labels, rows.weights, k) / 2

        def find(start: int, stop: int) -> None:
            _medians(
                rows.data, rows.weights, order, shelves, rows.shelf_size,
                labels, halves, start, stop, medians,
            )  # fmt: skip

        over_ranges(find, rows.columns, order.size)
        return medians


class _SortedRows(Rows):
    """Each column is sorted once, and cut into at most 256 shelves of equal size."""

    @property
    def shelf_size(self) -> int:
        return max(self.count // 256 + 1, 32)

    @cached_property
    def sorted_columns(self) -> tuple[np.ndarray, np.ndarray]:
        """For each column, the row numbers in the order of their values, and each row's shelf."""
        order = np.empty((self.columns, self.count), np.int32)
        shelves = np.empty(order.shape, np.uint8)
        by_rank = (np.arange(self.count) // self.shelf_size).astype(np.uint8)

        def sort(start: int, stop: int) -> None:
            for column in range(start, stop):
                order[column] = ranked = np.argsort(self.data[:, column])
                shelves[column][ranked] = by_rank

        over_ranges(sort, self.columns, 30 * order.size)
        return order, shelves


@helper
def _holds_a_median(remaining: np.ndarray, masses: np.ndarray, shelf: int) -> bool:
    found = False
    for cluster in range(len(remaining)):
        found |= (masses[shelf, cluster] > 0) & (0 <= remaining[cluster] <= masses[shelf, cluster])
    return found


@kernel
def _medians(
    data: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    shelves: np.ndarray,
    shelf_size: int,
    labels: np.ndarray,
    halves: np.ndarray,
    first_column: int,
    last_column: int,
    medians: np.ndarray,
) -> None:
    """Weigh each cluster on each shelf, and walk only the shelves on which one passes its half."""
    count, k = len(labels), len(halves)
    remaining, walked = np.empty(k), np.empty(k)
    for column in range(first_column, last_column):
        masses = np.zeros((count // shelf_size + 1, k))
        for row in range(count):
            masses[shelves[column, row], np.uint32(labels[row])] += weights[row]
        for cluster in range(k):
            remaining[cluster] = halves[cluster]
        for shelf in range(len(masses)):
            worth_walking = _holds_a_median(remaining, masses, shelf)
            for cluster in range(k):
                walked[cluster] = remaining[cluster]
                remaining[cluster] -= masses[shelf, cluster]
            if not worth_walking:
                continue
            for position in range(shelf * shelf_size, min((shelf + 1) * shelf_size, count)):
                member = np.uintp(order[column, position])
                own, weight = np.uint32(labels[member]), weights[member]
                # A cluster's last row on a shelf may pass the half only by the shelf's rounding.
                if (walked[own] >= 0) & (remaining[own] <= 0) & (weight > 0):
                    value = np.float64(data[member, column])
                    # Where exactly half lies on each side, the median is midway between them.
                    midway = (medians[own, column] + value) / 2
                    medians[own, column] = value if walked[own] else midway
                walked[own] -= weight
