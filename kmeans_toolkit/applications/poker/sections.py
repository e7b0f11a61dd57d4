"""The sections on poker hands, and on any other table of histograms."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from kmeans_toolkit.analysis.headline import noun
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.applications.poker import plots
from kmeans_toolkit.applications.poker.names import hand_column
from kmeans_toolkit.plots.series import compared_rows
from kmeans_toolkit.plots.style import blank_axes
from kmeans_toolkit.sections.layout import Section, figure, side_by_side
from kmeans_toolkit.wording import shorten

_MOST_ROWS, _MOST_PAIRS = 1_000, 4  # that are searched; that are drawn
_LIKE_MEANS = 0.01  # their gap, as a share of the histogram's width
_UNLIKE_SHAPES = 3  # times the distance that the gap between the means alone would make


def hand_grid(analysis: Analysis) -> Section:
    """The 13 × 13 grid. Nothing, unless the rows are the 169 starting hands.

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
    >>> analysis = kt.analyze(kt.poker_hands(100), metric="emd", k=4)
    >>> section = kt.poker.sections.hand_grid(analysis)
    """
    if hand_column(analysis) is None:
        return Section()
    drawn = plots.hand_grid(analysis, blank_axes(plots.GRID_SIZE))
    alt = f"A 13 by 13 grid of starting hands, each coloured and numbered by {noun(analysis)}."
    key = "Pairs lie on the diagonal, suited hands (s) above it and offsuit hands (o) below."
    return Section(
        "grid",
        "The starting hands",
        f"Hands in the same {noun(analysis)} end with a similar spread of strengths.",
        [figure(drawn, alt, key)],
        help=["T is the ten. Hands that differ only in which suits they hold share a cell."],
    )


def like_means(analysis: Analysis) -> Section:
    """Histograms with nearly the same mean that the earth mover's distance tells apart.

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
    >>> analysis = kt.analyze(kt.poker_hands(100), metric="emd", k=4)
    >>> section = kt.poker.sections.like_means(analysis)
    """
    word, (shares, labels) = noun(analysis), compared_rows(analysis)
    anchor, title, hands = "like-means", "Same average, different shape", hand_column(analysis)
    if not (pairs := _like_pairs(shares, labels)):
        return Section(anchor, title, f"No rows of like mean were found in different {word}s.")

    def name(row: int) -> str:
        if hands is not None:  # the game's own terms, which identify nobody
            return str(hands.iloc[row])
        if not analysis.options.show_rows:
            return "a row"
        named = [column.name for column in analysis.columns if column.role == "identifier"]
        return shorten(analysis.table.frame[named[0]].iloc[row], 24) if named else f"row {row + 1}"

    drawn = []
    for first, second, gap, distance in pairs:
        keys = {row: f"{name(row)}, {word} {analysis.labels.iloc[row]}" for row in (first, second)}
        ax = plots.row_histograms(analysis, blank_axes(plots.HISTOGRAMS_SIZE), rows=keys)
        said = (
            f"The first is shaded. The means are {gap:.2f} bins apart; the shapes, {distance:.2f}."
        )
        drawn.append(figure(ax, f"The histograms of {' and '.join(keys.values())}.", said))
    named = hands is not None or analysis.options.show_rows
    who = " and ".join(map(name, pairs[0][:2])) if named else "Some rows"
    return Section(
        anchor,
        title,
        f"{who} have nearly the same mean, yet their shapes put them in different {word}s.",
        [side_by_side(*drawn)],
        help=[
            "The earth mover’s distance is how far, in bins, one histogram’s mass must move on "
            "average to become the other. It sees a difference in spread, which means cannot.",
        ],
    )


def _like_pairs(shares: pd.DataFrame, labels: np.ndarray) -> list[tuple[int, int, float, float]]:
    """A few pairs of rows, each with the gap between its means and its distance, in bins."""
    some = slice(None, None, -(-len(shares) // _MOST_ROWS))
    rows, labels = shares.index[some], labels[some]
    running = shares.to_numpy()[some].cumsum(axis=1) / 100
    means = running.sum(axis=1, keepdims=True)  # but for sign and a constant
    (first, second), gaps = np.triu_indices(len(rows), 1), pdist(means)
    distances = pdist(running, "cityblock")
    alike = (gaps <= _LIKE_MEANS * shares.shape[1]) & (distances > _UNLIKE_SHAPES * gaps)
    usable, pairs = alike & (labels[first] != labels[second]), list[tuple[int, int, float, float]]()
    while usable.any() and len(pairs) < _MOST_PAIRS:
        best = np.argmax(distances * usable)
        pair = [first[best], second[best]]
        pairs.append((rows[pair[0]], rows[pair[1]], gaps[best], distances[best]))
        usable &= ~(np.isin(first, pair) | np.isin(second, pair))
    return pairs
