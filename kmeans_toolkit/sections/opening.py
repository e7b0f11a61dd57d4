"""The first screen: how many groups there are, and how far to trust them."""

from collections.abc import Collection

from markupsafe import Markup

from kmeans_toolkit.explain.changes import Change
from kmeans_toolkit.reading.table import Table
from kmeans_toolkit.sections.groups import overview_table
from kmeans_toolkit.sections.layout import Header, Section, bullets, note, render, subheading
from kmeans_toolkit.sections.subject import TITLES, Subject, grade, noun, which
from kmeans_toolkit.selection.stability import FAIRLY_STABLE
from kmeans_toolkit.wording import counted, listed, shorten

MOST_IN_THE_KEY = 12
FEW_ROWS = 30
CHANGED = "Since the previous model"
ON_RESAMPLING = {
    "high": "came back almost unchanged",
    "fair": "came back with some members swapped",
    "doubtful": "came back only in outline, with membership in doubt",
    "low": "changed too much to be relied on",
}


def headline(analysis: Subject) -> str:
    """The answer as plain text."""
    return " ".join(filter(None, [_finding(analysis), _trust(analysis)]))


def answer(analysis: Subject, *, images: bool = False, omit: Collection[str] = ()) -> Header:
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
        finding=_finding(analysis),
        body=[
            render("groups", "trust", _trust(analysis), notice),
            render("groups", "shares", explanation.clusters, explanation.weighted, MOST_IN_THE_KEY),
            note(analysis.table.credit or ""),
        ],
        contents=[entry for entry in titles.items() if applies.get(entry[0], True)],
    )


def summary(analysis: Subject) -> Header:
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


def warnings(analysis: Subject) -> Section:
    """What changes the reading, and what changed since the previous model. Nothing, if neither."""
    if not analysis.warnings:
        changes = Section("warnings", CHANGED, body=[_changes(analysis)])
        return changes if analysis.changes else Section()
    body = [bullets(analysis.warnings, "warnings")]
    if analysis.changes:
        body += [subheading(CHANGED), _changes(analysis)]
    return Section("warnings", TITLES["warnings"], body=body)


def _changes(analysis: Subject) -> Markup:
    """Each change beside its cluster's colour. The sentence itself gives the name."""
    about = [change.cluster if isinstance(change, Change) else None for change in analysis.changes]
    return render("groups", "changes", zip(about, analysis.changes, strict=True))


def _kicker(analysis: Subject) -> str:
    columns = counted(len(analysis.explanation.separation), "column")
    size = f"{counted(analysis.rows, 'row')}, compared on {columns}"
    return " · ".join(filter(None, ["Cluster report", _name(analysis), size]))


def _name(analysis: Subject) -> str:
    return "" if analysis.table.name == Table.name else shorten(analysis.table.name)


def _heading(analysis: Subject) -> str:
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


def _finding(analysis: Subject) -> str:
    k, rows = analysis.k, counted(analysis.rows_clustered, "row")
    asked = ", as requested" if analysis.k_was_given else ""
    if analysis.wrong_shape:
        made = (
            f"The {counted(k, noun(analysis))} below {'ignores' if k == 1 else 'cut across'} them"
        )
        return f"The {rows} form separate shapes that are not round. {made}, and may mislead."
    if analysis.structure == "none":
        found = f"No natural groups were found among the {rows}."
        if k == 1:
            return f"{found} They are described here as one."
        return (
            f"{found} The {k} segments below{asked and asked + ','} are a convenient division of "
            "a continuum: useful as shorthand, but other borders would serve about as well."
        )
    natural = f"{analysis.recommended_k} {analysis.structure} groups"
    if k != analysis.recommended_k:
        asked = " by affinity propagation" if analysis.options.method == "affinity" else asked
        made = "kept as one group" if k == 1 else f"divided into {k} groups"
        return f"The {rows} are {made}{asked}. The data itself points to {natural}."
    if analysis.structure == "distinct":
        return f"The {rows} fall into {natural}, with few rows in between."
    return (
        f"The {rows} fall into {natural}. {'They' if k == 2 else 'Some'} shade into one another, "
        "so a row near a border could belong to either side."
    )


def _trust(analysis: Subject) -> str:
    sentences = [_repeatability(analysis)]
    if analysis.rows_clustered < FEW_ROWS:
        sentences.append(f"With only {analysis.rows_clustered} rows, treat all this as a sketch.")
    others = sorted(set(analysis.alternatives) - {1, analysis.k, analysis.recommended_k})
    if analysis.recommended_k == analysis.options.k_max:
        sentences.append(
            f"There may be more: k_max stopped the search at {analysis.recommended_k}."
        )
    if others and analysis.structure != "none" and not analysis.wrong_shape:
        sentences.append(f"A split into {listed(others, 'or')} is also reasonable.")
    if unplaced := analysis.rows - analysis.rows_clustered:
        sentences.append(f"Another {counted(unplaced, 'row')} could not be placed.")
    return " ".join(filter(None, sentences))


def _repeatability(analysis: Subject) -> str:
    if analysis.k == 1 or not analysis.stability:
        return ""
    grades = {number: grade(score) for number, score in sorted(analysis.stability.items())}
    outcomes = [
        f"{which(analysis, numbers)} {outcome}"
        for level, outcome in ON_RESAMPLING.items()
        if (numbers := [number for number in grades if grades[number] == level])
    ]
    said = f"When the analysis was repeated on resampled rows, {'; '.join(outcomes)}."
    if analysis.structure == "none" and min(analysis.stability.values()) >= FAIRLY_STABLE:
        return f"{said} That makes the division repeatable, not natural."
    return said
