"""Settle what a run will do, from its arguments, its parameter file and its template."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import ReadOptions, command_line
from kmeans_toolkit.reading.bundled import BUNDLED
from kmeans_toolkit.reporting.templates import (
    DEFAULT_TEMPLATE,
    PACKAGE,
    Template,
    find_template,
)
from kmeans_toolkit.saving import PathLike
from kmeans_toolkit.spark import is_spark

_DEEPEST = 20  # levels of YAML; the options need three
_MOST_REPEATED = 100_000  # characters and items that a file's aliases may stand for


@dataclass(frozen=True)
class Job:
    """One report, validated and ready to run."""

    name: str
    folder: Path
    folder_was_named: bool
    template: Template
    kind: str | None  # the shipped template's name, unless a parameter file names the report
    parameters: dict[str, Any]
    source: str  # tells this data from other data of the same name
    data_is_the_templates: bool
    inputs: tuple[Path, ...]  # never overwritten
    stored_table: bytes | None  # a table from memory, as Parquet

    @property
    def command(self) -> str:
        settings = dict(self.parameters)
        data = "TABLE" if self.stored_table else settings.get("data")
        settings.pop("data", None)
        path = self.template.path
        if not self.template.is_shipped:
            return command_line(data, settings, path.name)
        return command_line(data, settings, None if path.stem == DEFAULT_TEMPLATE else path.stem)

    def recipe(self) -> str:
        """A digest that changes with the parameters, the input files or the package's source."""
        roots = [*self.inputs, PACKAGE]
        if previous := self.parameters.get("previous"):
            roots.append(Path(previous))
        files = [
            path
            for root in roots
            for path in sorted([root, *root.rglob("*")])
            if path.is_file() and "__pycache__" not in path.parts and path.parent != self.folder
        ]
        stamps = [(path, path.stat().st_mtime_ns) for path in [*self.inputs, *files]]
        return hashlib.sha256(ascii((self.source, self.parameters, stamps)).encode()).hexdigest()


def plan(
    source: Any,
    out: PathLike | None,
    config: PathLike | None,
    template: PathLike | None,
    options: Mapping[str, Any],
) -> Job:
    """Arguments win over the parameter file, which wins over the template's defaults."""
    config_path = None if config is None else _existing(config, "parameter file")
    settings = _read_parameter_file(config_path) if config_path else {}
    beside_config = config_path.parent if config_path else Path()

    listed_template = settings.pop("template", DEFAULT_TEMPLATE)
    chosen = Template.load(
        find_template(template) if template else find_template(listed_template, beside_config)
    )
    listed_data = settings.pop("data", None)
    parameters = chosen.check({**settings, **options})
    if previous := parameters.get("previous"):
        base = Path() if "previous" in options else beside_config
        parameters["previous"] = str(_existing(previous, "previous model", base))

    default = chosen.parameters["data"].default if "data" in chosen.parameters else None
    base, data_is_the_templates = Path(), source is None and not listed_data
    if data_is_the_templates:
        # As in JupyterLab, a path in the template starts from its folder; failing that, from here.
        source, base = default, chosen.path.parent
        if isinstance(source, str) and not (base / source).exists() and Path(source).is_file():
            base = Path()
    elif source is None:
        source, base = listed_data, beside_config
    inputs = [chosen.path, *([config_path] if config_path else [])]
    data = stored_table = None
    if source is None:
        name, identity = chosen.path.stem, f"demonstration of {chosen.path.stem}"
    elif not isinstance(source, str | os.PathLike):
        stored_table = _as_parquet(source, parameters.get("decimal"))
        name, identity = "data", f"table {hashlib.sha256(stored_table).hexdigest()[:12]}"
    elif parameters.get("spark") and "://" in str(source):
        name, identity, data = _stem(Path(source)), str(source), str(source)
    elif _is_bundled(source, base, default):
        name = identity = data = str(source)
    else:
        path = _existing(source, "data", base)
        inputs.append(path)
        name, identity, data = _stem(path), str(path.resolve()), str(path)
    if source is not None:
        chosen.require("data")
        parameters = {"data": data} | parameters

    name = _stem(config_path) if config_path else name
    folder = Path("reports", name) if out is None else Path(out).expanduser()
    return Job(
        name=name,
        folder=folder.absolute(),
        folder_was_named=out is not None,
        template=chosen,
        kind=chosen.path.stem if chosen.is_shipped and not config_path else None,
        parameters=parameters,
        source=identity,
        data_is_the_templates=data_is_the_templates,
        inputs=tuple(inputs),
        stored_table=stored_table,
    )


class _TextLoader(yaml.SafeLoader):
    """Leaves values as text, for each option's own type to read: `NO` is a name, not false."""


_TextLoader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith(":null")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}


@dataclass
class _Extent:
    """How large and how deep a YAML value is, with its aliases written out."""

    size: int = 1
    depth: int = 0
    anchor: str | None = None


def _is_modest(text: bytes) -> bool:
    """Measure the YAML from its events, which takes no recursion and builds nothing."""
    unfinished, anchored, repeated = [_Extent()], dict[str | None, _Extent](), 0
    for event in yaml.parse(text, _TextLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            unfinished.append(_Extent(anchor=event.anchor))
            anchored[event.anchor] = _Extent(depth=_DEEPEST)  # inside itself, it has no end
            value = _Extent(0)
        elif isinstance(event, yaml.CollectionEndEvent):
            value = unfinished.pop()
            anchored[value.anchor] = value
        elif isinstance(event, yaml.ScalarEvent):
            value = anchored[event.anchor] = _Extent(1 + len(event.value))
        elif isinstance(event, yaml.AliasEvent):
            value = anchored.get(event.anchor, _Extent())
            repeated += value.size
        else:
            continue
        if repeated > _MOST_REPEATED or len(unfinished) + value.depth > _DEEPEST:
            return False
        unfinished[-1].size += value.size
        unfinished[-1].depth = max(unfinished[-1].depth, value.depth + 1)
    return True


def _read_parameter_file(path: Path) -> dict[str, Any]:
    fix = "Write one 'option: value' on each line."
    try:
        is_modest = _is_modest(text := path.read_bytes())
        settings = (yaml.load(text, _TextLoader) or {}) if is_modest else {}
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"{str(path)!r} is not valid YAML{where}. {fix}") from None
    if not is_modest:
        raise InputError(
            f"{str(path)!r} is nested too deeply, or its aliases repeat too much. {fix}"
        )
    if not isinstance(settings, dict):
        raise InputError(f"{str(path)!r} is not a parameter file. {fix}")
    settings = {name: value for name, value in settings.items() if value is not None}
    for name in ("data", "template"):
        if not isinstance(settings.get(name, ""), str):
            raise InputError(f"In {str(path)!r}, {name} cannot be {settings[name]!r}. Give a path.")
    return settings


def _is_bundled(source: PathLike, base: Path, template_default: Any) -> bool:
    if not isinstance(source, str):
        return False
    if source in BUNDLED:  # a report's own folder is often named so, and is not the data
        return not (base / source).is_file()
    return source == template_default and not (base / source).exists()


def _existing(name: PathLike, what: str, base: Path = Path()) -> Path:
    path = (base / Path(name).expanduser()).absolute()
    if name and (path.is_file() or (what == "data" and path.is_dir())):
        return path
    other = f", or name a bundled table: {', '.join(BUNDLED)}" if what == "data" else ""
    raise InputError(f"Cannot find the {what} {str(base / name)!r}. Give a file's path{other}.")


def _stem(path: Path) -> str:
    if path.is_dir():
        return path.resolve().name or "report"
    if path.suffix.lower() in {".gz", ".bz2", ".xz", ".zst", ".zip"}:
        path = path.with_suffix("")
    return path.stem.strip(". ") or "report"


def _as_parquet(table: Any, decimal: str | None) -> bytes:
    from kmeans_toolkit.reading.numerals import TEXT
    from kmeans_toolkit.reading.table import load_table

    if is_spark(table):
        raise InputError(
            "A report runs in its own process, which cannot see this Spark DataFrame. "
            "Write it as Parquet and give that path, with the spark option; or use analyze()."
        )
    frame = load_table(table, ReadOptions.parse({"decimal": decimal})).as_given()
    # Parquet holds one plain type in a column; categories and row labels can be any objects.
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].astype(TEXT).astype("category")
    if frame.index.inferred_type in {"mixed-integer", "interval", "categorical"}:
        frame.index = frame.index.astype(TEXT)
    return frame.to_parquet()
