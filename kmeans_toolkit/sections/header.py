"""The first screen: how many groups there are, and how far to trust them."""

from markupsafe import Markup

from kmeans_toolkit.analysis.headline import finding, headline, trust
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain.changes import Change
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.sections.groups import overview_table
from kmeans_toolkit.sections.layout import Header, Section, bullets, note, render, subheading
from kmeans_toolkit.wording import counted, shorten

__all__ = ["answer", "headline", "summary", "warnings"]

MOST_IN_THE_KEY = 12
CHANGED = "Since the previous model"


def answer(analysis: Analysis) -> Header:
    """The top of the page: the finding, how far to trust it, and each cluster's share.

    It carries the stylesheet. In a report it also lists the page's sections.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.

    Returns
    -------
    Header
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.answer(kt.analyze("iris", k=3))
    """
    explanation = analysis.explanation
    notice = render("groups", "notice", len(analysis.warnings))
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
        contents=True,
    )


def summary(analysis: Analysis) -> Header:
    """The answer, the warnings and the overview in one, for a notebook.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.

    Returns
    -------
    Header
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.summary(kt.analyze("iris", k=3))
    """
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
    """What changes the reading, and what changed since the previous model. Nothing, if neither.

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
    >>> section = kt.sections.warnings(kt.analyze("iris", k=3))
    """
    if not analysis.warnings:
        changes = Section("warnings", CHANGED, body=[_changes(analysis)])
        return changes if analysis.changes else Section()
    body = [bullets(analysis.warnings, "warnings")]
    if analysis.changes:
        body += [subheading(CHANGED), _changes(analysis)]
    return Section("warnings", "Before you rely on this", body=body)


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
