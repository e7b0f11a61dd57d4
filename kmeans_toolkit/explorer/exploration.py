"""What the explorer has been asked for, what it shows, and the report on that. No widgets."""

import hashlib
import os
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kmeans_toolkit.analysis.naming import distinct, names_by_number
from kmeans_toolkit.analysis.pipeline import Study, conclude, study_table
from kmeans_toolkit.analysis.progress import Progress
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.analysis.source import open_source
from kmeans_toolkit.errors import InputError
from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.options import Options, command_line
from kmeans_toolkit.reading.given import Stamp, stamp
from kmeans_toolkit.reading.table import load_table
from kmeans_toolkit.reporting import folder
from kmeans_toolkit.reporting.build import run
from kmeans_toolkit.reporting.jobs import plan
from kmeans_toolkit.selection.methods import METHODS
from kmeans_toolkit.spark import is_spark

_PROJECT_MARKS = (".git", "pyproject.toml")


@dataclass(frozen=True, eq=False)
class Shown:
    """An analysis, and the options for which `analyze` gives it."""

    options: dict[str, Any]
    study: Study
    analysis: Analysis
    partition: str  # the same whenever the same rows have the same cluster numbers


class Exploration:
    """`asked` follows the controls. `shown` changes only when what they ask for can be done."""

    shown: Shown
    _previous: Model | None
    _stamps: dict[Path, Stamp]

    def __init__(self, source: Any, options: Options) -> None:
        if METHODS[options.method].finds_k:
            raise InputError("Affinity propagation has no k to explore. Use analyze instead.")
        if options.spark or is_spark(source):
            raise InputError("The explorer needs a table in memory. On Spark, use analyze.")
        self.is_file = isinstance(source, str | os.PathLike)
        self.source = source if self.is_file else deepcopy(source)
        self.asked = options.changed()
        self.asked.pop("names", None)
        self._first = options
        self._names: dict[str, dict[int, str]] = {}  # by partition
        self._start_afresh()
        self.update()
        if options.names:
            numbers = self.shown.analysis.model.names
            given = names_by_number(options, self._previous)
            # With an earlier model, the name of a cluster that is gone is no mistake.
            self.rename(
                self.shown.partition,
                {n: name for n, name in given.items() if n in numbers or not self._previous},
            )

    def update(self) -> None:
        """Show what is asked for, or raise an InputError and leave `shown` as it was."""
        if self.asked.get("features") == []:
            raise InputError("No column is selected. Select at least one.")
        options = dict(self.asked)
        study = self._study_for(options)
        if self._first.k == "auto" and options.get("k") == study.choice.useful_k:
            del options["k"]  # so that the report gives the evidence for it
        analysis = _conclude(study, options)
        labels = analysis.labels.to_numpy("int64", na_value=0)
        partition = hashlib.sha256(labels.tobytes()).hexdigest()
        if names := self._names.get(partition):
            options["names"] = names
            analysis = _conclude(study, options)
        self.shown = Shown(options, study, analysis, partition)

    def rename(self, partition: str, names: Mapping[int, str]) -> None:
        """Name clusters of this partition, now and when it returns. A blank undoes a name."""
        merged = self._names.get(partition, {}) | dict(names)
        given = {number: name.strip() for number, name in sorted(merged.items()) if name.strip()}
        on_show = partition == self.shown.partition
        others = self.shown.analysis.model.names if on_show else {}
        distinct({n: name for n, name in others.items() if n not in merged} | given)
        if on_show:
            options = {name: value for name, value in self.shown.options.items() if name != "names"}
            options |= {"names": given} if given else {}
            self.shown = replace(
                self.shown, options=options, analysis=_conclude(self.shown.study, options)
            )
        self._names[partition] = given

    @property
    def call(self) -> str:
        """The Python that gives what is shown."""
        source = repr(os.fspath(self.source)) if self.is_file else "table"
        given = (f"{name}={value!r}" for name, value in self.shown.options.items())
        return f"kt.analyze({', '.join([source, *given])})"

    @property
    def command(self) -> str:
        """The command that reports on what is shown, from the data's folder."""
        return command_line(os.fspath(self.source) if self.is_file else "TABLE", self.shown.options)

    def changed_files(self) -> list[Path]:
        """The files that a report would no longer read as they were read here."""
        now = self._stamp_files()
        return sorted({path for path, _ in now.items() ^ self._stamps.items()})

    def reread(self) -> None:
        """Show the files as they are now."""
        stamps = self._stamps
        try:
            self._start_afresh()
            self.update()
        except InputError:
            self._stamps = stamps  # what is shown is still from the old files
            raise

    def write(self, out: str) -> Path:
        """Write the report on what is shown. `out` starts from the project's folder."""
        project = project_folder()
        named = project / Path(out).expanduser() if out else None
        job = plan(self.source, named, None, None, self.shown.options)
        job = job if named else replace(job, folder=project / "reports" / job.name)
        return run(folder.placed(job), progress=False)

    def _start_afresh(self) -> None:
        self._stamps = self._stamp_files()
        self._previous = Model.load(self._first.previous) if self._first.previous else None
        self._latest: tuple[Options, Study] | None = None
        first, self._table = self._first, self.source
        if not (first.per or first.amount or (self._previous and self._previous.recipe)):
            # Read once, before any setting has a say. A log's summary depends on the settings.
            self._table = load_table(self.source, first.model_copy(update={"features": None}))

    def _stamp_files(self) -> dict[Path, Stamp]:
        names = [self.source if self.is_file else None, self._first.previous]
        paths = [Path(name).expanduser().absolute() for name in names if name]
        files = (file for path in paths for file in [path, *path.rglob("*")] if file.is_file())
        return {file: stamp(file) for file in files}

    def _study_for(self, options: Mapping[str, Any]) -> Study:
        """The steps that do not depend on k, which moving the slider need not repeat."""
        any_k = Options.parse({**options, "k": "auto"})
        if self._latest is None or self._latest[0] != any_k:
            table, opened = open_source(self._table, any_k, self._previous)
            self._latest = any_k, study_table(table, opened, self._previous, Progress())
        return self._latest[1]


def project_folder() -> Path:
    """The top of the project that the notebook is in, or else the notebook's own folder."""
    here = Path.cwd()
    tops = (p for p in (here, *here.parents) if any((p / mark).exists() for mark in _PROJECT_MARKS))
    return next(tops, here)


def _conclude(study: Study, options: Mapping[str, Any]) -> Analysis:
    parsed = Options.parse(options)
    update = {"k": parsed.k, "names": parsed.names}
    return conclude(study.under(study.problem.options.model_copy(update=update)), Progress())
