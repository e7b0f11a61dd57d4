"""How a choice of k, a model and scored rows show themselves in a notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from markupsafe import Markup

from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.model.scores import Scores
from kmeans_toolkit.plots import criteria
from kmeans_toolkit.plots.style import blank_axes, colour
from kmeans_toolkit.sections import layout
from kmeans_toolkit.sections.layout import Block, Header
from kmeans_toolkit.selection.choice import Choice
from kmeans_toolkit.wording import counted, shorten

_MOST_CLUSTERS = 20
_MOST_COLUMNS = 8


def brief(answer: Header, *pictures: Block) -> str:
    """The top of a page, made small, above its main pictures."""
    body = [*answer.body, *pictures]
    return replace(answer, body=body, compact=True, contents=False)._repr_html_()


def of_choice(choice: Choice) -> str:
    title = f"{choice.k} {choice.structure} groups" if choice.k > 1 else "No natural groups"
    others = " or ".join(map(str, choice.alternatives))
    curves = {"The inertia": criteria.elbow, "The mean silhouette": criteria.silhouette}
    drawn = [
        layout.figure(plot(choice, blank_axes(criteria.CURVE_SIZE)), f"{name} at each k.")
        for name, plot in curves.items()
    ]
    finding = choice.reason + (f" Also reasonable: k={others}." if others else "")
    return brief(
        Header(kicker="Choice of k", title=title, finding=finding), layout.side_by_side(*drawn)
    )


def of_model(model: Model) -> str:
    sizes = {cluster.id: cluster.size for cluster in model.clusters}
    title = f"{counted(model.k, 'cluster')} of {counted(sum(sizes.values()), 'row')}"
    finding = f"It places a row by {counted(len(model.features), 'column')}: "
    finding += _first_few(model.features)
    return brief(
        Header(kicker="Model", title=title, finding=finding), _shares(model, {"Share": sizes})
    )


def of_scores(scores: Scores) -> str:
    model, placed = scores.model, scores.placement["cluster"].dropna()
    sizes = {
        "Share here": placed.value_counts().to_dict(),
        "Share in the model": {cluster.id: cluster.size for cluster in model.clusters},
    }
    answer = Header(
        kicker="Scores",
        title=f"{counted(len(placed), 'row')} placed in the model’s {counted(model.k, 'cluster')}",
        body=[layout.bullets(scores.warnings, "warnings") if scores.warnings else ""],
    )
    return brief(answer, _shares(model, sizes))


def _first_few(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_COLUMNS
    return ", ".join(map(shorten, names[:_MOST_COLUMNS])) + (
        f" and {rest:,} more." if rest > 0 else "."
    )


def _shares(model: Model, sizes: Mapping[str, Mapping[int, int]]) -> Markup:
    """A line for each cluster, with a bar for each set of sizes. The first set is also counted."""
    names, counts = model.names, next(iter(sizes.values()))
    numbers = list(names)[:_MOST_CLUSTERS]
    columns: dict[str, list[Any]] = {
        "Cluster": [layout.badge(n) for n in numbers],
        "Name": [names[n] for n in numbers],
        "Rows": [f"{counts.get(n, 0):,}" for n in numbers],
    }
    for heading, own in sizes.items():
        total = sum(own.values()) or 1
        columns[heading] = [layout.share_bar(own.get(n, 0) / total, colour(n)) for n in numbers]
    caption = f"The first {len(numbers)} of {model.k:,} clusters." * (len(numbers) < model.k)
    return layout.table(pd.DataFrame(columns, dtype=object), caption, index=False, numeric=["Rows"])
