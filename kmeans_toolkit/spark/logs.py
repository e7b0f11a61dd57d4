"""A log in Spark. Executors aggregate its lines, and the driver gets one row for each customer."""

from collections.abc import Callable, Iterator

import pandas as pd
import pyarrow as pa

from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.preparation.logs.summary import Log
from kmeans_toolkit.preparation.logs.totals import Totals
from kmeans_toolkit.reading.lines import Lines
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.spark.session import plain_errors
from kmeans_toolkit.spark.table import SparkTable


def log_on_spark(table: SparkTable, options: ReadOptions) -> Log:
    """A sample of the lines, and a way to aggregate them all."""

    @plain_errors()
    def aggregate(per: str, of_batch: Callable[[pa.Table], Totals]) -> Totals:
        def over_partition(batches: Iterator[pa.Table]) -> Iterator[Totals]:
            if parts := list(map(of_batch, batches)):
                yield Totals.add(parts).closed()

        # With each customer in one partition, no order number need reach the driver.
        return Totals.add(table.partitioned_by(per).map(over_partition).collect())

    origin = Table(pd.DataFrame(), table.name, ("The log was summarised on Spark.",))
    return Log(Lines(table.checked_sample(options, 0), origin, table.sep), options, aggregate)
