"""Find a template notebook, and read the parameters that it declares."""

import ast
import json
import os
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.options import Options
from kmeans_toolkit.reporting.parameters import assignments, tagged, without_injected_cells

DEFAULT_TEMPLATE = "table"
PACKAGE = Path(__file__).resolve().parents[1]


def bundled_templates() -> dict[str, Path]:
    """The shipped templates: inside the package in a wheel, and beside it in a checkout."""
    folder = PACKAGE / "notebooks"
    if not folder.is_dir():
        folder = PACKAGE.parent / "notebooks"
    return {path.stem: path for path in sorted(folder.glob("*.ipynb"))}


def find_template(name: str | os.PathLike[str], base: Path = Path()) -> Path:
    """A bare name is a shipped template; anything else is a path, relative to `base`."""
    shipped = bundled_templates()
    if isinstance(name, str) and name in shipped:
        return shipped[name]
    path = (base / Path(name).expanduser()).absolute()
    if path.is_file():
        return path
    if Path(name).stem == str(name):
        raise unknown("template", str(name), shipped)
    raise InputError(f"There is no template at {str(path)!r}. Check the path.")


@dataclass(frozen=True)
class Parameter:
    """One assignment in a template's parameters cell."""

    name: str
    default: Any
    kind: Any

    def coerce(self, value: Any) -> Any:
        """`value` as this parameter's type, in the JSON types that reach a notebook intact."""
        adapter = TypeAdapter(self.kind)
        readings = [value]
        if isinstance(value, os.PathLike):
            readings = [os.fspath(value)]
        elif hasattr(value, "tolist"):
            readings = [value.tolist()]
        elif isinstance(value, str):
            readings.append([part.strip() for part in value.strip("[]").split(",")])
        for reading in readings:
            try:
                return adapter.dump_python(adapter.validate_python(reading), mode="json")
            except ValidationError:
                continue
        expected = self.kind.__name__ if isinstance(self.kind, type) else self.kind
        raise InputError(f"Option {self.name} cannot be {value!r}. Its type is {expected}.")


@dataclass(frozen=True)
class Template:
    """A notebook with a cell tagged `parameters`."""

    path: Path
    notebook: dict[str, Any]
    parameters: dict[str, Parameter]

    @property
    def is_shipped(self) -> bool:
        return self.path in bundled_templates().values()

    @classmethod
    def load(cls, path: Path) -> "Template":
        try:
            notebook = without_injected_cells(json.loads(path.read_bytes()))
            assigned = list(assignments(tagged(notebook, "parameters")[0]["source"]))
        except (ValueError, LookupError, TypeError, AttributeError, SyntaxError):
            raise InputError(
                f"{str(path)!r} is not a notebook with a valid cell tagged 'parameters'. "
                f"Start from a copy: kmeans-toolkit template {DEFAULT_TEMPLATE}"
            ) from None
        return cls(path, notebook, {parts[0]: _parameter(*parts) for parts in assigned})

    def check(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Validate options, and this template's own parameters, for passing to the notebook."""
        own = self.parameters.keys() - Options.model_fields.keys() - {"data"}
        for name in values:
            if name not in own and name not in Options.model_fields:
                raise unknown("option", name, [*Options.model_fields, *sorted(own)])
        options = Options.parse({name: values[name] for name in values if name not in own})
        checked = options.model_dump(mode="json", exclude_unset=True)
        for name in checked:
            self.require(name)
        return checked | {n: self.parameters[n].coerce(values[n]) for n in values if n in own}

    def require(self, name: str) -> None:
        if name not in self.parameters:
            raise InputError(
                f"The template {self.path.stem!r} does not take {name}. "
                f"Leave it out; the template takes {', '.join(self.parameters) or 'nothing'}."
            )


def _parameter(name: str, value: ast.expr, annotation: ast.expr | None) -> Parameter:
    try:
        default = ast.literal_eval(value)
    except ValueError:
        default = None
    try:
        # A template is code that is about to be run, so evaluating its annotation adds no risk.
        kind = (
            eval(ast.unparse(annotation), dict(vars(typing))) if annotation else _type_of(default)
        )
    except NameError:
        kind = _type_of(default)
    return Parameter(name, default, kind)


def _type_of(default: Any) -> Any:
    if isinstance(default, list | tuple):
        return list[_type_of(next(iter(default), None))]  # type: ignore[misc]
    return Any if default is None else type(default)
