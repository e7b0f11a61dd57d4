"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Data or an option cannot be used. The message is one line: the cause, then the fix."""


class TooFewRows(InputError):
    """The metric cannot tell k of the rows apart."""


class RowError(InputError):
    """A fault in one row. `unnumbered` serves where its number, within a sample, would mislead."""

    def __init__(self, message: str, unnumbered: str = "") -> None:
        super().__init__(message)
        self.unnumbered = unnumbered or message


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as the fix."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(str(name).lower(), by_lower_case, n=1):
        return InputError(f"Unknown {kind} {name!r}. Did you mean {by_lower_case[nearest[0]]!r}?")
    listed = ", ".join(map(repr, choices[:12])) + (", …" if len(choices) > 12 else "")
    return InputError(f"Unknown {kind} {name!r}. Choose from {listed}.")
