"""How the result came about: what was done to the data, and how to repeat the run."""

import json
import os
import platform
from collections import defaultdict
from importlib.metadata import version
from pathlib import PureWindowsPath

import pandas as pd

from kmeans_toolkit.analysis.headline import basis, noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.options import COMMAND_VARIABLE
from kmeans_toolkit.sections.layout import Block, Section, bullets, code, facts, render, table
from kmeans_toolkit.wording import Unit, counted, listed, one_line, shorten

ROLES = {
    "feature": "Clustered on",
    "label": "Compared with",
    "weight": "Weight",
    "descriptor": "Describes only",
    "identifier": "Identifier",
    "unused": "Not used",
}
MOST_LISTED, SHORT_NAME = 40, 26  # a longer name may be abridged in a plot
MOST_IN_FULL = 200
LIBRARIES = ("kmeans-toolkit", "numpy", "pandas", "scikit-learn", "numba")


def preparation(analysis: Analysis) -> Section:
    """The steps from the file to the clustered matrix, each column's role, and the PCA loadings.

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
    rows = _used_of(analysis.rows_clustered, analysis.rows, unit(analysis))
    steps = dict.fromkeys(
        filter(None, [*analysis.table.notes, *analysis.steps, _learning(analysis)])
    )
    return Section(
        "preparation",
        "What was done to the data",
        f"The {word}s were formed from {rows} and {_used_of(used, columns, Unit('columns'))}.",
        [bullets(steps) if steps else "", table(roles.set_index("Role")), _loadings(analysis)],
        help=[
            f"Only the columns that were clustered on decide which {word} a row is in. To change "
            "a column’s role, use the features, exclude, label and weight options.",
        ],
    )


def _learning(analysis: Analysis) -> str:
    said = (
        "The distance was learned along with the clusters, so that columns that carry no groups "
        "count for little, and correlated ones count once."
    )
    return f"{said} {basis(analysis)}" if analysis.weighing else ""


def _loadings(analysis: Analysis) -> Block:
    loadings = analysis.explanation.projection.loadings
    if len(loadings) < 2:
        return ""
    heaviest = [loadings[axis].abs().nlargest(4).index for axis in loadings]
    chosen = loadings.loc[heaviest[0].union(heaviest[1], sort=False)]
    texts = chosen.map(lambda weight: f"{weight:z.2f}".replace("-", "−"))
    return table(
        texts.rename_axis("Loadings"),
        "The columns that weigh most in each principal component, from −1 to 1.",
        numeric=texts.columns,
        headings=["Across (PC1)", "Up (PC2)"],
    )


def _name_lines(names: list[str]) -> list[str]:
    """Questions get a line each. Names that a plot may abridge are listed at greater length."""
    long = [name for name in names if len(name) > SHORT_NAME]
    if any(" " in name for name in long):
        more = len(names) - MOST_IN_FULL
        return names[:MOST_IN_FULL] + [f"and {more:,} more"] * (more > 0)
    return [listed(names, limit=MOST_IN_FULL if long else MOST_LISTED)]


def _used_of(used: int, total: int, things: Unit) -> str:
    if used < total:
        return f"{used:,} of the {things.count(total)}"
    few = {1: f"the one {things.one}", 2: f"both {things.many}"}
    return few.get(total, f"all {things.count(total)}")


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
    size = f"{unit(analysis).count(analysis.rows)}, {counted(len(analysis.columns), 'column')}"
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
