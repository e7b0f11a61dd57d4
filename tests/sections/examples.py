"""Real analyses of small tables, for the tests of sections and plots."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import nbformat
from nbformat.v4 import new_output

import kmeans_toolkit as kt
from kmeans_toolkit.reporting.page import render_page
from tests.explain.examples import shoppers

FEATURES = ["income", "visits"]


@cache
def three_groups():
    """The shoppers, in their three clusters of 150, 100 and 50 rows."""
    return kt.analyze(shoppers()[0], features=FEATURES, scale="standard")


def analysed(frame, k=3, features=FEATURES, **options):
    return kt.analyze(frame, k=k, k_max=3, features=features, scale="standard", **options)


def whole_page(analysis):
    """The page of the table template, without the cost of a kernel."""
    notebook = nbformat.read(Path(__file__).parents[2] / "notebooks" / "table.ipynb", 4)
    for cell in notebook.cells:
        if cell.source.startswith("kt.sections"):
            section = eval(cell.source, {"kt": kt, "analysis": analysis})
            data, about = section._repr_mimebundle_()
            cell.outputs = [new_output("display_data", data, metadata=about)]
    return render_page(notebook, "table")


def with_verdict(analysis, **fields):
    """The same clusters, under another verdict on k."""
    return replace(analysis, choice=replace(analysis.choice, **fields))
