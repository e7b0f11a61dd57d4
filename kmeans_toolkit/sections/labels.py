"""The clusters against a label: an outcome's rates, or how well known classes are matched."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from kmeans_toolkit.analysis.descriptions import called, measure
from kmeans_toolkit.analysis.headline import noun, some_clusters, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain.confusion import Confusion
from kmeans_toolkit.explain.findings import Outcome
from kmeans_toolkit.plots.style import EVERYONE, SEQUENTIAL, colour
from kmeans_toolkit.preparation.cleaning import FEWEST_SHARING
from kmeans_toolkit.sections.columns import MARKS
from kmeans_toolkit.sections.groups import detailed, the_rest
from kmeans_toolkit.sections.layout import Section, by_cluster, render, table
from kmeans_toolkit.wording import capitalised, mention, one_line, percent, shorten


def confusion(analysis: Analysis) -> Section:
    """The clusters against the label. Nothing, without one.

    Classes get the label-by-cluster table, purity and the adjusted Rand index. An outcome, such as
    churn, gets its rate or mean in each cluster.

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
    if analysis.outcome:
        return _outcome(analysis, analysis.outcome)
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
        _agreement(found, word),
        [
            *(by_cluster(counts, shades, {"All": totals.tolist()}, caption) or [caption]),
            the_rest(analysis),
        ],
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


def _outcome(analysis: Analysis, found: Outcome) -> Section:
    word, rows, what = noun(analysis), unit(analysis), measure(analysis, found)
    low, high = (
        f"{found.write(found.values[n])} in {word} {n}" for n in (found.lowest, found.highest)
    )
    chance = "" if found.differs else " That is no more than chance would give."
    clusters = {cluster.number: cluster for cluster in detailed(analysis)}
    numbers = [number for number in found.values if number in clusters]
    indices = analysis.banner["index"].loc[found.column, found.level or ""]
    top = max(found.values.values()) if min(found.values.values()) >= 0 else 0

    def line(text: str, value: float, fill: str, index: float, base: int) -> list[str]:
        bar = render("layout", "value_bar", text, value / top, fill) if top else text
        return [bar, f"{index:,.0f}" if np.isfinite(index) else "–", f"{base:,.0f}"]

    lines = [
        line(MARKS[found.marks[n]] + found.write(v), v, colour(n), indices[n], found.bases[n])
        for n, v in ((n, found.values[n]) for n in numbers)
    ]
    whole = 100 if indices.notna().any() else np.nan
    lines.append(
        line(found.write(found.overall), found.overall, EVERYONE, whole, sum(found.bases.values()))
    )
    names = [*(render("groups", "named", n, clusters[n].name) for n in numbers), "Overall"]
    heads = ["Rate" if found.level else "Average", "Index", "Base"]
    frame = pd.DataFrame(lines, pd.Index(names, object, name=word.capitalize()), heads, object)
    caption = f"The index is 100 overall. The base is the number of {rows.many} with a value."
    caption += " ▲ and ▼ mark differences beyond chance." * found.differs
    caption += " The figures are weighted; the bases are not." * analysis.explanation.weighted
    name = called(analysis.explanation.glossary, found.column)
    return Section(
        "confusion",
        f"{capitalised(shorten(found.column, 40))} by {word}",
        f"{capitalised(what)} runs from {low} to {high}, against {found.write(found.overall)} "
        f"overall.{chance}",
        [table(frame, caption, numeric=heads, marked=["Overall"]), the_rest(analysis)],
        help=[
            f"The {word}s were formed without seeing {name}, so a difference here is a finding. "
            "It shows what goes together, not what causes what."
        ],
    )
