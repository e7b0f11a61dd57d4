"""Why this k: the recommendation, each criterion's view, and how firm the clusters are."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from kmeans_toolkit.analysis.headline import STABILITY_SCALE, as_graded, grade, noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.plots import criteria
from kmeans_toolkit.plots.style import MARGINS, blank_axes
from kmeans_toolkit.sections.groups import detailed, the_rest
from kmeans_toolkit.sections.layout import (
    Block,
    Section,
    figure,
    fold,
    side_by_side,
    subheading,
    table,
)
from kmeans_toolkit.selection.choice import LOSS_LIMIT
from kmeans_toolkit.wording import Notation, magnitude

CRITERIA = {
    "elbow": ("Elbow", "Where one more cluster stops paying"),
    "silhouette": ("Silhouette", "Where rows sit most firmly in their clusters"),
    "gap": ("Gap statistic", "Where the lead over evenly spread rows first levels off"),
    "calinski_harabasz": ("Calinski-Harabasz", "Where clusters are farthest apart for their size"),
    "information_loss": (
        "Information loss",
        f"Where centres keep {1 - LOSS_LIMIT:.0%} of the variation",
    ),
    "affinity": ("Affinity propagation", "How many rows the others elect as exemplars"),
}
CURVES = {  # each one's heading and format
    "weakest_dip": ("Weakest dip", ".1f"),
    "silhouette": ("Silhouette", ".2f"),
    "gap": ("Gap", ".3f"),
    "calinski_harabasz": ("Calinski-Harabasz", ",.0f"),
}
_HELP = (
    "Real groups have thinly populated ground between them. For each k, rows are counted along the "
    "line between each pair of neighbouring clusters. The recommendation is the largest k at which "
    "every pair has such a dip, and after which the cost curve flattens. A faint dip counts only "
    "if the clusters are also tighter than those of evenly spread rows.",
    "The other criteria each measure one thing, and often disagree. Most of them name a k even for "
    "pure noise.",
    "A row’s silhouette runs from 1, deep inside its cluster, through 0, on a border, to −1. "
    "Stability is the overlap (Jaccard) between a cluster and its best match when the rows are "
    f"resampled. {STABILITY_SCALE} A stable cluster is repeatable, which does not make it real.",
)


def choice(analysis: Analysis) -> Section:
    """The evidence for k: each criterion's pick and curve, and stability.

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
    >>> section = kt.sections.choice(kt.analyze("iris", k=3))
    """
    found = analysis.choice

    def drawn(plot: Callable[..., Axes], name: str, caption: str) -> Block:
        ax = plot(analysis, blank_axes(criteria.CURVE_SIZE, MARGINS))
        verdict = ax.get_title("right")
        return figure(ax, f"Chart: {name}{verdict and ', ' + verdict}.", f"{name}. {caption}")

    curves = [
        drawn(criteria.dips, "Dips", "The higher, the surer that all neighbours are apart."),
        drawn(criteria.elbow, "Elbow", "How far rows lie from their centres, in all."),
        drawn(criteria.silhouette, "Silhouette", "Higher is better."),
    ]
    if found.gap:
        curves.append(
            drawn(criteria.gap, "Gap statistic", "Bars, if visible, are a standard error.")
        )
    body = [_picks(analysis), _rows_searched(analysis), side_by_side(*curves)]
    if analysis.k > 1:
        rows = ""
        if not np.isnan(analysis.silhouette.mean):  # the sample may hold only one of the clusters
            said = "Rows near 0 lie on a border."
            rows = drawn(criteria.silhouette_rows, "Silhouette plot", said)
        body += [
            subheading(f"How firm the {noun(analysis)}s are"),
            side_by_side(_stability_table(analysis), rows),
            the_rest(analysis),
        ]
    body.append(fold("The figures, by k", _by_k(found.to_frame().head(40))))
    return Section("why-k", "Why this k", _finding(analysis), body, help=_HELP)


def _by_k(curves: pd.DataFrame) -> Block:
    texts = {
        title: curves[name].map(f"{{:z{digits}}}".format, na_action="ignore")
        for name, (title, digits) in CURVES.items()
        if curves[name].notna().any()
    }
    texts["Inertia"] = curves["inertia"].map(Notation(3 - magnitude(curves["inertia"].max())).write)
    return table(pd.DataFrame(texts).replace("^-", "−", regex=True), numeric=texts)


def _finding(analysis: Analysis) -> str:
    found = analysis.choice
    if analysis.wrong_shape:
        return "These criteria all look for round clusters, so no k does justice to this table."
    if analysis.k == found.k:
        return found.reason
    if ks := analysis.options.compared_ks:
        return f"k={analysis.k} is the best of the {ks[0]} to {ks[-1]} asked for. {found.reason}"
    if analysis.k_was_given:
        return f"k={analysis.k} was requested. {found.reason}"
    if analysis.method.finds_k:
        return f"Affinity propagation sets its own number of clusters. {found.reason}"
    if analysis.weighing:
        return f"{found.reason} The {analysis.k} segments are the best-supported split."
    return (
        f"{found.reason} It was cut into {analysis.k} segments for convenience, with an eye "
        "to how well they repeat and to the size of the smallest."
    )


def _picks(analysis: Analysis) -> Block:
    found = analysis.choice
    rows = {"Recommendation": (str(found.k), "Where rows thin out between all neighbours")}
    for name, (title, meaning) in CRITERIA.items():
        pick = found.picks[name]
        note = found.notes.get(name)
        if pick == len(found.fits) > 2 and name in ("silhouette", "calinski_harabasz"):
            note = "still rising at the last k tried"
        rows[title] = str(pick or "–"), f"{meaning} ({note})" if note else meaning
    frame = pd.DataFrame(rows, index=["k", "What it looks for"]).T.rename_axis("Criterion")
    return table(frame, numeric=["k"], marked=["Recommendation"])


def _rows_searched(analysis: Analysis) -> str:
    found, rows = analysis.choice, unit(analysis)
    used, scope = len(found.sample), f"Every k from 1 to {len(found.fits)} was tried"
    if found.sampled:
        scope += f" on one weighted sample of {rows.count(used)}, drawn to hold every cluster"
    elif used < analysis.rows_clustered:
        weightless = ", have no weight" * analysis.explanation.weighted
        scope += (
            f" on {rows.count(used)}, without any that lie far out{weightless} or have blank cells"
        )
    sentences = [f"{scope}."]
    if used < analysis.rows_clustered:
        sentences.append(f"The final clusters hold all {rows.count(analysis.rows_clustered)}.")
    if analysis.weighing:
        sentences.append(
            "Elbow, silhouette, gap and stability were all measured in the learned distance that "
            "made the clusters, and each resample learned it anew."
        )
    else:
        sentences.append("Every criterion was measured in the distance that made the clusters.")
    if found.affinity.rows_used < used:
        sentences.append(f"Affinity propagation saw a summary of {found.affinity.rows_used} rows.")
    return " ".join(sentences)


def _stability_table(analysis: Analysis) -> Block:
    means = {n: mean for n, mean in analysis.silhouette.by_cluster.items() if not np.isnan(mean)}
    rows = {
        number: (
            f"{as_graded(score)}, {grade(score)}",
            f"{means[number]:.2f}".replace("-", "−") if number in means else "–",
        )
        for number, score in ((c.number, analysis.stability[c.number]) for c in detailed(analysis))
    }
    frame = pd.DataFrame(rows, index=["Stability", "Silhouette"]).T
    return table(frame.rename_axis(noun(analysis).capitalize()), numeric=["Silhouette"])
