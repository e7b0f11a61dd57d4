"""Solutions for several values of k, side by side."""

from collections.abc import Iterator

import pandas as pd

from kmeans_toolkit.analysis.headline import STABILITY_SCALE, as_graded, grade, noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.plots.solutions import FLOWS_SIZE, flows
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import (
    MOST_DETAILED,
    Block,
    Section,
    bullets,
    figure,
    render,
    table,
)
from kmeans_toolkit.wording import listed, percent

PIECE = 0.2  # the share of a cluster that must go one way, for the cluster to be said to split
MOST_FATES = 4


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
    body = [_merits(analysis, compared), bullets(_fates(analysis))]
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


def _fates(analysis: Analysis) -> Iterator[str]:
    """What becomes of the reported clusters in the solutions on either side of it."""
    links, word = analysis.flows, noun(analysis)
    sides = ("next_k", "next_cluster", "cluster"), ("k", "cluster", "next_cluster")
    for side, own, other in sides:
        if (step := links[links[side] == analysis.k]).empty:
            continue
        moves = step.pivot_table("share", own, other, "sum", fill_value=0)
        pieces = (moves.div(moves.sum(axis=1), axis=0) >= PIECE).sum(axis=1)
        homes = moves.idxmax(axis=1)[pieces == 1]
        fates = [f"{word} {n} splits in {count}" for n, count in pieces.items() if count > 1]
        fates += [
            f"{word}s {listed(together.index)} merge"
            for _, together in homes.groupby(homes)
            if len(together) > 1
        ]
        k = moves.shape[1]
        simple = pieces[pieces > 1].sum() + homes.nunique() == k and 0 < len(fates) <= MOST_FATES
        yield f"With {k} {word}s, {'; '.join(fates) if simple else 'the borders are drawn anew'}."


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
