"""Every option, defined once for Python, the command line, YAML and notebook parameters."""

import csv
import io
import re
import shlex
from collections.abc import Mapping
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
)

from kmeans_toolkit.errors import InputError, unknown

# Set in the kernel that builds a report: the folder that takes its files, and its command.
STAGING_VARIABLE = "KMEANS_TOOLKIT_STAGING"
COMMAND_VARIABLE = "KMEANS_TOOLKIT_COMMAND"
_MOST_SOLUTIONS = 20  # in a range of k
_LONGEST_QUOTE = 200  # characters of a bad value, so that its message stays readable


def _refuse_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a flag is not a count")
    return value


def _as_text(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    return str(value) if isinstance(value, Integral) and not isinstance(value, bool) else value


def _as_several(value: Any) -> Any:
    return (value,) if isinstance(value, str | Real) else value


def _as_span(text: str) -> str:
    ends = re.fullmatch(r" *(\d+) *[-–] *(\d+) *", text)
    if not ends or not 2 <= int(ends[1]) < int(ends[2]) < int(ends[1]) + _MOST_SOLUTIONS:
        raise ValueError("not a short range that rises from 2 or more")
    return f"{int(ends[1])}-{int(ends[2])}"


Span = Annotated[str, AfterValidator(_as_span)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_refuse_flag)]
Text = Annotated[str, BeforeValidator(_as_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_several)]
Codes = Annotated[tuple[FiniteFloat, ...], BeforeValidator(_as_several)]


class ReadOptions(BaseModel):
    """What settles a file that could be read in more than one way."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    sheet: Text | None = Field(default=None, description="the name of a workbook's sheet")
    encoding: str | None = Field(default=None, description="a text encoding, such as cp1251")
    sep: str | None = Field(default=None, description="the character between cells, tab or space")
    decimal: Literal[".", ","] | None = Field(default=None, description="the decimal mark: . or ,")
    header: Count | Literal["none"] | None = Field(
        default=None, description="the line that holds the column names, counted from 1, or none"
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate options from any source, with a one-line error for the first fault."""
        for name in values:
            if name not in cls.model_fields:
                raise unknown("option", name, cls.model_fields)
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            expected = cls.model_fields[name].description
            value = repr(values[name])
            value = value if len(value) <= _LONGEST_QUOTE else f"{value[:_LONGEST_QUOTE]}…"
            raise InputError(f"Option {name} cannot be {value}. Give {expected}.") from None

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults, as JSON types."""
        return self.model_dump(mode="json", exclude_defaults=True)


class Options(ReadOptions):
    """The options of an analysis and of its report.

    Give them to `analyze`, `report` or `explore` by name. The command line, parameter files and
    notebooks spell them alike.

    Parameters
    ----------
    **options
        The fields below.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.Options(k=3, exclude=["id"]).changed()
    {'k': 3, 'exclude': ['id']}
    """

    k: Count | Literal["auto"] | Span = Field(
        default="auto",
        description="the number of clusters (1 or more), a range such as 3-6, or auto",
    )
    k_max: Annotated[Count, Field(ge=2)] | Literal["auto"] = Field(
        default="auto", description="the largest number of clusters to try (2 or more), or auto"
    )
    features: Texts | None = Field(default=None, description="the columns to cluster on")
    exclude: Texts = Field(default=(), description="the columns to leave out altogether")
    label: Text | None = Field(default=None, description="a column of known groups to compare with")
    weight: Text | None = Field(
        default=None, description="a column that says how much each row counts"
    )
    per: Text | None = Field(
        default=None, description="a log's column, to make one row for each value"
    )
    amount: Text | None = Field(
        default=None, description="a log's column of money, or a product such as Quantity*UnitPrice"
    )
    categories: Texts = Field(default=(), description="the numeric columns that are codes")
    missing: Literal["auto", "none"] | Codes | dict[Text, Codes] = Field(
        default="auto",
        description="the numbers that mean no answer, for all columns or by column; auto or none",
    )
    scale: Literal["auto", "robust", "standard", "none", "rows"] = Field(
        default="auto", description="how to scale the columns: auto, robust, standard, none or rows"
    )
    metric: Literal["auto", "euclidean", "cosine", "manhattan", "kl", "emd", "iou"] = Field(
        default="auto",
        description="the distance: auto, euclidean, cosine, manhattan, kl, emd or iou",
    )
    method: Literal["kmeans", "affinity", "medoids"] = Field(
        default="kmeans", description="the method: kmeans, affinity or medoids"
    )
    preference: float | None = Field(
        default=None,
        allow_inf_nan=False,
        description="a number; lower gives fewer affinity clusters",
    )
    title: Text | None = Field(default=None, description="the report's heading")
    unit: Text | None = Field(
        default=None, description="what the rows are called, such as customers"
    )
    names: Texts | dict[Count, Text] = Field(
        default=(), description="the clusters' names, in order or by cluster number"
    )
    show_rows: bool = Field(
        default=False, description="true to list typical and outlying rows in the report, or false"
    )
    shortlist: Count | None = Field(
        default=None, description="the most columns that a short model may need (1 or more)"
    )
    previous: Text | None = Field(
        default=None, description="an earlier model.json, whose numbers, names and colours are kept"
    )
    seed: Annotated[int, Field(ge=0, lt=2**32)] = Field(
        default=0, description="the random seed, a whole number from 0"
    )
    spark: Annotated[str, Field(min_length=1)] | None = Field(
        default=None,
        description="a Spark master for a table too large for memory, such as local[*]",
    )

    @property
    def fixed_k(self) -> int | None:
        """k, if it is one number."""
        return self.k if isinstance(self.k, int) else None

    @property
    def compared_ks(self) -> range | None:
        """The values of k, if it is a range."""
        if isinstance(self.k, int) or self.k == "auto":
            return None
        first, last = map(int, self.k.split("-"))
        return range(first, last + 1)

    def refuse_analysis_only(self, subject: str) -> None:
        """Raise an InputError for an option that only `analyze` acts on."""
        if self.compared_ks:
            raise InputError(
                f"{subject} cannot take the range k={self.k}. Give one number, or auto."
            )
        for name in ("per", "amount", "shortlist"):
            if getattr(self, name) is not None:
                raise InputError(
                    f"{subject} cannot take {name}, which is for analyze. Leave it out."
                )


def command_line(data: str | None, settings: Mapping[str, Any], template: str | None = None) -> str:
    """The report command for these settings, with file names only, so that it can be shared."""
    words = ["kmeans-toolkit", "report", *([_file_name(data)] if data else [])]
    words += [f"--template={template}"] if template else []
    for name, value in settings.items():
        flag = f"--{name.replace('_', '-')}"
        text = _file_name(value) if name == "previous" and value else _spelled(value)
        text = shareable(text) if name == "spark" else text
        if name not in Options.model_fields:
            words += ["--set", f"{name}={text}"]
        elif value is not None and value is not False and text:
            words.append(flag if value is True else f"{flag}={text}")
    return shlex.join(words)


def shareable(master: str) -> str:
    """A Spark master as a page may show it: with no host's name."""
    return "MASTER" if "://" in master else master


def _file_name(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at either kind of slash


def _spelled(value: Any) -> str:
    if isinstance(value, dict):
        several = {key: one if isinstance(one, list) else [one] for key, one in value.items()}
        value = [f"{key}={one}" for key, ones in several.items() for one in ones]
    if not isinstance(value, list):
        return str(value)
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(value)
    return line.getvalue()
