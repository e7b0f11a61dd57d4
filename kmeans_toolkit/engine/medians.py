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
        medians, (order, buckets) = np.empty((k, rows.columns)), rows.sorted_columns
        halves = np.bincount(labels, rows.weights, k) / 2

        def find(start: int, stop: int) -> None:
            _medians(
                rows.data, rows.weights, order, buckets, rows.bucket_size,
                labels, halves, start, stop, medians,
            )  # fmt: skip

        over_ranges(find, rows.columns, order.size)
        return medians


class _SortedRows(Rows):
    """Each column is sorted once, and cut into at most 256 buckets of equal size."""

    @property
    def bucket_size(self) -> int:
        return max(self.count // 256 + 1, 32)

    @cached_property
    def sorted_columns(self) -> tuple[np.ndarray, np.ndarray]:
        """For each column, the row numbers in the order of their values, and each row's bucket."""
        order = np.empty((self.columns, self.count), np.int32)
        buckets = np.empty(order.shape, np.uint8)
        by_rank = (np.arange(self.count) // self.bucket_size).astype(np.uint8)

        def sort(start: int, stop: int) -> None:
            for column in range(start, stop):
                order[column] = ranked = np.argsort(self.data[:, column])
                buckets[column][ranked] = by_rank

        over_ranges(sort, self.columns, 30 * order.size)
        return order, buckets


@helper
def _holds_a_median(remaining: np.ndarray, masses: np.ndarray, bucket: int) -> bool:
    found = False
    for cluster in range(len(remaining)):
        found |= (masses[bucket, cluster] > 0) & (
            0 <= remaining[cluster] <= masses[bucket, cluster]
        )
    return found


@kernel
def _medians(
    data: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    buckets: np.ndarray,
    bucket_size: int,
    labels: np.ndarray,
    halves: np.ndarray,
    first_column: int,
    last_column: int,
    medians: np.ndarray,
) -> None:
    """Histogram selection: weigh each cluster by bucket, and scan only those with a median."""
    count, k = len(labels), len(halves)
    remaining, walked = np.empty(k), np.empty(k)
    for column in range(first_column, last_column):
        masses = np.zeros((count // bucket_size + 1, k))
        for row in range(count):
            masses[buckets[column, row], np.uint32(labels[row])] += weights[row]
        for cluster in range(k):
            remaining[cluster] = halves[cluster]
        for bucket in range(len(masses)):
            holds_a_median = _holds_a_median(remaining, masses, bucket)
            for cluster in range(k):
                walked[cluster] = remaining[cluster]
                remaining[cluster] -= masses[bucket, cluster]
            if not holds_a_median:
                continue
            for position in range(bucket * bucket_size, min((bucket + 1) * bucket_size, count)):
                member = np.uintp(order[column, position])
                own, weight = np.uint32(labels[member]), weights[member]
                # A cluster's last row in a bucket may pass the half only by the bucket's rounding.
                if (walked[own] >= 0) & (remaining[own] <= 0) & (weight > 0):
                    value = np.float64(data[member, column])
                    # Where exactly half lies on each side, the median is midway between them.
                    midway = (medians[own, column] + value) / 2
                    medians[own, column] = value if walked[own] else midway
                walked[own] -= weight
