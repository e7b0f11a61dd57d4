"""Command-line flags for an options model: one for each field, with no list of its own.

Flags arrive as text. The model converts and checks them, as it does values from any other source.
"""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, TypedDict, get_args, get_origin

from cyclopts import Parameter, Token
from pydantic.fields import FieldInfo

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import Options, ReadOptions

_FLAG = r"--?[A-Za-z][\w-]*"


def _whole_number(_: type, tokens: Sequence[Token]) -> int:
    if not re.fullmatch(r"[+-]?\d+", text := tokens[-1].value):
        raise ValueError(f"{text!r} is not a whole number.")
    return int(text)


Whole = Annotated[int, Parameter(converter=_whole_number)]  # Cyclopts would round 2.5


def flags_of(model: type[ReadOptions]) -> Any:
    """The annotation of a command's parameter that collects the model's flags in a dict."""
    fields = {name: _flag(name, field) for name, field in model.model_fields.items()}
    given = TypedDict("given", fields, total=False)  # type: ignore[misc]
    return Annotated[given | None, Parameter(name="*", group="Reading and analysis")]


def attach_values(words: Sequence[str]) -> list[str]:
    """Join a value such as `-200,-999` to its flag with `=`, so that it is not taken for a flag."""
    joined: list[str] = []
    for word in words:
        is_value = word.startswith("-") and not re.fullmatch(rf"--|{_FLAG}(=.*)?", word, re.S)
        if is_value and joined and re.fullmatch(_FLAG, joined[-1]):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def option_values(flags: Mapping[str, Any] | None, settings: Sequence[str] = ()) -> dict[str, Any]:
    """The flags and each `--set NAME=VALUE`, shaped as `Options.parse` takes them."""
    values = dict(flags or {})
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set cannot be {setting!r}. Write it as NAME=VALUE.")
        is_list = name in Options.model_fields and _takes_list(Options.model_fields[name])
        values[name] = [value] if is_list else value
    return {
        name: _split(name, value) if isinstance(value, list) else value
        for name, value in values.items()
    }


def _flag(name: str, field: FieldInfo) -> Any:
    spellings = list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"]))
    parameter = Parameter(name=spellings, help=field.description, metavar=name.upper())
    if field.annotation is bool:
        return Annotated[bool, parameter, Parameter(negative_bool="no-")]
    if _takes_list(field):
        return Annotated[list[str], parameter, Parameter(metavar="A,B")]
    return Annotated[str, parameter]


def _split(name: str, texts: list[str]) -> Any:
    """Read `a,b` and `"a, with a comma",b` as lists, and `1=Loyal,3=New` as a mapping."""
    items = [item for row in csv.reader(texts, skipinitialspace=True) for item in row]
    if mapping := _find(dict, Options.model_fields[name].annotation):
        key_type, value_type = get_args(mapping)
        # Free text may hold an equals sign; a number cannot.
        pattern = r"(\d+)=(.*)" if int in _parts(key_type) else r"(.+)=(.*)"
        pairs = [(pair[1], pair[2]) for item in items if (pair := re.match(pattern, item, re.S))]
        if 0 < len(pairs) < len(items):
            raise InputError(
                f"--{name} has KEY=VALUE in only some of its items. Write them all like "
                f"{'='.join(pairs[0])!r}, and put a whole item that holds a comma in double quotes."
            )
        if pairs and _find(tuple, value_type):
            return {key: [value for own, value in pairs if own == key] for key, _ in pairs}
        if pairs:
            return dict(pairs)
    return items[0] if len(items) == 1 else items  # one item may be a word such as `none`


def _takes_list(field: FieldInfo) -> bool:
    return _find(tuple, field.annotation) is not None


def _find(container: type, annotation: Any) -> Any:
    """The first `container[...]` within an annotation, or None."""
    return next((part for part in _parts(annotation) if get_origin(part) is container), None)


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)
