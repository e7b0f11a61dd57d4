"""Local paths as Hadoop needs them, and a folder that executors under any user can write."""

import atexit
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from secrets import token_hex
from tempfile import TemporaryDirectory, mkdtemp

from kmeans_toolkit.errors import InputError

# The driver and the executors each make folders in which the other must write.
OPEN_TO_ALL = {"fs.permissions.umask-mode": "000", "fs.file.impl.disable.cache": "true"}
DRAFT_PREFIX = ".kt-"
_GLOB = re.compile(r"[\\*?\[\]{}]")


def file_url(path: PurePath) -> str:
    """Hadoop decodes no %20, so `Path.as_uri` will not do."""
    return "file:///" + path.as_posix().removeprefix("/")


def url_to_read(path: Path, master: str) -> str:
    """Spark skips a name that starts with _ or a dot, and fails on a colon, so those are linked."""
    walked = path.parents if _GLOB.search(path.as_posix()) else ()  # as it is for any pattern
    has_colon = any(":" in part.name for part in (*walked, path, *path.rglob("*")))
    if has_colon or path.name.startswith(("_", ".")):
        if not is_embedded(master):
            raise InputError(
                f"Spark cannot read {path.name!r}: no file's name may hold a colon, or start with "
                "_ or a dot. Rename it."
            )
        links = Path(mkdtemp(prefix="kt-"))
        atexit.register(shutil.rmtree, links, ignore_errors=True)  # labels are read lazily
        path = _linked(path, links / f"table {path.name}")
    return _GLOB.sub(r"\\\g<0>", file_url(path))


def _linked(origin: Path, link: Path) -> Path:
    link = link.with_name(link.name.replace(":", "%3A"))
    if origin.is_dir():
        link.mkdir()
        for child in origin.iterdir():
            _linked(child, link / child.name)
    else:
        try:
            link.symlink_to(origin)
        except OSError:  # Windows keeps links for administrators
            shutil.copyfile(origin, link)
    return link


def is_embedded(master: str) -> bool:
    """Whether the executors are threads of the driver."""
    return master.split("[")[0] == "local"


@contextmanager
def shared_with_executors(draft: Path) -> Iterator[Path]:
    """A path for them to write, whose files are then copied to `draft` as this user's own.

    Others may pass through the folders above it, but cannot list them to learn its name.
    """
    with TemporaryDirectory(prefix=DRAFT_PREFIX, dir=draft.parent) as staging:
        shared = Path(staging, token_hex(16))
        for folder in shared.parents:
            if folder.name.startswith(DRAFT_PREFIX):
                folder.chmod(folder.stat().st_mode | stat.S_IXGRP | stat.S_IXOTH)
        yield shared
        draft.mkdir()
        for file in filter(Path.is_file, shared.iterdir()):
            shutil.copyfile(file, draft / file.name)
