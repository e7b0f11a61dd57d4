"""Publish a run's files into its folder, whole or not at all, and lose nobody's work.

The executed notebook's metadata records the run: its source, and a digest of each file that it
wrote. A file that still matches is replaced. One that was edited, or a model that differs from
the new one, is kept under a dated name. One that no run wrote is never touched.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reporting.jobs import Job
from kmeans_toolkit.saving import dated_name, file_digest

RECORD_KEY = "kmeans_toolkit"
MODEL = "model.json"
SUMMARY = "summary.json"


@dataclass(frozen=True)
class Record:
    """What a run left in its folder."""

    name: str
    source: str
    recipe: str
    finished: float
    digests: dict[str, str]
    kind: str | None


def placed(job: Job) -> Job:
    """The job, sent to a folder beside its own if that holds another kind of report on its data."""
    for last in _records(job.folder)[-1:] if job.kind and not job.folder_was_named else ():
        if last.source == job.source and last.kind not in (None, job.kind):
            return replace(job, folder=job.folder.with_name(f"{job.name}-{job.kind}"))
    return job


@contextmanager
def staging_folder(folder: Path, say: Callable[[str], None]) -> Iterator[Path]:
    """An empty folder inside `folder`, which no other run uses until this one ends."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{str(folder)!r} is a file. Give a folder as out.")
    staging, lock_file = folder / ".kt-staging", folder / ".kt-lock"
    with ExitStack() as cleanup:
        for created in reversed([path for path in (folder, *folder.parents) if not path.exists()]):
            cleanup.callback(_quietly, created.rmdir)  # only if still empty
        lock = FileLock(lock_file)
        for attempt in count():
            folder.mkdir(parents=True, exist_ok=True)  # again, as a failed run removes its folder
            with suppress(Timeout, FileNotFoundError):
                cleanup.enter_context(lock.acquire(timeout=0.5))
                break
            if attempt == 0:
                say("Waiting for another run in the same folder")
        cleanup.callback(_quietly, lock_file.unlink)  # a waiter notices, and locks a new file
        cleanup.callback(shutil.rmtree, staging, ignore_errors=True)
        shutil.rmtree(staging, ignore_errors=True)  # left by a run that was killed outright
        staging.mkdir()
        yield staging


def is_current(job: Job) -> bool:
    """Whether the folder holds all of this very job's report."""
    if "://" in job.source:  # data behind a URL can change unseen
        return False
    return any(
        last.recipe == job.recipe() and all((job.folder / name).exists() for name in last.digests)
        for last in _records(job.folder)[-1:]
    )


def read_summary(job: Job) -> dict[str, Any]:
    """The folder's summary.json, if the latest run wrote one."""
    if any(SUMMARY in last.digests for last in _records(job.folder)[-1:]):
        return json.loads((job.folder / SUMMARY).read_bytes())
    return {}


def check_replaceable(job: Job, names: Iterable[str]) -> None:
    """Refuse to replace another source's report, an input, or a file that no run wrote."""
    records = _records(job.folder)
    if records and records[-1].source != job.source and not job.folder_was_named:
        raise InputError(
            f"{str(job.folder)!r} holds a report on other data ({records[-1].source!r}). "
            "Give another folder as out, or give this one to replace that report."
        )
    for path in (job.folder / name for name in names):
        if _is_input(job, path):
            raise InputError(
                f"The report would overwrite its input {str(path)!r}. Give another folder as out."
            )
        if path.exists() and not any(path.name in record.digests for record in records):
            raise InputError(
                f"The report would overwrite {str(path)!r}, which no report's notebook there "
                "lists as its own. Move that file, or give another folder as out."
            )


def files_to_keep(job: Job, staging: Path) -> dict[Path, Path]:
    """The old files that must outlive this run, and their new names."""
    records = _records(job.folder)
    kept = {}
    for path in _outgoing(job, staging):
        digest = _digest(path)
        if path.name == MODEL:
            keep = not (staging / MODEL).exists() or digest != _digest(staging / MODEL)
        else:
            keep = not any(record.digests.get(path.name) == digest for record in records)
        if keep:
            kept[path] = dated_name(path, digest)
    return kept


def publish(job: Job, staging: Path, notebook: Any, recipe: str, kept: dict[Path, Path]) -> None:
    """Add the notebook to `staging`, and move everything into place."""
    import nbformat

    notebook_file = staging / f"{job.name}.ipynb"
    digests = {path.name: _digest(path) for path in staging.iterdir()}
    digests[notebook_file.name] = _cells_digest(notebook)
    record = Record(job.name, job.source, recipe, time.time(), digests, job.kind)
    notebook.metadata[RECORD_KEY] = asdict(record)
    # Bytes in a path that are not UTF-8 become JSON escapes.
    notebook_file.write_text(nbformat.writes(notebook), "utf-8", errors="backslashreplace")

    check_replaceable(job, digests)
    moves = [(path, kept.get(path, staging / f".{path.name}")) for path in _outgoing(job, staging)]
    moves += [(staging / name, job.folder / name) for name in reversed(digests)]
    started = []
    try:
        for origin, target in moves:
            started.append((origin, target))
            origin.replace(target)
    except BaseException:
        for origin, target in reversed(started):
            if not origin.exists():
                target.replace(origin)
        raise


def _outgoing(job: Job, staging: Path) -> list[Path]:
    """The files that this run replaces, and those that an earlier run of its name added."""
    names = {f"{job.name}.ipynb", *(path.name for path in staging.iterdir())}
    for last in _records(job.folder)[-1:]:
        if last.name == job.name:
            names.update(last.digests)
    return [p for p in sorted(job.folder.iterdir()) if p.name in names and not _is_input(job, p)]


def _is_input(job: Job, path: Path) -> bool:
    # A report's notebook, run on its own data, redoes that report. An edited one is kept, dated.
    is_rerun = job.data_is_the_templates and RECORD_KEY in job.template.notebook.get("metadata", {})
    return path.exists() and any(
        path.samefile(given) or given.resolve().is_relative_to(path.resolve())
        for given in job.inputs
        if given.exists() and not (is_rerun and given == job.template.path)
    )


def _records(folder: Path) -> list[Record]:
    """The runs that have notebooks in `folder`, oldest first."""
    records = []
    for path in folder.glob("*.ipynb"):
        with suppress(OSError, ValueError, LookupError, TypeError):  # someone's own notebook
            records.append(Record(**json.loads(path.read_bytes())["metadata"][RECORD_KEY]))
    return sorted(records, key=lambda record: record.finished)


def _digest(path: Path) -> str:
    if path.is_dir():
        return _hash([(child.name, _digest(child)) for child in sorted(path.iterdir())])
    if path.suffix == ".ipynb":
        with suppress(ValueError, LookupError, TypeError):
            return _cells_digest(json.loads(path.read_bytes()))
    return file_digest(path)


def _cells_digest(notebook: Any) -> str:
    """Opening, running and saving a notebook is no edit: only what was typed counts."""
    return _hash([text for cell in notebook["cells"] if (text := "".join(cell["source"]))])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def _quietly(remove: Callable[[], None]) -> None:
    with suppress(OSError):
        remove()
