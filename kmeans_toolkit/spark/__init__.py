"""Tables in Spark, for an analysis or the engine. Importing this folder needs no pyspark."""


def is_spark(source: object) -> bool:
    """Whether `source` is a Spark DataFrame."""
    return type(source).__module__.startswith("pyspark.sql")
