"""The first screen: how many groups there are, and how far to trust them."""

from collections.abc import Collection

from markupsafe import Markup

from kmeans_toolkit.analysis.headline import finding, headline, trust
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain.changes import Change
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.sections.groups import overview_table
from kmeans_toolkit.sections.layout import Header, Section, bullets, note, render, subheading
from kmeans_toolkit.sections.shared import TITLES
from kmeans_toolkit.wording import counted, shorten

MOST_IN_THE_KEY = 12
CHANGED = "Since the previous model"


def answer(analysis: Analysis, *, images: bool = False, omit: Collection[str] = ()) -> Header:
    """The top of the page, with its stylesheet.

    The contents list follows the standard report. Say `images=True` if the page has that section,
    and name in `omit` the anchors of any that it leaves out.
    """
    explanation = analysis.explanation
    applies = {
        "warnings": bool(analysis.warnings or analysis.changes),
        "pairs": len(explanation.telling(2)) == 2,
        "confusion": explanation.confusion is not None,
        "images": images,
    } | dict.fromkeys(omit, False)
    notice = render("groups", "notice", len(analysis.warnings)) if "warnings" not in omit else ""
    titles = TITLES if analysis.warnings else TITLES | {"warnings": CHANGED}
    return Header(
        anchor="answer",
        kicker=_kicker(analysis),
        title=analysis.options.title or _heading(analysis),
        finding=finding(analysis),
        body=[
            render("groups", "trust", trust(analysis), notice),
            render("groups", "shares", explanation.clusters, explanation.weighted, MOST_IN_THE_KEY),
            note(analysis.table.credit or ""),
        ],
        contents=[entry for entry in titles.items() if applies.get(entry[0], True)],
    )


def summary(analysis: Analysis) -> Header:
    """The answer, the warnings and the overview in one, for a notebook."""
    return Header(
        kicker=_kicker(analysis),
        title=analysis.options.title or _heading(analysis),
        body=[
            headline(analysis),
            bullets(analysis.warnings, "warnings") if analysis.warnings else "",
            overview_table(analysis),
        ],
        compact=True,
    )


def warnings(analysis: Analysis) -> Section:
    """What changes the reading, and what changed since the previous model. Nothing, if neither."""
    if not analysis.warnings:
        changes = Section("warnings", CHANGED, body=[_changes(analysis)])
        return changes if analysis.changes else Section()
    body = [bullets(analysis.warnings, "warnings")]
    if analysis.changes:
        body += [subheading(CHANGED), _changes(analysis)]
    return Section("warnings", TITLES["warnings"], body=body)


def _changes(analysis: Analysis) -> Markup:
    """Each change beside its cluster's colour. The sentence itself gives the name."""
    about = [change.cluster if isinstance(change, Change) else None for change in analysis.changes]
    return render("groups", "changes", zip(about, analysis.changes, strict=True))


def _kicker(analysis: Analysis) -> str:
    columns = counted(len(analysis.explanation.separation), "column")
    size = f"{counted(analysis.rows, 'row')}, compared on {columns}"
    return " · ".join(filter(None, ["Cluster report", _name(analysis), size]))


def _name(analysis: Analysis) -> str:
    return "" if analysis.table.name == Table.name else shorten(analysis.table.name)


def _heading(analysis: Analysis) -> str:
    name = _name(analysis) or "the table"
    if analysis.wrong_shape:
        return f"Shapes in {name} that k-means cannot follow"
    if analysis.structure == "none":
        return f"No natural groups in {name}"
    if analysis.k == analysis.recommended_k:
        return f"{analysis.k} {analysis.structure} groups in {name}"
    if analysis.k == 1:
        return f"All of {name} as one group"
    return f"A split of {name} into {analysis.k} groups"
