"""The name under which the command line imports `score_on_spark`."""

from kmeans_toolkit.spark.source import score_on_spark

__all__ = ["score_on_spark"]
