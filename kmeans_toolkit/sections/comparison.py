"""Solutions for several values of k, side by side."""

import pandas as pd

from kmeans_toolkit.analysis.headline import STABILITY_SCALE, as_graded, grade, noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.plots.solutions import FLOWS_SIZE, flows
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import MOST_DETAILED, Block, Section, figure, render, table
from kmeans_toolkit.wording import listed, percent


def solutions(analysis: Analysis) -> Section:
    """The solutions for a range of k, or this one and its rivals. Nothing, if it has none.

    A range also gets a figure of how rows flow from each k to the next.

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
    >>> section = kt.sections.solutions(kt.analyze("iris", k="2-4"))
    """
    if len(compared := analysis.solutions) < 2:
        return Section()
    word, rows = noun(analysis), unit(analysis)
    body = [_merits(analysis, compared)]
    if analysis.options.compared_ks and compared.index.max() <= MOST_DETAILED:
        drawn = flows(analysis, blank_axes(FLOWS_SIZE, (0.1, 0.5, 0.1, 0.1)))
        said = (
            f"How {rows.many} flow from each solution to the next. The reported one is in colour."
        )
        body.append(figure(drawn, f"Flow chart. {said}", said))
    if compared.index.max() <= MOST_DETAILED:
        body.append(render("groups", "solutions", compared.itertuples(), word, as_graded))
    return Section(
        "solutions",
        "Solutions side by side",
        _finding(analysis, compared),
        body,
        help=[
            f"A solution is only as firm as its least stable {word}. {STABILITY_SCALE}",
            f"Each solution numbers and names its own {word}s. Where a distance was learned, each "
            "has its own, so silhouettes can be compared only roughly. To report another "
            "solution, set k to its number.",
        ],
    )


def _finding(analysis: Analysis, compared: pd.DataFrame) -> str:
    word, k, lowest = noun(analysis), analysis.k, compared["lowest_stability"]
    said = (
        f"Of the solutions with {listed(compared.index)} {word}s, this report gives {k}. Its "
        f"smallest {word} holds {percent(compared['smallest_share'][k])}, and its lowest stability "
        f"is {as_graded(lowest[k])}"
    )
    best = lowest.idxmax()
    if as_graded(lowest[best]) == as_graded(lowest[k]):
        return f"{said}, which no other beats."
    return f"{said}, against {as_graded(lowest[best])} with {best}."


def _merits(analysis: Analysis, compared: pd.DataFrame) -> Block:
    word = noun(analysis)
    sizes = zip(compared["smallest_share"], compared["smallest_size"], strict=True)
    texts = {
        f"Smallest {word}": [f"{percent(share)} ({size:,})" for share, size in sizes],
        "Lowest stability": [f"{as_graded(s)}, {grade(s)}" for s in compared["lowest_stability"]],
        "Silhouette": compared["silhouette"].map("{:z.2f}".format, na_action="ignore"),
    }
    frame = pd.DataFrame(texts, compared.index).rename_axis(f"{word.capitalize()}s")
    return table(frame, "The reported solution is in bold.", numeric=texts, marked=[analysis.k])
