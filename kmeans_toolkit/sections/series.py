"""The section for rows whose columns run in order, such as histograms and time series."""

import numpy as np

from kmeans_toolkit.analysis.headline import noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.plots.series import CURVE_SIZE, cluster_curve, compared_rows
from kmeans_toolkit.plots.style import LITERAL, blank_axes, wrap
from kmeans_toolkit.sections.layout import Section, figure, side_by_side
from kmeans_toolkit.wording import mention

MOST_CURVES = 24


def curves(analysis: Analysis) -> Section:
    """Each cluster's mean curve, and the spread around it.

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
    >>> analysis = kt.analyze(kt.example_genes(100), scale="rows", k=5)
    >>> section = kt.sections.curves(analysis)
    """
    word, (rows, labels) = noun(analysis), compared_rows(analysis)
    means = rows.groupby(labels).mean()
    clusters = [c for c in analysis.explanation.clusters if not c.withheld][:MOST_CURVES]
    panels = [cluster_curve(analysis, blank_axes(CURVE_SIZE), cluster=c.number) for c in clusters]
    limits, drawn = np.array([ax.get_ylim() for ax in panels]), []
    for c, ax in zip(clusters, panels, strict=True):
        ax.set_ylim(limits.min(), limits.max())
        ax.set_title(wrap(f"{c.number}. {c.name}", 48), loc="left", size=10, **LITERAL)
        peak = mention(str(means.loc[c.number].idxmax()))
        said = f"{unit(analysis).count(c.size)}, highest at {peak}."
        drawn.append(figure(ax, f"The mean curve of {word} {c.number}.", said))
    which = f"{len(clusters)} of the {word}s" if len(means) > len(clusters) else f"each {word}"
    return Section(
        "curves",
        f"Each {word}’s curve",
        f"The mean curve of {which}, on one scale, in a band that holds 80% of its values.",
        [side_by_side(*drawn)],
        help=["A narrow band means that the rows follow the curve closely. Columns are in order."],
    )
