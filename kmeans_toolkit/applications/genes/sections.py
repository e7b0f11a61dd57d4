"""The section that shows every row of a time course."""

from kmeans_toolkit.analysis.headline import noun
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.applications.genes import plots
from kmeans_toolkit.plots.series import compared_rows
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import Section, figure
from kmeans_toolkit.wording import percent


def heat_map(analysis: Analysis) -> Section:
    """Every row's profile as a line of colour, cluster by cluster.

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
    >>> section = kt.genes.sections.heat_map(analysis)
    """
    word, (rows, labels) = noun(analysis), compared_rows(analysis)
    spread = ((rows - rows.mean()) ** 2).sum().sum()
    between = ((rows.groupby(labels).transform("mean") - rows.mean()) ** 2).sum().sum()
    drawn = plots.heat_map(analysis, blank_axes(plots.HEAT_MAP_SIZE))
    return Section(
        "heat-map",
        "The heat map",
        f"The {word}s’ mean curves account for {percent(between / (spread or 1))} of the "
        "variation between rows.",
        [figure(drawn, f"A heat map of the rows, sorted by {word}.", "Red is high; blue is low.")],
        help=[
            f"Each line is a row, and each {word}’s most typical rows are at its top. Upright "
            "stripes are a pattern that its rows share. A long table is thinned evenly.",
        ],
    )
