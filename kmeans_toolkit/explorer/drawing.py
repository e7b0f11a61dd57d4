"""The explorer's words and pictures."""

from kmeans_toolkit import plots
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.sections import layout
from kmeans_toolkit.sections.layout import Header
from kmeans_toolkit.wording import counted

_PLOT_SIZE = (5.2, 3.9)


def verdict(analysis: Analysis) -> str:
    choice = analysis.choice
    advice = f"Recommended: k={choice.k}." if choice.k > 1 else "No natural groups."
    return f"Showing k={analysis.k}. {advice} {choice.reason}"


def clusters(analysis: Analysis) -> str:
    """The map, the heat map, the warnings and the other solutions, as HTML."""
    explanation = analysis.explanation
    drawn = plots.pca(explanation, plots.style.blank_axes(_PLOT_SIZE))
    panels = [layout.figure(drawn, "Map of the rows.")]
    if explanation.telling(1):
        heat = plots.profiles(explanation, plots.style.blank_axes(_PLOT_SIZE))
        panels.append(layout.figure(heat, "Each cluster’s means."))
    body = [
        layout.bullets(analysis.warnings, "warnings") if analysis.warnings else "",
        layout.side_by_side(*panels),
    ]
    title = f"{counted(analysis.k, 'cluster')} of {counted(explanation.rows, 'row')}"
    return Header(title=title, body=body, compact=True)._repr_html_()


def recipe(call: str, command: str) -> str:
    ways = layout.facts({"In Python": layout.code(call), "In a shell": layout.code(command)})
    return Header(title="To repeat this", body=[ways], compact=True)._repr_html_()
