"""Run a template notebook and publish its report."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.options import STAGING_VARIABLE, Options


class ReportError(RuntimeError):
    """A report failed for a reason other than its input. The message is one line."""


def deliver(result: Any) -> None:
    """Add the files of `result.save(folder)` to the report that is being built.

    In a notebook that is run by hand there is no such report, and nothing is written.

    Parameters
    ----------
    result : Analysis, or any result with `save`
        What the template found.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.reporting.deliver(kt.analyze("iris", k=3))
    """
    if staging := os.environ.get(STAGING_VARIABLE):
        try:
            result.save(Path(staging))
        except OSError as error:
            raise unwritable(Path(staging).parent, error) from error


def unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write the report in {str(folder)!r}: {error.strerror or error}. "
        "Give a writable folder with free space as out."
    )


def options_in(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The options among a notebook's parameters: call it with `globals()`.

    Parameters
    ----------
    namespace : mapping
        Variables, by name.

    Returns
    -------
    dict

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> kt.reporting.options_in({"k": 3, "data": "iris"})
    {'k': 3}
    """
    return {name: namespace[name] for name in Options.model_fields if name in namespace}


def printable(text: object) -> str:
    """`text` on one line, with anything that could steer a terminal spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
