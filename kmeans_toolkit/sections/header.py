"""The first screen: how many groups there are, and how far to trust them."""

from markupsafe import Markup

from kmeans_toolkit.analysis.descriptions import leading_facts
from kmeans_toolkit.analysis.headline import basis, finding, headline, noun, trust, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain.changes import Change
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.sections.figures import main_picture
from kmeans_toolkit.sections.groups import key_figures
from kmeans_toolkit.sections.layout import (
    Header,
    Section,
    bullets,
    note,
    render,
    side_by_side,
    subheading,
)
from kmeans_toolkit.wording import counted, shorten

__all__ = ["answer", "headline", "summary", "warnings"]

MOST_IN_THE_KEY = 12
CHANGED = "Since the previous model"


def answer(analysis: Analysis) -> Header:
    """The top of the page: the leading fact, the verdict, and each cluster's share.

    In a report it also lists the page's sections.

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
    notice = render("groups", "notice", len(_others(analysis)), bool(analysis.notices))
    first, *rest = [*leading_facts(analysis), finding(analysis)]
    return Header(
        anchor="answer",
        kicker=_kicker(analysis),
        title=analysis.options.title or _heading(analysis),
        finding=first,
        body=[
            *(render("groups", "standfirst", sentence) for sentence in rest),
            bullets(analysis.notices, "warnings") if analysis.notices else "",
            _key(analysis),
            render("groups", "trust", f"{basis(analysis)} {trust(analysis)}".strip(), notice),
            note(analysis.table.credit or ""),
        ],
        contents=True,
    )


def summary(analysis: Analysis) -> Header:
    """The answer, the warnings, each cluster's name and the main picture, for a notebook.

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
            " ".join(leading_facts(analysis)),
            headline(analysis),
            bullets(analysis.warnings, "warnings") if analysis.warnings else "",
            side_by_side(_key(analysis), main_picture(analysis)),
        ],
        compact=True,
    )


def warnings(analysis: Analysis, *, notices: bool = True) -> Section:
    """What changes the reading, and what changed since the previous model. Nothing, if neither.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.
    notices : bool
        False leaves out the warnings about what was clustered, which `answer` shows.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.warnings(kt.analyze("iris", k=3))
    """
    if not (shown := analysis.warnings if notices else _others(analysis)):
        changes = Section("warnings", CHANGED, body=[_changes(analysis)])
        return changes if analysis.changes else Section()
    body = [bullets(shown, "warnings")]
    if analysis.changes:
        body += [subheading(CHANGED), _changes(analysis)]
    return Section("warnings", "Before you rely on this", body=body)


def _others(analysis: Analysis) -> tuple[str, ...]:
    return tuple(warning for warning in analysis.warnings if warning not in analysis.notices)


def _key(analysis: Analysis) -> Markup:
    """A strip of the clusters' shares, and their names."""
    found = analysis.explanation
    return render(
        "groups",
        "shares",
        found.clusters,
        found.weighted,
        unit(analysis),
        MOST_IN_THE_KEY,
        key_figures(analysis),
    )


def _changes(analysis: Analysis) -> Markup:
    """Each change beside its cluster's colour. The sentence itself gives the name."""
    about = [change.cluster if isinstance(change, Change) else None for change in analysis.changes]
    return render("groups", "changes", zip(about, analysis.changes, strict=True))


def _kicker(analysis: Analysis) -> str:
    columns = counted(len(analysis.explanation.separation), "column")
    size = f"{unit(analysis).count(analysis.rows)}, compared on {columns}"
    return " · ".join(filter(None, ["Cluster report", _name(analysis), size]))


def _name(analysis: Analysis) -> str:
    return "" if analysis.table.name == Table.name else shorten(analysis.table.name)


def _heading(analysis: Analysis) -> str:
    """What was made. Whether it is natural is for the sentence below to say."""
    name, k, rows = _name(analysis) or "the table", analysis.k, unit(analysis)
    if analysis.wrong_shape:
        return f"Shapes in {name} that k-means cannot follow"
    if k == 1:
        return f"All of {name} as one group"
    natural = analysis.structure != "none" and k == analysis.recommended_k
    kind = f"{analysis.structure} groups" if natural else f"{noun(analysis)}s"
    if not analysis.options.unit:
        return f"{k:,} {kind} in {name}"
    return (
        f"{k:,} {kind} of {rows.many}"
        if natural or not rows.singular
        else f"{k:,} {rows.singular} {kind}"
    )
