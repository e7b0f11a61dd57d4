"""Start Spark, and say in one line what went wrong there."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kmeans_toolkit.errors import InputError, RowError

_NEEDS_JAVA = "Spark needs Java 17 or newer. Install it, and put java on PATH or set JAVA_HOME."


def connect(master: str) -> Any:
    """This process's session, started if need be. It lasts until the process ends."""
    if not find_spec("pyspark"):
        raise InputError("pyspark is not installed. Run: pip install 'pyspark>=4'")
    from pyspark.sql import SparkSession

    if running := SparkSession.getActiveSession():
        if (other := running.conf.get("spark.master")) != master:
            raise InputError(f"Spark is running on {other!r}, not {master!r}. Give that as spark.")
        return running
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        raise InputError(_NEEDS_JAVA)
    settings = {
        "spark.log.level": "OFF",
        "spark.rdd.compress": "false",  # floats hardly shrink
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.legacy.parquet.nanosAsLong": "true",  # pandas writes such timestamps
        "spark.sql.legacy.javaCharsets": "true",
    }
    before = dict(os.environ)
    if master.startswith("local"):
        settings |= dict.fromkeys(("spark.driver.host", "spark.driver.bindAddress"), "127.0.0.1")
        settings["spark.ui.enabled"] = "false"
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{1024 + 256 * (os.cpu_count() or 1)}m")
    try:
        builder = SparkSession.builder.master(master).appName("kmeans-toolkit")
        return builder.config(map=dict(settings)).getOrCreate()
    except Exception as error:
        if "JAVA_GATEWAY_EXITED" in str(error):
            raise InputError(f"Spark did not start on {master!r}. {_NEEDS_JAVA}") from error
        raise InputError(
            f"Spark did not start: {_cause(str(error))}. Give a master such as 'local[*]'."
        ) from error
    finally:
        os.environ.clear()
        os.environ.update(before)


def context_of(frame: Any) -> Any:
    """The SparkContext behind a DataFrame, ready to run this package."""
    if ".connect." in type(frame).__module__:
        raise InputError("Spark Connect cannot cache NumPy blocks. Use a classic SparkSession.")
    context = frame.sparkSession.sparkContext
    if context.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        context.pythonExec = sys.executable  # the python3 on PATH may lack this package
    return context


@contextmanager
def without_row_numbers() -> Iterator[None]:
    """A row's number within a sample or a partition would mislead."""
    try:
        yield
    except RowError as error:
        raise InputError(error.unnumbered) from None


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn the failures that a user can mend into one line, with Spark's own as the cause."""
    try:
        with without_row_numbers():
            yield
    except Exception as error:
        if (message := _mendable(error)) is None:
            raise
        raise InputError(message) from error


def _mendable(error: Exception) -> str | None:
    text = str(error)
    if not type(error).__module__.startswith(("pyspark", "py4j")):
        return None
    text += str(getattr(error, "getStackTrace", str)())
    if found := re.search(r"errors\.InputError: (.*)", text):
        return found[1]
    if found := re.search(r"No module named '[\w.]+'", text):
        return (
            f"Spark's executors lack a package ({found[0]}). Install kmeans-toolkit on them, "
            "and name that Python in PYSPARK_PYTHON."
        )
    if found := re.search(r"Malformed CSV record: (.{0,60})", text.replace(" SQLSTATE", "\n")):
        return (
            f"The line that starts {found[1]!r} has too many or too few cells. "
            "Correct it, or set the sep option."
        )
    if "java.lang.OutOfMemoryError" in text:
        return "Spark ran out of memory. Raise SPARK_DRIVER_MEMORY, or the executors' memory."
    if "CSV header does not conform" in text or "Number of column in CSV header" in text:
        return "The folder's CSV files have different columns. Give them all the same header."
    if re.search("FAILED_READ_FILE|PATH_NOT_FOUND|_SCHEMA|PARQUET_TYPE|CANNOT_READ_FILE", text):
        return f"Spark cannot read the table: {_cause(text)}. Give whole Parquet or CSV files."
    return None


def _cause(text: str) -> str:
    found = re.search(r"\[[A-Z_.]+\] (.*)|Exception: (.*)", text)
    return (found[1] or found[2] if found else text).split(" SQLSTATE")[0][:300].rstrip(". ")
