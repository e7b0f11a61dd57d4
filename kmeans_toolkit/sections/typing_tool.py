"""The short list: which few questions place a row, and how often they are right."""

import pandas as pd

from kmeans_toolkit.analysis.headline import noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.analysis.shortlist import FOLDS
from kmeans_toolkit.explain.membership import FEWEST_CELLS
from kmeans_toolkit.plots.style import PALETTE, blank_axes
from kmeans_toolkit.plots.typing_tool import agreement
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.sections.layout import Section, badge, figure, note, over, table
from kmeans_toolkit.wording import counted, one_line, percent, shorten

_WEAK = 0.1  # a cluster this far below the overall agreement is named


def shortlist(analysis: Analysis) -> Section:
    """Cross-validated agreement by number of questions. Nothing, without the `shortlist` option.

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
    >>> section = kt.sections.shortlist(kt.analyze("iris", k=3, shortlist=2))
    """
    if (found := analysis.typing_tool) is None:
        return Section()
    word, rows, total = noun(analysis), unit(analysis).many, len(found.full.features)
    shares, questions = found.agreement, analysis.explanation.glossary.questions
    item = _item(analysis)
    by_size = sorted(found.full.clusters, key=lambda cluster: -cluster.size)
    large = [c.id for c in by_size if c.size >= FEWEST_CELLS and c.id in shares]
    shown, chosen = sorted(large[: len(PALETTE)]), shares.loc[found.count]

    if found.count == total:
        finding = f"The full model needs only {counted(total, item)}, so it is the short one."
    else:
        finding = (
            f"From {found.count} of the {total:,} {item}s, {percent(chosen['all'])} of {rows} "
            f"are placed in the same {word}."
        )
    if large and chosen[weakest := chosen[large].idxmin()] < chosen["all"] - _WEAK:
        finding += f" For {word} {weakest}, the figure is {percent(chosen[weakest])}."

    names = [
        over(one_line(name), shorten(questions[name], 120)) if name in questions else one_line(name)
        for name in found.columns
    ]
    cells = shares[["all", *shown]].map(percent).rename_axis(f"{item.capitalize()}s")
    cells.insert(0, "added", pd.Series(names, cells.index, object))
    listing = table(
        cells,
        f"Each line adds one {item} to those above it. The list that was saved ends in bold.",
        numeric=cells.columns[1:],
        marked=[found.count],
        headings=[f"{item.capitalize()} added", "Overall", *map(badge, shown)],
    )
    lines = figure(
        agreement(found, shown, item, blank_axes((4.8, 3.2))),
        f"Line chart of agreement against the number of {item}s.",
        f"The share of {rows} that a short list places as the full model does, overall and by "
        f"{word}.",
    )
    hidden = (
        f"The overall figure includes {counted(analysis.k - len(shown), word)} too small to show."
    )
    files = (
        f"To place a new {unit(analysis).one}, fill in the Typing tool sheet of profiles.xlsx, or "
        "score a table with model-short.json."
    )
    return Section(
        "shortlist",
        f"A short list of {item}s",
        finding,
        [lines, listing, note(hidden if len(shown) < analysis.k else ""), files],
        help=[
            f"The figures are cross-validated on {len(found.labels):,} {rows}, in {FOLDS} parts. "
            f"Each part is placed by {item}s and weights that were chosen without it, so the "
            "parts’ lists may differ a little from this one. Too few values count as a miss.",
            f"Agreement says how well a few {item}s copy the {word}s, not whether the {word}s "
            "are real.",
            "People may answer a short questionnaire differently from a long one."
            * (item == "question"),
        ],
    )


def _item(analysis: Analysis) -> str:
    """What a feature is called: only a survey's are questions."""
    glossary, reasons = analysis.explanation.glossary, (Reason.ANSWER, Reason.UNORDERED_ANSWER)
    asked = {*glossary.scales, *(c.name for c in analysis.columns if c.reason in reasons)}
    return "column" if asked.isdisjoint(analysis.features) else "question"
