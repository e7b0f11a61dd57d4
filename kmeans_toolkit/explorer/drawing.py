"""The explorer's words and pictures."""

import pandas as pd
from markupsafe import Markup

from kmeans_toolkit import plots, sections
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections import layout
from kmeans_toolkit.sections.layout import Header
from kmeans_toolkit.wording import counted, percent

_WIDTH, _HEIGHT = 5.2, 3.9  # inches, of a plot that shares a line with another
_NAMES_WIDTH, _CELL_WIDTH, _WIDEST = 2.4, 0.6, 12  # of the heat map


def verdict(analysis: Analysis) -> str:
    choice = analysis.choice
    advice = f"Recommended: k={choice.k}." if choice.k > 1 else "No natural groups."
    return f"Showing k={analysis.k}. {advice} {choice.reason}"


def clusters(analysis: Analysis) -> str:
    """The warnings, the plots, the other solutions and the comparison with a label, as HTML."""
    body = [
        layout.bullets(analysis.warnings, "warnings") if analysis.warnings else "",
        *_plots(analysis),
        layout.subheading("Solutions compared"),
        _solutions(analysis.solutions),
    ]
    title = f"{counted(analysis.k, 'cluster')} of {counted(analysis.rows_clustered, 'row')}"
    parts = Header(title=title, body=body, compact=True), sections.confusion(analysis)
    return "".join(part._repr_html_() for part in parts)


def recipe(call: str, command: str) -> str:
    ways = layout.facts({"In Python": layout.code(call), "In a shell": layout.code(command)})
    return Header(title="To repeat this", body=[ways], compact=True)._repr_html_()


def _plots(analysis: Analysis) -> list[Markup]:
    drawn = plots.pca(analysis, blank_axes((_WIDTH, _HEIGHT)))
    panels = [layout.figure(drawn, "Map of the rows.")]
    width = min(max(_WIDTH, _NAMES_WIDTH + _CELL_WIDTH * analysis.k), _WIDEST)
    if analysis.explanation.telling(1):
        drawn = plots.profiles(analysis, blank_axes((width, _HEIGHT)))
        panels.append(layout.figure(drawn, "Each cluster’s means."))
    return panels if width > _WIDTH else [layout.side_by_side(*panels)]


def _solutions(solutions: pd.DataFrame) -> Markup:
    figures = {
        "Evidence of groups": solutions["supported"].map({True: "yes", False: "no"}),
        "Smallest cluster": solutions["smallest_share"].map(percent),
        "Lowest stability": solutions["lowest_stability"].map("{:.2f}".format),
        "Silhouette": solutions["silhouette"].map("{:.2f}".format, na_action="ignore"),
        "Rows in each": ["; ".join(f"{n:,}" for n in sizes) for sizes in solutions["sizes"]],
    }
    on_show = solutions.index[solutions["reported"]]
    return layout.table(pd.DataFrame(figures), numeric=list(figures)[1:4], marked=on_show)
