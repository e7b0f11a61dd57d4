"""Read Parquet and CSV into Spark, and have the executors write Parquet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow.parquet

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import ReadOptions
from kmeans_toolkit.reading.delimited import (
    HEAD_LINES,
    NO_SEPARATOR,
    SPACES,
    WIDE_SPACES,
    split_text,
)
from kmeans_toolkit.reading.lakes import check_folder, check_local_folder
from kmeans_toolkit.reading.layout import cut_table
from kmeans_toolkit.spark import is_spark
from kmeans_toolkit.spark.paths import (
    DRAFT_PREFIX,
    OPEN_TO_ALL,
    file_url,
    is_embedded,
    shared_with_executors,
    url_to_read,
)
from kmeans_toolkit.spark.session import connect
from kmeans_toolkit.spark.table import SparkTable

_MARKER = "_kmeans-toolkit"  # readers of a Parquet folder skip names that start with _
_PLAIN = "Spark reads Parquet, or CSV with the column names on its first line. Save it so."


def open_table(source: Any, master: str | None, options: ReadOptions) -> SparkTable:
    """A Spark DataFrame as it is, or a file, folder or URL on `master`."""
    if is_spark(source):
        return SparkTable(source)
    if not isinstance(source, str | PathLike):
        raise InputError("This table is in memory, so it needs no Spark. Leave spark unset.")
    place, name = fspath(source), Path(source).name
    if "://" not in place:
        if not (path := Path(place).expanduser().resolve()).exists():
            raise InputError(f"There is no file {place!r}. Give Spark a file, a folder or a URL.")
        check_local_folder(path)
        place, name = url_to_read(path, str(master)), path.name
    spark = connect(str(master))
    if "://" in fspath(source):
        _check_url(spark, place)
    lines = spark.read.text(place).select("value")
    if (first := lines.first()) is None:
        raise InputError(f"Spark finds no rows in {name!r}. Give a table with data.")
    if first.value.startswith("PAR1"):
        return SparkTable(spark.read.option("mergeSchema", True).parquet(place), name)
    if options.sheet or re.match(r'PK\x03|\s*[\[{]\s*(\{|"|$)|.*\x00', first.value):
        raise InputError(f"{name!r} is another kind of file. {_PLAIN}")
    return _open_csv(lines, place, name, options)


def _check_url(spark: Any, url: str) -> None:
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException

    hadoop_path = spark._jvm.org.apache.hadoop.fs.Path
    # A folder above the table may be closed to this user; Spark reports any fault with the table.
    with suppress(Py4JJavaError, PySparkException):
        folder = hadoop_path(url)
        store = folder.getFileSystem(spark._jsc.hadoopConfiguration())

        def holds(pattern: str) -> bool:
            return bool(store.globStatus(hadoop_path(folder, pattern)))

        if store.isFile(folder):
            return
        while folder is not None:
            check_folder(folder.getName(), holds)
            folder = folder.getParent()


def _open_csv(lines: Any, place: str, name: str, options: ReadOptions) -> SparkTable:
    """The local reader finds the layout. Cells stay text, to be typed by its rules too."""
    head = [row.value + "\n" for row in lines.take(HEAD_LINES)]
    spans_lines = any(line.count('"') % 2 for line in head)
    while len(head) > 2 and "".join(head).count('"') % 2:  # cut off within a cell
        head.pop()
    grid, sep = split_text("".join(head).removeprefix("\ufeff").encode(), options.sep)
    layout = cut_table(grid, options.header)
    given, body = layout.names, layout.body
    if sep in (SPACES, WIDE_SPACES) or (above := int((grid.lines < body.lines[0]).sum())) > 1:
        raise InputError(f"{name!r} is aligned by spaces, or has lines above its rows. {_PLAIN}")
    if head[0].lower().lstrip('\ufeff"').startswith("sep=") or (above and not any(given.values())):
        raise InputError(f"{name!r} has a line above its table. {_PLAIN}")
    frame = lines.sparkSession.read.options(
        sep="\0" if sep == NO_SEPARATOR else sep,
        header=bool(above),
        encoding=options.encoding or "utf-8",
        escape='"',
        multiLine=spans_lines,
        ignoreLeadingWhiteSpace=True,
        mode="FAILFAST",
        columnPruning=False,  # or a line's cells are not counted
        enforceSchema=len(lines.inputFiles()) == 1,  # else every file's header is compared
    ).csv(place)
    if not options.encoding:  # Spark makes up names of its own for blank and repeated ones
        frame = frame.toDF(*(given.get(at, old) for at, old in enumerate(frame.columns)))
    return SparkTable(frame, name, sep)


def write_parquet(frame: Any, folder: Path, rows: int) -> None:
    """Write a Parquet folder. One that was written earlier is replaced only by a whole one."""
    with _replacing(folder) as draft:
        if is_embedded(frame.sparkSession.sparkContext.master):
            frame.write.parquet(file_url(draft))
        else:
            with shared_with_executors(draft) as shared:
                frame.write.options(**OPEN_TO_ALL).parquet(file_url(shared))
        written = sum(pyarrow.parquet.read_metadata(p).num_rows for p in draft.glob("*.parquet"))
        if written != rows:
            raise InputError(
                f"Only {written:,} of {rows:,} rows reached {str(folder)!r}. "
                "Give an out folder that the driver and every executor share."
            )


def write_collected(frame: pd.DataFrame, folder: Path) -> None:
    """Write rows that are on the driver, as `write_parquet` would."""
    with _replacing(folder) as draft:
        draft.mkdir()
        frame.to_parquet(draft / "part-00000.parquet", index=False)


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """The path for a draft, which takes the folder's place if nothing fails."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder.parent) as staging:
        draft, old = Path(staging, "new").resolve(), Path(staging, "old")
        yield draft
        (draft / _MARKER).touch()
        try:
            if folder.exists():
                folder.replace(old)
            draft.replace(folder)
        finally:
            if old.exists() and not folder.exists():
                old.replace(folder)


def check_replaceable(folder: Path, source: str) -> None:
    """Refuse to write over or into the input, or over anything that `write_parquet` did not."""
    given = Path(source).expanduser().resolve()
    if given.is_relative_to(folder) or folder.is_relative_to(given):
        raise InputError(f"--out overlaps the input {source!r}. Give another folder.")
    if folder.exists() and not (
        (folder / _MARKER).exists()
        and all(path.name.startswith(("part-", "_", ".")) for path in folder.iterdir())
    ):
        raise InputError(f"{str(folder)!r} holds something other than scores. Give a new folder.")
