"""The sections that are mostly pictures: the map and the pairplot."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from kmeans_toolkit.analysis.headline import noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain.membership import FEWEST_CELLS
from kmeans_toolkit.plots.clusters import MOST_IN_A_KEY, histogram
from kmeans_toolkit.plots.pairs import MOST_PAIRED, pairs_figure, step_of
from kmeans_toolkit.plots.results import By, sampled
from kmeans_toolkit.plots.scatter import MAP_SIZE, ground, parting, pca
from kmeans_toolkit.plots.style import MARGINS, blank_axes
from kmeans_toolkit.sections.layout import Block, Section, figure, note, side_by_side
from kmeans_toolkit.wording import listed, mention, one_line, percent

View = Callable[..., Axes]
VIEWS: dict[View, str] = {
    ground: "Places on the ground",
    parting: "The view in which the {}s part best",
    pca: "The first two principal components",
}


def maps(analysis: Analysis) -> Section:
    """The PCA map, by cluster and by label, and the view in which the clusters part best.

    Places are drawn with north up, and a single numeric column as its histogram.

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
    explanation, word, rows = analysis.explanation, noun(analysis), unit(analysis)
    if _has_one_column(analysis):
        return _one_column(analysis)
    drawn = [_map(analysis, view, "cluster") for view in _views(analysis)]
    drawn += [_map(analysis, _views(analysis)[0], "label") for _ in list(_colourings(analysis))[1:]]
    kept = sum(explanation.projection.explained)
    if kept > 0.995:
        caveat = "so next to nothing is hidden"
    elif kept >= 0.7:
        caveat = "so it is a fair picture"
    else:
        caveat = f"so {word}s that overlap here may lie apart in directions that it cannot show"
    finding = f"The flat view keeps {percent(kept)} of the variation between {rows.many}, {caveat}."
    if analysis.model.preparation.ground:
        finding = f"Where the {rows.many} lie, with north up and in true proportions."
    elif explanation.parting:
        finding = (
            f"The first view is the one in which the {word}s part best. The second shows how "
            f"{rows.many} differ most, and keeps {percent(kept)} of their variation."
        )
    uncoloured = ""
    if (
        (found := explanation.confusion)
        and not analysis.outcome
        and len(found.table) > MOST_IN_A_KEY
    ):
        uncoloured = (
            f"There are too many values of {mention(found.column)} to tell apart by colour."
        )
    return Section(
        "maps",
        "The map",
        finding,
        [side_by_side(*drawn), note(uncoloured)],
        help=[
            f"Each point is one {rows.one}, and similar ones lie close together. Numbers mark the "
            f"{word}s’ centres.",
            "PC1 and PC2 are the first two principal components (PCA): the blends of the prepared "
            f"columns along which {rows.many} differ most. An arrow points the way in which a "
            "column grows." * (pca in _views(analysis)),
            f"The view in which the {word}s part best was chosen for that, so it flatters them."
            * (parting in _views(analysis)),
        ],
    )


def main_picture(analysis: Analysis) -> Block:
    """The one figure that shows the clusters best."""
    if _has_one_column(analysis):
        return _histogram(analysis, "cluster", noun(analysis))
    return _map(analysis, _views(analysis)[0], "cluster")


def _has_one_column(analysis: Analysis) -> bool:
    return len(analysis.explanation.separation) == 1 and bool(analysis.explanation.telling(1))


def _views(analysis: Analysis) -> list[View]:
    """The maps to draw, the most telling first."""
    views: list[View] = [parting, pca] if analysis.explanation.parting else [pca]
    if analysis.model.preparation.ground:
        return [ground, *views[: len(analysis.features) > 2]]
    return views


def _map(analysis: Analysis, view: View, by: By) -> Block:
    what = dict(_colourings(analysis))[by]
    ax = blank_axes(MAP_SIZE, MARGINS if by == "cluster" else None)
    plain = {"loadings": 0} if view is pca and by == "label" else {}
    view(analysis, ax, by=by, **plain)
    title = VIEWS[view].format(noun(analysis))
    said = f"{title}, coloured by {what}."
    return figure(ax, f"Scatter plot. {said}", said + _sampling(analysis))


def _histogram(analysis: Analysis, by: By, what: str) -> Block:
    return figure(
        histogram(analysis, blank_axes((4.8, 3.6)), by=by),
        f"Histogram of {one_line(analysis.features[0])}, coloured by {what}.",
        f"Coloured by {what}. The end bars include any values that lie beyond them.",
    )


def _one_column(analysis: Analysis) -> Section:
    explanation = analysis.explanation
    (column,) = explanation.telling(1)
    breaks = listed(map(explanation.notations[column].exact, explanation.breaks))
    drawn = [_histogram(analysis, by, what) for by, what in _colourings(analysis)]
    finding = f"The {noun(analysis)}s are ranges of {mention(column)}, divided at {breaks}."
    return Section("maps", "The map", finding if breaks else "", [side_by_side(*drawn)])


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
    columns = explanation.telling(MOST_PAIRED)
    if len(columns) < 2 or set(columns) == set(analysis.model.preparation.ground or ()):
        return Section()
    names = listed(map(mention, columns))
    shown = pd.DataFrame({name: sampled(explanation, name).to_numpy() for name in columns})
    ratings = " Equal values are spread out, so that every one shows." * bool(
        shown.apply(step_of).any()
    )
    if len(scales := set(map(explanation.glossary.scale, columns)) - {""}) == 1:
        ratings += f" On the scale, {scales.pop()}."
    drawn = [
        figure(
            pairs_figure(explanation, by),
            f"Scatter plots of each pair of {names}, coloured by {what}.",
            f"Coloured by {what}.{ratings}{_sampling(analysis)}",
        )
        for by, what in _colourings(analysis)
    ]
    if len(columns) < len(explanation.deviations.columns):
        finding = f"The {len(columns)} columns that separate the {word}s best, two at a time."
    else:
        finding = "The numeric columns, two at a time."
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
    if found is not None and not analysis.outcome and 1 < len(found.table) <= MOST_IN_A_KEY:
        yield "label", one_line(found.column)


def _sampling(analysis: Analysis) -> str:
    shown, rows = len(analysis.explanation.sample), analysis.rows_clustered
    return f" A sample of {shown:,} of the {unit(analysis).count(rows)} is shown." * (shown < rows)
