"""An int16 copy of wide rows, which rules out most centres before any exact distance is taken."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.engine.compiling import kernel, read_only
from kmeans_toolkit.engine.distances import squared_distance
from kmeans_toolkit.engine.scoring import bracket_costs, encode, room_to_bracket
from kmeans_toolkit.engine.simd import CACHE_LINE, SIMD_WIDTH
from kmeans_toolkit.engine.threads import over_ranges


def _aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """An int32 table that starts on a cache line, so that no vector load straddles two."""
    room = np.zeros(rows * columns + CACHE_LINE, np.int32)
    start = -room.ctypes.data % CACHE_LINE // room.itemsize
    return room[start : start + rows * columns].reshape(rows, columns)


@dataclass(frozen=True)
class Codes:
    """Scalar quantisation: points, less an origin, as lengths and int16 directions, in pairs."""

    pairs: np.ndarray
    lengths: np.ndarray
    origin: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, origin: np.ndarray, count: int) -> Codes:
        """The codes of these points, and blank ones up to `count`."""
        pairs = _aligned_zeros(count, -(-len(origin) // (2 * SIMD_WIDTH)) * SIMD_WIDTH)
        lengths = np.zeros((count, 2), np.float32)
        codes, points, offset = pairs.view(np.int16), read_only(points), origin.astype(np.float64)

        def fill(start: int, stop: int) -> None:
            encode(points[start:stop], offset, codes[start:stop], lengths[start:stop])

        over_ranges(fill, len(points), points.size / 2)
        return cls(pairs, lengths, origin)

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The points as kernels take them."""
        return self.pairs, self.lengths


NO_CODES = Codes(np.empty((0, 0), np.int32), np.empty((0, 2), np.float32), np.empty(0))


@kernel
def capped_costs(
    data: np.ndarray,
    coded_rows: tuple[np.ndarray, np.ndarray],
    centres: np.ndarray,
    coded_centres: tuple[np.ndarray, np.ndarray],
    caps: np.ndarray,
    start: int,
    stop: int,
    out: np.ndarray,
) -> None:
    """Fill part of a centres × rows table, exactly wherever a cost may be under its row's cap."""
    k = len(centres)
    clusters, costs = room_to_bracket(k)
    for row in range(start, stop):
        bracket_costs(coded_rows, row, coded_centres, clusters, k, costs)
        for cluster in range(k):
            above = costs[0, cluster] > caps[row]
            out[cluster, row] = np.inf if above else squared_distance(data, row, centres, cluster)
