"""The tables behind the clusters: which columns separate them, and how they match a label."""

import pandas as pd
from matplotlib.colors import to_hex

from kmeans_toolkit.analysis.headline import noun, some_clusters, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.confusion import Confusion
from kmeans_toolkit.explain.membership import FEWEST_CELLS
from kmeans_toolkit.explain.profiles import quoted_level, visibly_apart
from kmeans_toolkit.plots.clusters import CURVES_SIZE, curves
from kmeans_toolkit.plots.style import DIVERGING, MUTED, SEQUENTIAL, blank_axes
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.sections.groups import detailed, the_rest
from kmeans_toolkit.sections.layout import (
    MOST_DETAILED,
    Block,
    Section,
    badge,
    figure,
    fold,
    share_bar,
    table,
)
from kmeans_toolkit.wording import abridge, listed, mention, one_line, percent

SHOWN_COLUMNS, FOLDED_COLUMNS = 15, 85
CLUSTERS_ACROSS = 10


def separation(analysis: Analysis) -> Section:
    """Every cluster's profile in the table's own units, the most separating column first.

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
    >>> section = kt.sections.separation(kt.analyze("iris", k=3))
    """
    explanation, word = analysis.explanation, noun(analysis)
    names = list(explanation.separation.index)
    shown = len(names) if len(names) <= SHOWN_COLUMNS + 5 else SHOWN_COLUMNS
    folded = names[shown : shown + FOLDED_COLUMNS]
    caption = "Averages in the table’s own units: orange is above the overall figure, blue below."
    if explanation.deviations.empty:
        caption = "The commonest value of each column."
    elif len(explanation.deviations.columns) < len(names):
        caption += " A column of categories shows its commonest value."
    if not explanation.show_rows and explanation.withheld.any(axis=None):
        caption += f" A dash stands where fewer than {FEWEST_CELLS} cells are known."
    body = _profile_tables(analysis, names[:shown], caption)
    if analysis.k > 2 * CLUSTERS_ACROSS:
        body = [body[0], fold(f"The other {word}s", *body[1:])]
    if explanation.steps is not None and analysis.k <= MOST_DETAILED:
        lines = curves(explanation, blank_axes(CURVES_SIZE))
        alt = f"Line chart of each {word}’s average across the columns."
        body.insert(
            0, figure(lines, alt, "Averages, column by column. The dotted line is the overall one.")
        )
    if folded:
        every = len(folded) + shown == len(names)
        more = f"The {'other' if every else 'next'} {len(folded)} of {len(names):,} columns"
        body.append(fold(more, *_profile_tables(analysis, folded, "")))
    return Section(
        "separation",
        "What sets them apart",
        _what_separates(explanation, word) if analysis.k > 1 else "",
        [*body, the_rest(analysis)],
        help=[
            f"“Explained” is the share of a column’s variance that lies between the {word}s. At "
            f"100%, a row’s {word} tells you its value; at 0% it tells you nothing. Where the "
            "column’s ranks give a larger share, as when a long tail swamps the variance, that "
            "share is shown.",
            f"The {word}s were formed from these very columns, so differences are to be expected "
            "even in data with no groups. They describe the split, and do not prove it.",
        ],
    )


def _what_separates(explanation: Explanation, word: str) -> str:
    shares = explanation.separation
    leading = shares[shares >= shares.iloc[0] * 0.8].head(3)
    amounts = " to ".join(dict.fromkeys(map(percent, leading.iloc[[-1, 0]])))
    whose = "its variance" if len(leading) == 1 else "the variance of each"
    most = "differ most in" if len(shares) > len(leading) else "differ in"
    names = listed(map(mention, leading.index))
    finding = f"The {word}s {most} {names}, and account for {amounts} of "
    idle = _uninformative(explanation, shares.index[shares < min(0.05, shares.iloc[0] / 5)])
    if len(idle) > 3:
        return f"{finding}{whose}. They hardly differ in {len(idle):,} of the columns."
    if len(idle):
        return f"{finding}{whose}. They hardly differ in {listed(map(mention, idle), 'or')}."
    return f"{finding}{whose}."


def _uninformative(explanation: Explanation, columns: pd.Index) -> list[str]:
    """The columns in which no cluster stands out, however small it is."""
    quoted = {trait.column for cluster in explanation.clusters for trait in cluster.traits}

    def differs(name: str) -> bool:
        if name in quoted or name not in explanation.notations:
            return name in quoted
        means = explanation.shareable_profiles[name]
        gaps = (means - means.min()).to_numpy()
        overall, spread = explanation.overall[name], explanation.spreads[name]
        return bool(visibly_apart(gaps, overall, spread, explanation.notations[name]).any())

    return [name for name in columns if not differs(name)]


def _profile_tables(analysis: Analysis, names: list[str], caption: str) -> list[Block]:
    explanation, numbers = analysis.explanation, [c.number for c in detailed(analysis)]
    profiles, overall = explanation.shareable_profiles.loc[numbers], explanation.shareable_overall

    def written(name: str) -> list[str]:
        """Each cluster's figure, and then everyone's."""
        values = [*profiles[name], overall[name]]
        if notation := explanation.notations.get(name):
            return list(map(notation.write, values))
        labels = abridge(filter(pd.notna, values), 30)
        return [labels.get(value, "–") for value in values]

    texts = pd.DataFrame({name: written(name) for name in names})
    cells = texts[:-1].set_axis(profiles.index)
    deviations = explanation.shareable_deviations.reindex(index=numbers, columns=names).fillna(0).T
    shades = deviations.map(lambda z: to_hex(DIVERGING(0.5 + z / 4)) if abs(z) > 0.1 else "")
    explained = [share_bar(share, MUTED) for share in explanation.separation[names]]
    margins: dict[str, list] = {
        "Overall": texts.iloc[-1].tolist(),
        "Explained": explained,
    }
    return _by_cluster(cells.T.rename_axis("Column"), shades, margins, caption)


def _by_cluster(
    cells: pd.DataFrame, shades: pd.DataFrame, margins: dict[str, list], caption: str
) -> list[Block]:
    """Tables with a column per cluster, as many as it takes for each to fit a printed page."""
    tables: list[Block] = []
    for start in range(0, cells.shape[1], CLUSTERS_ACROSS):
        part = cells.iloc[:, start : start + CLUSTERS_ACROSS].astype(object)
        for name, values in margins.items():
            part[name] = pd.Series(values, part.index, object)
        headings = [*map(badge, part.columns[: -len(margins)]), *margins]
        said = "" if start else caption
        tables.append(table(part, said, numeric=part.columns, shades=shades, headings=headings))
    return tables


def confusion(analysis: Analysis) -> Section:
    """The label-by-cluster table with purity and adjusted Rand index. Nothing, without a label.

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
    >>> section = kt.sections.confusion(kt.analyze("iris", k=3))
    """
    if (found := analysis.explanation.confusion) is None:
        return Section()
    word, label = noun(analysis), one_line(found.column)
    counts = found.shareable_table(analysis.explanation.show_rows)
    totals = counts.sum(axis=1)
    shades = counts.div(totals, axis=0).map(lambda share: to_hex(SEQUENTIAL(float(share))))
    counts = counts.loc[:, counts.columns.isin([c.number for c in detailed(analysis)])]
    caption = f"The number of {unit(analysis).many} by {label} and {word}."
    caption += " The darker a cell, the more of its line it holds."
    if found.binned:
        caption += f" The values of {label} are cut into bands."
    if analysis.explanation.weighted:
        caption += " These counts and the scores are not weighted."
    if hidden := found.table.columns.difference(shades.columns).tolist():
        caption += f" Not shown, as too few rows have a label: {some_clusters(analysis, hidden)}."
    if blank := analysis.rows_clustered - int(found.table.sum().sum()):
        caption += f" Left out: {unit(analysis).count(blank)} with no label."
    return Section(
        "confusion",
        "Against the known labels",
        _agreement(found, word) + _rates(found, word, analysis.explanation.weighted),
        _by_cluster(counts, shades, {"All": totals.tolist()}, caption) or [caption],
        help=[
            f"The {word}s were formed without seeing {label}. A poor match is no fault in them: "
            "they may follow something else.",
            f"Purity is the share of rows that have their {word}’s commonest label. It rises with "
            f"the number of {word}s, whatever they are worth. The adjusted Rand index allows for "
            "that: 1 is a perfect match, and 0 is what chance gives.",
            f"Labels that fewer than {FEWEST_SHARING} rows share are pooled as “other” in the "
            "table, as are the rarest of very many. The scores keep them apart.",
        ],
    )


def _agreement(found: Confusion, word: str) -> str:
    grades = ((0.8, "match {} closely"), (0.5, "largely match {}"), (0.15, "partly match {}"))
    grade = next((g for least, g in grades if found.adjusted_rand >= least), "do not reproduce {}")
    index = f"{round(found.adjusted_rand, 2) + 0.0:.2f}".replace("-", "−")
    return (
        f"The {word}s {grade.format(mention(found.column))}: the adjusted Rand index is {index}, "
        f"where 1 is a perfect match. Purity is {percent(found.purity)}, against "
        f"{percent(found.baseline)} with no {word}s at all."
    )


def _rates(found: Confusion, word: str, weighted: bool) -> str:
    """A two-valued label, such as churn, can vary a great deal by cluster and yet match none."""
    counts = found.table.loc[:, found.table.sum() >= FEWEST_SHARING]
    if len(counts) != 2 or counts.shape[1] < 2:
        return ""
    quoted = counts.index[quoted_level(list(counts.index), found.table.sum(axis=1).to_numpy())]
    rates = found.shares.loc[quoted, counts.columns]
    if rates.max() - rates.min() < 0.05:
        return ""
    return (
        f" The {'weighted ' * weighted}share of rows where {mention(found.column)} is "
        f"{one_line(quoted)} runs from "
        f"{percent(rates.min())} in {word} {rates.idxmin()} to {percent(rates.max())} in "
        f"{word} {rates.idxmax()}."
    )
