"""How results reach the disk: whole, and over nobody's files."""

import json
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kmeans_toolkit.errors import InputError

SUMMARY_FORMAT = 1


def save_summary(folder: Path, **findings: Any) -> None:
    """The file in which an application leaves its findings for other programs."""
    text = json.dumps({"format": SUMMARY_FORMAT, **findings}, indent=2, allow_nan=False)
    (folder / "summary.json").write_text(text + "\n")


def unused_paths(folder: str | PathLike[str], names: Iterable[str]) -> list[Path]:
    """Paths for new files in `folder`, which is made if need be."""
    paths = [Path(folder, name) for name in names]
    if taken := [path for path in paths if path.exists()]:
        raise InputError(f"{str(taken[0])!r} exists already. Give another folder.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    return paths


def write_whole(target: Path, write: Callable[[Path], object]) -> None:
    """A failed write leaves any earlier file as it was."""
    with TemporaryDirectory(prefix=".kt-", dir=target.parent) as staging:
        write(draft := Path(staging, target.name))
        draft.replace(target)
