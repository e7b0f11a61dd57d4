"""How results reach the disk. Every `save` keeps the same contract.

It takes a str or a path, makes the folder, and writes everything or nothing. It replaces a file
only if a receipt beside it shows an earlier save of the same kind, unedited since. A result of
several files leaves no receipts, so its folder never mixes two results.
"""

import hashlib
import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kmeans_toolkit.errors import InputError

SUMMARY_FORMAT = 1
PathLike = str | os.PathLike[str]
logger = logging.getLogger(__name__)


@contextmanager
def saving_folder(folder: PathLike) -> Iterator[Path]:
    """Give a draft folder, whose files move into `folder` together when the block ends.

    Raises
    ------
    InputError
        If `folder` already holds a file of one of their names.
    """
    folder = Path(folder).expanduser()
    with _draft_in(folder) as draft, ExitStack() as undo:
        yield draft
        moves = {path: folder / path.name for path in sorted(draft.iterdir())}
        if taken := next(filter(os.path.lexists, moves.values()), None):
            raise InputError(f"{str(taken)!r} exists already. Give another folder.")
        for origin, target in moves.items():
            undo.callback(origin.rename(target).rename, origin)
        undo.pop_all()


def save_file(
    path: PathLike,
    kind: str,
    write: Callable[[Path], object],
    is_of_kind: Callable[[Path], bool] = lambda _: False,
) -> None:
    """Write one file, and a hidden receipt by which the next save knows it.

    Parameters
    ----------
    path : str or path
        Where the file goes.
    kind : str
        What it is, such as "model". One kind never replaces another.
    write : callable
        Writes the content to the path that it is given, which has the same name.
    is_of_kind : callable
        Recognises a file of this kind that has no receipt, such as a report's model. Nothing
        shows whether that file was edited, so it is kept under a dated name.

    Raises
    ------
    InputError
        If anything else is at `path`.
    """
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"{str(path)!r} is not a file. Give a file's path.")
    receipt = target.with_name(f".{target.name}.receipt")
    with _draft_in(target.parent) as folder, ExitStack() as undo:
        write(draft := folder / target.name)
        digests = {file_digest(draft)}
        if target.exists():
            shutil.copymode(target, draft)  # a private file stays private
            receipt_kind, *written = _read_receipt(receipt)
            old = file_digest(target)
            if old in digests or (receipt_kind == kind and old in written):
                digests.add(old)  # so that the receipt holds even if the last step fails
            elif receipt_kind != kind and is_of_kind(target):
                kept = target.replace(dated_name(target, old))
                undo.callback(kept.replace, target)
                logger.warning("Kept the earlier %r as %r.", target.name, kept.name)
            else:
                why = "was edited since it was written" if receipt_kind == kind else "may be yours"
                raise InputError(
                    f"{str(path)!r} exists already, and {why}. Move it, or give another name."
                )
        (folder / receipt.name).write_text("\n".join([kind, *sorted(digests)]) + "\n")
        (folder / receipt.name).replace(receipt)
        draft.replace(target)
        undo.pop_all()


def write_summary(folder: Path, **findings: Any) -> None:
    """Write summary.json, in which a result leaves its findings for other programs."""
    text = json.dumps({"format": SUMMARY_FORMAT, **findings}, indent=2, allow_nan=False)
    (folder / "summary.json").write_text(text + "\n")


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def dated_name(path: Path, digest: str) -> Path:
    """The name under which a file outlives the one that takes its place."""
    day = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
    return path.with_stem(f"{path.stem}.{day}.{digest[:8]}")


def _read_receipt(receipt: Path) -> list[str]:
    """The kind of file, then its digests."""
    return receipt.read_text(errors="replace").split("\n") if receipt.is_file() else [""]


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    """A temporary folder inside `folder`. A failure removes any folders that were made for it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{str(folder)!r} is not a folder. Give another path.")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".kt-", dir=folder) as draft:
            yield Path(draft)
    except BaseException:
        for path in made:
            with suppress(OSError):
                path.rmdir()
        raise
