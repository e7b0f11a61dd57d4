"""How the result came about: what was done to the data, and how to repeat the run."""

import json
import os
import platform
from collections import defaultdict
from importlib.metadata import version
from pathlib import PureWindowsPath

import pandas as pd

from kmeans_toolkit.analysis.headline import noun
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.options import COMMAND_VARIABLE
from kmeans_toolkit.sections.layout import Section, bullets, code, facts, render, table
from kmeans_toolkit.wording import counted, listed, one_line, shorten

ROLES = {
    "feature": "Clustered on",
    "label": "Compared with",
    "weight": "Weight",
    "descriptor": "Describes only",
    "identifier": "Identifier",
    "unused": "Not used",
}
MOST_LISTED, SHORT_NAME = 40, 26  # a longer name may be abridged in a plot
LIBRARIES = ("kmeans-toolkit", "numpy", "pandas", "scikit-learn", "numba")


def preparation(analysis: Analysis) -> Section:
    """The steps from the file to the clustered matrix, and each column's role.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.preparation(kt.analyze("iris", k=3))
    """
    word = noun(analysis)
    alike = defaultdict(list)
    for column in analysis.columns:
        alike[column.role, column.reason].append(one_line(column.name))
    roles = pd.DataFrame(
        [
            (title, render("provenance", "columns", _name_lines(names), reason))
            for wanted, title in ROLES.items()
            for (role, reason), names in alike.items()
            if role == wanted
        ],
        columns=["Role", "Columns, and why"],
        dtype=object,
    )
    used, columns = len(analysis.explanation.separation), len(analysis.columns)
    rows = _used_of(analysis.rows_clustered, analysis.rows, "row")
    steps = dict.fromkeys([*analysis.table.notes, *analysis.steps])
    return Section(
        "preparation",
        "What was done to the data",
        f"The {word}s were formed from {rows} and {_used_of(used, columns, 'column')}.",
        [bullets(steps) if steps else "", table(roles.set_index("Role"))],
        help=[
            f"Only the columns that were clustered on decide which {word} a row is in. To change "
            "a column’s role, use the features, exclude, label and weight options.",
        ],
    )


def _name_lines(names: list[str]) -> list[str]:
    """A list that is cut only if every name is short. Questions get a line each."""
    long = [name for name in names if len(name) > SHORT_NAME]
    if any(" " in name for name in long):
        return names
    return [listed(names, limit=len(names) if long else MOST_LISTED)]


def _used_of(used: int, total: int, thing: str) -> str:
    if used < total:
        return f"{used:,} of the {counted(total, thing)}"
    return {1: f"the one {thing}", 2: f"both {thing}s"}.get(total, f"all {counted(total, thing)}")


def appendix(analysis: Analysis) -> Section:
    """Settings, seed, versions, the input's fingerprint and the command that repeats the run.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.appendix(kt.analyze("iris", k=3))
    """
    changed = analysis.options.changed()
    if "previous" in changed:  # a Windows path splits at either kind of slash
        changed["previous"] = PureWindowsPath(changed["previous"]).name
    settings = [
        f"{name} = {shorten(json.dumps(value, ensure_ascii=False), 400)}"
        for name, value in changed.items()
    ]
    versions = [f"{library} {version(library)}" for library in LIBRARIES]
    size = f"{counted(analysis.rows, 'row')}, {counted(len(analysis.columns), 'column')}"
    entries = {
        "Data": f"{analysis.table.name} ({size})",
        "Fingerprint": code(analysis.table.fingerprint),
        "Settings": "; ".join(settings) or "The defaults",
        "Seed": str(analysis.options.seed),
        "Versions": ", ".join([*versions, f"Python {platform.python_version()}"]),
        "To repeat": code(os.environ.get(COMMAND_VARIABLE) or analysis.command),
    }
    body = [facts(entries)]
    return Section("appendix", "Appendix", body=body, folded=True)
