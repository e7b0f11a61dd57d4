"""Sections for rows whose columns run in order: histograms, and profiles over time."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from kmeans_toolkit.analysis.headline import noun
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.plots import series
from kmeans_toolkit.plots.style import LITERAL, blank_axes, wrap
from kmeans_toolkit.sections.layout import Header, Section, figure, side_by_side
from kmeans_toolkit.wording import counted, listed, mention, percent, shorten

MOST_CURVES = 24


def listing(header: Header, *own: Section) -> Header:
    """The header, with a template's own sections in its contents, after the overview."""
    contents = list(header.contents)
    place = [anchor for anchor, _ in contents].index("overview") + 1
    contents[place:place] = [(section.anchor, section.title) for section in own if section.title]
    return replace(header, contents=contents)


def hand_names(analysis: Analysis) -> dict[int, str]:
    """Names such as "Like KQs and AJo", if the rows are the starting hands and none were given."""
    if (hands := series.hands_of(analysis)) is None or analysis.options.previous:
        return {}
    nearest = analysis.model.place(analysis.table).assign(hand=hands).sort_values("distance")
    named = nearest.groupby("cluster").hand.agg(lambda own: f"Like {listed(own.head(2))}")
    return {} if analysis.options.names else named.to_dict()


def hand_grid(analysis: Analysis) -> Section:
    """The 13 × 13 grid. Nothing, unless the rows are the 169 starting hands."""
    if series.hands_of(analysis) is None:
        return Section()
    drawn = series.hand_grid(analysis, blank_axes(series.GRID_SIZE))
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
    """Histograms with nearly the same mean that the earth mover's distance tells apart."""
    word, (shares, labels) = noun(analysis), series.compared(analysis)
    anchor, title, hands = "like-means", "Same average, different shape", series.hands_of(analysis)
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
        ax = series.row_histograms(analysis, blank_axes((4.4, 2.6)), rows=keys)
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
    """Up to four pairs of rows, each with the gap between its means and its distance, in bins."""
    some = slice(None, None, -(-len(shares) // 1000))
    rows, labels, running = (
        shares.index[some],
        labels[some],
        shares.to_numpy()[some].cumsum(1) / 100,
    )
    means = running.sum(axis=1, keepdims=True)  # but for sign and a constant
    (first, second), gaps = np.triu_indices(len(rows), 1), pdist(means)
    distances = pdist(running, "cityblock")
    alike = (gaps <= shares.shape[1] / 100) & (distances > 3 * gaps)
    usable, pairs = alike & (labels[first] != labels[second]), list[tuple[int, int, float, float]]()
    while usable.any() and len(pairs) < 4:
        best = np.argmax(distances * usable)
        pair = [first[best], second[best]]
        pairs.append((rows[pair[0]], rows[pair[1]], gaps[best], distances[best]))
        usable &= ~(np.isin(first, pair) | np.isin(second, pair))
    return pairs


def heat_map(analysis: Analysis) -> Section:
    """Every row's profile as a line of colour, cluster by cluster."""
    word, (rows, labels) = noun(analysis), series.compared(analysis)
    spread = ((rows - rows.mean()) ** 2).sum().sum()
    between = ((rows.groupby(labels).transform("mean") - rows.mean()) ** 2).sum().sum()
    drawn = series.heat_map(analysis, blank_axes(series.HEAT_MAP_SIZE))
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


def curves(analysis: Analysis) -> Section:
    """Each cluster's mean curve, and the spread around it."""
    word, (rows, labels) = noun(analysis), series.compared(analysis)
    means = rows.groupby(labels).mean()
    clusters = [c for c in analysis.explanation.clusters if not c.withheld][:MOST_CURVES]
    panels = [
        series.cluster_curve(analysis, blank_axes(series.CURVE_SIZE), cluster=c.number)
        for c in clusters
    ]
    limits, drawn = np.array([ax.get_ylim() for ax in panels]), []
    for c, ax in zip(clusters, panels, strict=True):
        ax.set_ylim(limits.min(), limits.max())
        ax.set_title(wrap(f"{c.number}. {c.name}", 48), loc="left", size=10, **LITERAL)
        peak = mention(str(means.loc[c.number].idxmax()))
        said = f"{counted(c.size, 'row')}, highest at {peak}."
        drawn.append(figure(ax, f"The mean curve of {word} {c.number}.", said))
    which = f"{len(clusters)} of the {word}s" if len(means) > len(clusters) else f"each {word}"
    return Section(
        "curves",
        f"Each {word}’s curve",
        f"The mean curve of {which}, on one scale, in a band that holds 80% of its values.",
        [side_by_side(*drawn)],
        help=["A narrow band means that the rows follow the curve closely. Columns are in order."],
    )
