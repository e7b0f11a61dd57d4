"""The tables behind the clusters: which columns separate them, and how they match a label."""

from typing import Any

import pandas as pd
from markupsafe import Markup
from matplotlib.colors import to_hex

from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.confusion import Confusion
from kmeans_toolkit.plots.clusters import CURVES_SIZE, curves
from kmeans_toolkit.plots.style import DIVERGING, MUTED, SEQUENTIAL, blank_axes
from kmeans_toolkit.sections.layout import Block, Section, badge, figure, fold, render, table
from kmeans_toolkit.sections.subject import TITLES, Subject, noun
from kmeans_toolkit.tables.cleaning import FEWEST_SHARING
from kmeans_toolkit.wording import counted, listed, mention, percent, shorten

SHOWN_COLUMNS, FOLDED_COLUMNS = 15, 85
CLUSTERS_ACROSS = 10


def separation(analysis: Subject) -> Section:
    """Every cluster's profile in the table's own units, the most telling column first."""
    explanation, word = analysis.explanation, noun(analysis)
    names = list(explanation.separation.index)
    shown = len(names) if len(names) <= SHOWN_COLUMNS + 5 else SHOWN_COLUMNS
    folded = names[shown : shown + FOLDED_COLUMNS]
    caption = "Averages in the table’s own units: orange is above the overall figure, blue below."
    if explanation.deviations.empty:
        caption = "The commonest value of each column."
    elif len(explanation.deviations.columns) < len(names):
        caption += " A column of categories shows its commonest value."
    body = _profile_tables(explanation, names[:shown], caption)
    if analysis.k > 2 * CLUSTERS_ACROSS:
        body = [body[0], fold(f"The other {word}s", *body[1:])]
    if explanation.steps is not None:
        lines = curves(explanation, blank_axes(CURVES_SIZE))
        alt = f"Line chart of each {word}’s average across the columns."
        body.insert(
            0, figure(lines, alt, "Averages, column by column. The dotted line is all rows.")
        )
    if folded:
        every = len(folded) + shown == len(names)
        more = f"The {'other' if every else 'next'} {len(folded)} of {len(names):,} columns"
        body.append(fold(more, *_profile_tables(explanation, folded, "")))
    return Section(
        "separation",
        TITLES["separation"],
        _what_separates(explanation.separation, word) if analysis.k > 1 else "",
        body,
        help=[
            f"“Explained” is the share of a column’s variance that lies between the {word}s. At "
            f"100%, a row’s {word} tells you its value; at 0% it tells you nothing.",
            f"The {word}s were formed from these very columns, so differences are to be expected "
            "even in data with no groups. They describe the split, and do not prove it.",
        ],
    )


def _what_separates(shares: pd.Series, word: str) -> str:
    leading = shares[shares >= shares.iloc[0] * 0.8].head(3)
    amounts = " to ".join(dict.fromkeys(map(percent, leading.iloc[[-1, 0]])))
    whose = "its variance" if len(leading) == 1 else "the variance of each"
    most = "differ most in" if len(shares) > len(leading) else "differ in"
    names = listed(map(mention, leading.index))
    finding = f"The {word}s {most} {names}, and account for {amounts} of "
    idle = shares.index[shares < min(0.05, shares.iloc[0] / 5)]
    if len(idle) > 3:
        return f"{finding}{whose}. They hardly differ in {len(idle):,} of the columns."
    if len(idle):
        return f"{finding}{whose}. They hardly differ in {listed(map(mention, idle), 'or')}."
    return f"{finding}{whose}."


def _profile_tables(explanation: Explanation, names: list[str], caption: str) -> list[Block]:
    def write(name: str, value: Any) -> str:
        notation = explanation.notations.get(name)
        return notation.write(value) if notation else shorten(value if pd.notna(value) else "–", 30)

    profiles = explanation.shareable_profiles
    cells = pd.DataFrame({n: profiles[n].map(lambda v, n=n: write(n, v)) for n in names})
    deviations = explanation.deviations.reindex(columns=names).fillna(0).T
    shades = deviations.map(lambda z: to_hex(DIVERGING(0.5 + z / 4)) if abs(z) > 0.1 else "")
    explained = [
        Markup("{}{}").format(percent(share), render("layout", "bar", share, MUTED))
        for share in explanation.separation[names]
    ]
    margins: dict[str, list] = {
        "Overall": [write(n, explanation.overall[n]) for n in names],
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


def confusion(analysis: Subject) -> Section:
    """The label-by-cluster table with purity and adjusted Rand index. Nothing, without a label."""
    if (found := analysis.explanation.confusion) is None:
        return Section()
    word, counts, label = noun(analysis), found.table, shorten(found.column)
    totals = counts.sum(axis=1)
    shades = counts.div(totals, axis=0).map(lambda share: to_hex(SEQUENTIAL(float(share))))
    caption = f"Rows by {label} and {word}. The darker a cell, the more of its line it holds."
    if found.binned:
        caption += f" The values of {label} are cut into bands."
    if blank := analysis.rows_clustered - int(totals.sum()):
        caption += f" Left out: {counted(blank, 'row')} with no label."
    return Section(
        "confusion",
        TITLES["confusion"],
        _agreement(found, word),
        _by_cluster(counts, shades, {"All": totals.tolist()}, caption),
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
        f"{percent(found.baseline)} with no {word}s at all.{_rates(found, word)}"
    )


def _rates(found: Confusion, word: str) -> str:
    """A two-valued label, such as churn, can vary a great deal by cluster and yet match none."""
    counts = found.table.loc[:, found.table.sum() >= FEWEST_SHARING]
    if len(counts) != 2 or counts.shape[1] < 2:
        return ""
    rarer = counts.sum(axis=1).idxmin()
    rates = counts.loc[rarer] / counts.sum()
    if rates.max() - rates.min() < 0.05:
        return ""
    return (
        f" The share of rows where {mention(found.column)} is {shorten(rarer)} runs from "
        f"{percent(rates.min())} in {word} {rates.idxmin()} to {percent(rates.max())} in "
        f"{word} {rates.idxmax()}."
    )
