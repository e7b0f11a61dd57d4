"""The sections that are mostly pictures: the map and the pairplot."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.headline import noun
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain.membership import FEWEST_CELLS
from kmeans_toolkit.plots.clusters import MOST_IN_A_KEY, histogram
from kmeans_toolkit.plots.results import By, sampled
from kmeans_toolkit.plots.scatter import MAP_SIZE, pairplot, pca
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import Block, Section, figure, note, side_by_side, table
from kmeans_toolkit.wording import listed, mention, one_line, percent


def maps(analysis: Analysis) -> Section:
    """The PCA map, by cluster and by label; for a single numeric column, its histogram.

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
    >>> section = kt.sections.maps(kt.analyze("iris", k=3))
    """
    explanation, word = analysis.explanation, noun(analysis)
    if len(explanation.separation) == 1 and explanation.telling(1):
        return _one_column(analysis)
    kept = sum(explanation.projection.explained)
    if kept > 0.995:
        caveat = "so next to nothing is hidden"
    elif kept >= 0.7:
        caveat = "so it is a fair picture"
    else:
        caveat = f"so {word}s that overlap here may lie apart in directions that it cannot show"
    drawn: list[Block] = [
        figure(
            pca(explanation, blank_axes(MAP_SIZE), by=by, loadings=4 * (by == "cluster")),
            f"Scatter plot of the rows on two principal components, coloured by {what}.",
            f"Coloured by {what}. Numbers mark the {word}s’ centres.{_sampling(analysis)}",
        )
        for by, what in _colourings(analysis)
    ]
    uncoloured = ""
    if (found := explanation.confusion) and len(found.table) > MOST_IN_A_KEY:
        uncoloured = (
            f"There are too many values of {mention(found.column)} to tell apart by colour."
        )
    return Section(
        "maps",
        "The map",
        f"This flat view keeps {percent(kept)} of the variation between rows, {caveat}.",
        [side_by_side(*drawn, _loadings(explanation.projection.loadings)), note(uncoloured)],
        help=[
            "Each point is a row, and similar rows lie close together. The axes are the first two "
            "principal components (PCA): the blends of the prepared columns along which rows "
            "differ most. An arrow points the way in which a column grows.",
        ],
    )


def _one_column(analysis: Analysis) -> Section:
    explanation = analysis.explanation
    (column,) = explanation.telling(1)
    breaks = listed(map(explanation.notations[column].exact, explanation.breaks))
    drawn = [
        figure(
            histogram(explanation, blank_axes((5.2, 3.6)), by=by),
            f"Histogram of {one_line(column)}, coloured by {what}.",
            f"Coloured by {what}. The end bars include any values that lie beyond them.",
        )
        for by, what in _colourings(analysis)
    ]
    finding = f"The {noun(analysis)}s are ranges of {mention(column)}, divided at {breaks}."
    return Section("maps", "The map", finding if breaks else "", [side_by_side(*drawn)])


def _loadings(loadings: pd.DataFrame) -> Block:
    heaviest = [loadings[axis].abs().nlargest(4).index for axis in loadings]
    chosen = loadings.loc[heaviest[0].union(heaviest[1], sort=False)]
    texts = chosen.map(lambda weight: f"{round(weight, 2) + 0.0:.2f}".replace("-", "−"))
    return table(
        texts.rename_axis("Column"),
        "Loadings: the columns that weigh most in each axis, from −1 to 1.",
        numeric=texts.columns,
        headings=["Across (PC1)", "Up (PC2)"],
    )


def pairs(analysis: Analysis) -> Section:
    """The pairplot of the most separating columns. Nothing, without two numeric features.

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
    >>> section = kt.sections.pairs(kt.analyze("iris", k=3))
    """
    explanation, word = analysis.explanation, noun(analysis)
    columns = explanation.telling(4)
    if len(columns) < 2:
        return Section()
    names = listed(map(mention, columns))
    drawn = [
        figure(
            pairplot(explanation, by=by).figure,
            f"Scatter plots of each pair of {names}, coloured by {what}.",
            f"Coloured by {what}.{_sampling(analysis)}",
        )
        for by, what in _colourings(analysis)
    ]
    if len(columns) < len(explanation.deviations.columns):
        finding = f"The {len(columns)} columns that separate the {word}s best, two at a time."
    else:
        finding = "The numeric columns, two at a time."
    shown = pd.DataFrame({name: sampled(explanation, name).to_numpy() for name in columns})
    return Section(
        "pairs",
        "Pairs of columns",
        f"{finding} {_closest_pair(shown)}",
        [side_by_side(*drawn)],
        help=[
            "Each panel plots one column against another, in the table’s own units. Look for gaps "
            f"between the colours: where they merely meet, the border between {word}s runs through "
            "a crowd. The histograms show each column alone, with the colours stacked. A few "
            "values far from the rest may lie beyond the axes.",
        ],
    )


def _closest_pair(sample: pd.DataFrame) -> str:
    correlations = np.nan_to_num(np.triu(sample.corr("spearman", FEWEST_CELLS).to_numpy(), 1))
    first, second = np.unravel_index(np.abs(correlations).argmax(), correlations.shape)
    strongest = correlations[first, second]
    if abs(strongest) < 0.5:
        return "No two of them are closely related."
    trend = "rise" if strongest > 0 else "fall"
    rising, following = mention(sample.columns[first]), mention(sample.columns[second])
    return f"As {rising} rises, {following} tends to {trend}."


def _colourings(analysis: Analysis) -> Iterator[tuple[By, str]]:
    yield "cluster", noun(analysis)
    found = analysis.explanation.confusion
    if found is not None and 1 < len(found.table) <= MOST_IN_A_KEY:
        yield "label", one_line(found.column)


def _sampling(analysis: Analysis) -> str:
    shown, rows = len(analysis.explanation.sample), analysis.rows_clustered
    return f" A sample of {shown:,} of the {rows:,} rows is shown." if shown < rows else ""
