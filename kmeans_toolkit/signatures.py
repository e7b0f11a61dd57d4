"""Spell out `**options`, from their one definition in options.py, for help and for completion.

A notebook reads the signatures and docstrings that are set here. Editors read signatures.pyi,
which `python -m kmeans_toolkit.signatures` writes.
"""

import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from kmeans_toolkit.options import Options, ReadOptions, Text

# Each function's module, which is imported on first use. It may list its options in `OPTIONS`.
_HOMES = {
    "analyze": "analysis.pipeline",
    "cluster_documents": "applications.documents.clustering",
    "explore": "explorer",
    "read_table": "reading.table",
    "report": "reporting.build",
}
_ANALYSIS = [name for name in Options.model_fields if name not in ReadOptions.model_fields]
_EVERY = [*_ANALYSIS, *ReadOptions.model_fields]
_OPTIONS_ENTRY = re.compile(r"^\*\*options.*\n(?:    .*\n)*", re.MULTILINE)
_STUB_HEAD = """\
# Written by `python -m kmeans_toolkit.signatures`. Do not edit.
# ruff: noqa: E501
# fmt: off
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pandas import DataFrame

from .analysis.result import Analysis
from .applications.documents.clustering import DocumentClusters
from .explorer import Explorer
from .options import Options as Options

Text: TypeAlias = str | int | PathLike[str]
"""


@cache
def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    module = import_module(f"kmeans_toolkit.{_HOMES[name]}")
    function = getattr(module, name)
    signature, text = inspect.signature(function), inspect.cleandoc(function.__doc__ or "")
    usual = () if name == "read_table" else getattr(module, "OPTIONS", _ANALYSIS)
    names = [n for n in (*usual, *ReadOptions.model_fields) if n not in signature.parameters]
    *own, rest = signature.parameters.values()
    # A report's template may declare more.
    parameters = [*own, *_parameters(names), *([rest] if name == "report" else [])]
    function.__signature__ = signature.replace(parameters=parameters)
    function.__doc__ = _OPTIONS_ENTRY.sub(lambda entry: entry[0] + _entries(names), text)
    return function


def _parameters(names: Iterable[str]) -> list[inspect.Parameter]:
    kind, fields = inspect.Parameter.KEYWORD_ONLY, Options.model_fields
    return [inspect.Parameter(name, kind, default=fields[name].default) for name in names]


def _entries(names: Iterable[str]) -> str:
    """The options as numpydoc parameters."""
    lines = []
    for name in names:
        field = Options.model_fields[name]
        meaning = str(field.description)
        lines.append(f"{name} : default {field.default!r}")
        sentence = f"{meaning[0].upper()}{meaning[1:]}."
        lines.append(textwrap.fill(sentence, 92, initial_indent="    ", subsequent_indent="    "))
    return "\n".join(lines) + "\n"


def _accepted(annotation: Any) -> Iterator[str]:
    """The types that a caller may give for a field, as source."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if annotation == Text:
        yield "Text"
    elif origin is Annotated:
        yield from _accepted(parts[0])
    elif origin in (Union, UnionType):
        for part in parts:
            yield from _accepted(part)
    elif origin is tuple:  # one value will do for a list
        yield from (item := _union(parts[0]), f"Iterable[{item}]")
    elif origin is dict:  # a mapping's key type must match exactly, so any is let through
        yield f"Mapping[Any, {_union(parts[1])}]"
    elif origin is Literal:
        yield f"Literal[{', '.join(map(repr, parts))}]"
    else:
        yield "None" if annotation is NoneType else annotation.__name__


def _union(annotation: Any) -> str:
    return " | ".join(dict.fromkeys(_accepted(annotation)))


def stub() -> str:
    """What signatures.pyi should hold."""
    lines = [_STUB_HEAD]
    for name in _HOMES:
        signature = inspect.signature(function := __getattr__(name))
        lines.append(f"def {name}(")
        for parameter in signature.parameters.values():
            if parameter.kind is parameter.KEYWORD_ONLY and lines[-1].startswith("    source"):
                lines.append("    *,")
            lines.append(f"    {_declared(parameter)},")
        lines.append(f") -> {signature.return_annotation.__name__}:")
        lines.append(f'    """{function.__doc__.splitlines()[0]}"""\n')
    return "\n".join(lines)


def _declared(parameter: inspect.Parameter) -> str:
    is_option = parameter.annotation is parameter.empty
    kind = _union((Options.model_fields[parameter.name] if is_option else parameter).annotation)
    stars = "**" * (parameter.kind is parameter.VAR_KEYWORD)
    default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
    return f"{stars}{parameter.name}: {kind.replace('PathLike', 'PathLike[str]')}{default}"


Options.model_rebuild()  # now, since building it sets a signature that lists every validator
Options.__signature__ = inspect.Signature(_parameters(_EVERY))
Options.__doc__ = _OPTIONS_ENTRY.sub(lambda _: _entries(_EVERY), inspect.getdoc(Options) or "")

if __name__ == "__main__":
    Path(__file__).with_suffix(".pyi").write_text(stub(), "utf-8")
