"""Prepared rows cached on the executors, and a run of Lloyd's algorithm on them.

A pass keeps no state on an executor, so Spark can redo a lost partition with the same result.
"""

import logging
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from kmeans_toolkit.engine.euclidean import Euclidean, cluster_sums
from kmeans_toolkit.engine.metrics import KullbackLeibler
from kmeans_toolkit.engine.rows import Metric, Rows
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.spark.sampling import Odds
from kmeans_toolkit.spark.table import SparkTable
from kmeans_toolkit.wording import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EncodedBatch:
    """A batch's placed rows, as the metric takes them."""

    data: np.ndarray
    weights: np.ndarray | None
    placed: np.ndarray  # for each row of the batch
    capped: np.ndarray | bool = False  # for each placed row


def check_metric(metric: Metric) -> None:
    if not isinstance(metric, Euclidean | KullbackLeibler):
        raise InputError(
            f"The {metric.label} metric cannot run on Spark, as its centres are not means. "
            "Use euclidean, cosine or kl."
        )


@dataclass(frozen=True)
class Block:
    data: np.ndarray
    weights: np.ndarray | None
    drawn: tuple[pa.Table, np.ndarray] | None  # rows for the sample, as given, and their chances


@dataclass(frozen=True)
class Tally:
    """What a pass found in some rows, by cluster."""

    offsets: np.ndarray  # the weighted sum of row minus centre, which no large origin can swamp
    masses: np.ndarray
    counts: np.ndarray  # rows of positive weight
    sizes: np.ndarray
    cost: float
    digest: int  # of the labels

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(vars(self)[name] + value for name, value in vars(other).items()))


@contextmanager
def cached_rows(
    table: SparkTable,
    prepare: Callable[[pa.Table], EncodedBatch],
    metric: Metric,
    odds: Odds | None = None,
) -> Iterator["SparkRows"]:
    """Prepare each partition once, and release it afterwards."""
    from pyspark import StorageLevel, TaskContext

    def blocks(batches: Iterator[pa.Table]) -> Iterator[Block]:
        partition = TaskContext.get().partitionId()
        for number, batch in enumerate(batches):
            encoded, drawn = prepare(batch), None
            if odds:
                rows = metric.hold(encoded.data, encoded.weights)
                chances = odds.chances(rows, encoded.placed, encoded.capped)
                luck = np.random.default_rng([odds.seed, 5, partition, number]).random(len(batch))
                drawn = batch.filter(luck < chances), chances[luck < chances]
            yield Block(encoded.data, encoded.weights, drawn)

    # The system keeps the files in whatever memory is free. On the heap, they can exhaust it.
    cache = table.map(blocks).persist(StorageLevel.DISK_ONLY)
    try:
        yield SparkRows(cache, metric)
    finally:
        cache.unpersist(blocking=True)


class SparkRows:
    """Cached rows, with as much of the interface of `Rows` as Lloyd's algorithm uses."""

    def __init__(self, cache: Any, metric: Metric) -> None:
        self.cache, self.metric = cache, metric

    def gather(self, task: Callable[[Rows], Any], merge: Callable, metric: Metric) -> list[Any]:
        """`task` of every block, merged in order within each partition that has rows."""

        def run(blocks: Iterable[Block]) -> list[Any]:
            found = [task(metric.hold(b.data, b.weights)) for b in blocks if len(b.data)]
            return [reduce(merge, found)] if found else []

        return self.cache.mapPartitions(run).collect()

    def tallies(self, centres: np.ndarray, metric: Metric) -> list[Tally]:
        return self.gather(partial(_tally, centres=centres), Tally.__add__, metric)

    def drawn(self) -> tuple[pa.Table, np.ndarray]:
        """The sample's rows, and how many of the table's each stands for."""
        parts = self.cache.map(lambda block: block.drawn).collect()
        batches, chances = zip(*parts, strict=True)
        return pa.concat_tables(batches), 1 / np.concatenate(chances)

    @cached_property
    def variance(self) -> float:
        anchor = self.gather(lambda rows: rows.take([0]), lambda a, _: a, Euclidean())[0]
        total = reduce(Tally.__add__, self.tallies(anchor, Euclidean()))
        mass = total.masses[0] or 1
        return max(total.cost / mass - ((total.offsets / mass) ** 2).sum(), 0) / anchor.size

    def run(self, bounded: bool = False) -> "SparkRun":
        return SparkRun(self)


class SparkRun:
    """The `Run` that `lloyd` drives. The labels never leave the executors."""

    skipped = 0.0
    labels = counts = np.empty(0, np.int32)

    def __init__(self, rows: SparkRows) -> None:
        self.rows, self.cost_can_rise = rows, not rows.metric.exact_centre
        self._digests: list[int] = []

    def assign(self, centres: np.ndarray) -> int:
        """Returns 1 if any row changed cluster: without last pass's labels, not how many."""
        parts = self.rows.tallies(centres, self.rows.metric)
        self.centres, self.total = centres, reduce(Tally.__add__, parts)
        self.counts = self.total.counts
        if not self.counts.any():
            raise InputError("Every weight is zero. Give at least one row some weight.")
        sent, received = len(parts) * centres.nbytes, sum(len(pickle.dumps(p)) for p in parts)
        partitions = counted(len(parts), "partition")
        log.info(f"Passed over {partitions}, exchanging {sent + received:,} bytes")
        before, self._digests = self._digests, [part.digest for part in parts]
        return int(before != self._digests)

    def update(self) -> np.ndarray:
        means = self.centres + self.total.offsets / self.total.masses[:, None]
        return self.rows.metric.project(means)

    def inertia(self) -> float:
        return self.total.cost

    def farthest(self, count: int) -> np.ndarray:
        centres, metric = self.centres, self.rows.metric

        def farthest_of(rows: Rows) -> np.ndarray:
            run = rows.run()
            run.assign(centres)
            return run.farthest(count)

        def merge(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            both = np.concatenate([first, second])
            return farthest_of(metric.hold(both)) if len(both) else both

        return reduce(merge, self.rows.gather(farthest_of, merge, metric))

    def distinct_rows(self) -> int:
        return int(np.count_nonzero(self.counts))  # asked only once every row lies on a centre


def _tally(rows: Rows, centres: np.ndarray) -> Tally:
    k, labels, heavy = len(centres), rows.labels(centres), rows.weights > 0
    offsets = centres[labels]
    np.subtract(rows.data, offsets, out=offsets)
    return Tally(
        offsets=cluster_sums(Rows(offsets, rows.weights, rows.metric), labels, k),
        masses=np.bincount(labels, rows.weights, k),
        counts=np.bincount(labels[heavy], minlength=k),
        sizes=np.bincount(labels, minlength=k),
        cost=rows.total(rows.own_costs(centres, labels)),
        digest=zlib.crc32(labels[heavy].tobytes()),
    )
