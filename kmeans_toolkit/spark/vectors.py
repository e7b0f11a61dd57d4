"""MLlib's `features` vectors, as the columns of numbers that the estimator takes."""

from typing import Any

from kmeans_toolkit.errors import InputError

FEATURES = "features"  # MLlib's default name for the column


def unpack_vectors(frame: Any) -> tuple[Any, list[str]]:
    """The frame with a column for each element of its `features` vectors, and those columns' names.

    A frame without such vectors comes back as it is, with no names.
    """
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql import functions

    if dict(frame.dtypes).get(FEATURES) != "vector":
        return frame, []
    vectors = functions.col(FEATURES)
    first = frame.select(vectors).where(vectors.isNotNull()).first()
    if first is None:
        raise InputError(f"Column {FEATURES!r} holds no vectors. Give a table with data.")
    names = [f"{FEATURES}[{at}]" for at in range(len(first[0]))]
    # A vector that is null or of another length gives nulls, which the estimator refuses.
    array = functions.when(vectors.isNotNull(), vector_to_array(vectors))
    held = functions.col(f"{FEATURES}[]")
    elements = {
        name: functions.when(functions.size(held) == len(names), held[at])
        for at, name in enumerate(names)
    }
    return frame.withColumn(f"{FEATURES}[]", array).withColumns(elements).drop(held), names
