"""The columns that the options name, exactly or by a shell-style pattern."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.options import Options
from kmeans_toolkit.preparation.reasons import Role


def matching_columns(asked: Sequence[str], names: Collection[str]) -> dict[str, bool]:
    """Find the columns that a list of names and patterns means.

    Parameters
    ----------
    asked : sequence of str
        Names or patterns. A single text that is no column's name is split at its commas.
    names : collection of str
        The table's columns.

    Returns
    -------
    dict of str to bool
        For each column that is meant, whether it was named exactly.

    Examples
    --------
    >>> matching_columns(["age, Q2_*"], ["age", "Q1", "Q2_1", "Q2_2"])
    {'age': True, 'Q2_1': False, 'Q2_2': False}
    """
    if len(asked) == 1 and asked[0] not in names:
        asked = tuple(filter(None, map(str.strip, asked[0].split(",")))) or asked
    found: dict[str, bool] = {}
    for text in asked:
        if text in names:
            found[text] = True
        elif matches := [name for name in names if fnmatchcase(name, text)]:
            found |= {name: found.get(name, False) for name in matches}
        else:
            raise unknown("column", text, names)
    return found


def chosen_roles(names: Collection[str], options: Options) -> dict[str, Role]:
    """The roles that the options give. A name beats a pattern, and any pattern beats `features`."""
    requests: list[tuple[Role, str, Sequence[str]]] = [
        ("feature", "features", options.features or ()),
        ("unused", "exclude", options.exclude),
        ("label", "label", _one_column("label", options.label, names)),
        ("weight", "weight", _one_column("weight", options.weight, names)),
    ]
    roles, named_in = {}, dict[str, str]()
    for role, option, asked in requests:
        for name, exact in matching_columns(asked, names).items():
            if exact and named_in.setdefault(name, option) != option:
                raise InputError(
                    f"Column {name!r} is named in both {named_in[name]} and {option}. Keep one."
                )
            if exact or name not in named_in:
                roles[name] = role
    return roles


def declared_codes(names: Collection[str], options: Options) -> dict[str, tuple[float, ...]]:
    """The `missing` option, by column."""
    if isinstance(options.missing, str):
        return {}
    if isinstance(options.missing, tuple):
        return dict.fromkeys(names, options.missing)
    by_pattern, by_name = dict[str, tuple[float, ...]](), {}
    for text, codes in options.missing.items():
        for name, exact in matching_columns([text], names).items():
            if exact:
                by_name[name] = codes
            else:
                by_pattern[name] = by_pattern.get(name, ()) + codes
    return by_pattern | by_name


def _one_column(option: str, asked: str | None, names: Collection[str]) -> list[str]:
    found = [] if asked is None else list(matching_columns([asked], names))
    if len(found) > 1:
        raise InputError(
            f"Option {option} takes one column, but {asked!r} means {found[0]!r} and "
            f"{found[1]!r}. Name one."
        )
    return found
