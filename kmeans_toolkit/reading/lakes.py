"""Refuse Delta, Iceberg and Hudi tables, whose folders also hold rows that were deleted."""

import os
from collections.abc import Callable
from glob import glob
from pathlib import Path

from kmeans_toolkit.errors import InputError

_LOGS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json*", "Hudi": ".hoodie"}


def check_folder(name: str, holds: Callable[[str], bool]) -> None:
    """Refuse a folder that `holds` the log of such a table, given as a shell pattern."""
    for kind, log in _LOGS.items():
        if holds(log):
            raise InputError(
                f"{name!r} is a table in {kind} format, whose files include deleted rows. Export "
                f'it with spark.read.format("{kind.lower()}").load(TABLE).write.parquet(FOLDER), '
                "or pass that DataFrame to analyze."
            )


def check_local_folder(path: Path) -> None:
    """Refuse such a table's folder, or a folder in it. A single file is taken as it is."""
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        for folder in (path.resolve(), *path.resolve().parents):
            check_folder(folder.name, lambda log: bool(glob(log, root_dir=folder)))  # noqa: B023, PTH207
