"""Every column by cluster: those that made the clusters, and those that only describe them."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib.colors import to_hex

from kmeans_toolkit.analysis.descriptions import called
from kmeans_toolkit.analysis.headline import noun, unit
from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.banner import EVERYONE
from kmeans_toolkit.explain.membership import FEWEST_CELLS
from kmeans_toolkit.explain.profiles import CategoryProfile, NumberProfile, Profile, visibly_apart
from kmeans_toolkit.plots.clusters import CURVES_SIZE, curves
from kmeans_toolkit.plots.style import DIVERGING, MUTED, blank_axes
from kmeans_toolkit.sections.groups import detailed, the_rest
from kmeans_toolkit.sections.layout import (
    MOST_DETAILED,
    Block,
    Section,
    by_cluster,
    figure,
    fold,
    note,
    over,
    render,
    share_bar,
)
from kmeans_toolkit.wording import listed, one_line, percent, shorten

SHOWN_LINES, MOST_LINES = 20, 100
MOST_LEVELS = 12  # of one category, on the page
MOST_NAMED = 7  # clusters, for their names to fit above their figures
MARKS = {1: "▲\u00a0", -1: "▼\u00a0", 0: ""}


def separation(analysis: Analysis) -> Section:
    """The features by cluster, in the table's own units, the most separating first.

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
    body = _blocks(analysis, list(explanation.separation.index), explained=True)
    if explanation.steps is not None and analysis.k <= MOST_DETAILED:
        lines = curves(explanation, blank_axes(CURVES_SIZE))
        alt = f"Line chart of each {word}’s average across the columns."
        said = "Averages, column by column. The dotted line is the overall one."
        body.insert(0, figure(lines, alt, said))
    return Section(
        "separation",
        "What sets them apart",
        _what_separates(explanation, word) if analysis.k > 1 else "",
        body,
        help=[
            f"“Explained” is the share of a column’s variance that lies between the {word}s. At "
            f"100%, the {word} tells you the value; at 0% it tells you nothing. Where the "
            "column’s ranks give a larger share, as when a long tail swamps the variance, that "
            "share is shown.",
            f"The {word}s were formed from these very columns, so differences are to be expected "
            "even in data with no groups. They describe the split, and do not prove it.",
        ],
    )


def banner(analysis: Analysis, *, features: bool = True) -> Section:
    """Every column's mean or share by cluster, with its index, those that differ most first.

    Parameters
    ----------
    analysis : Analysis
        From `kt.analyze`.
    features : bool
        False leaves out the columns that made the clusters, which `separation` shows.

    Returns
    -------
    Section
        A notebook or a report shows it as HTML. Empty, if there is no column to show.

    Examples
    --------
    >>> import kmeans_toolkit as kt
    >>> section = kt.sections.banner(kt.analyze("iris", k=3))
    """
    lines, word = analysis.banner, noun(analysis)
    others = lines[lines["role"] != "feature"]
    columns = list((lines if features else others).index.unique("column"))
    if not columns:
        return Section()
    return Section(
        "banner",
        f"Every {'' if features else 'other '}column by {word}",
        _what_else_differs(analysis, others),
        _blocks(analysis, columns, explained=False),
        help=[
            f"A mark means that a {word} differs from all the others together by more than chance "
            "would explain, at the 5% level for the whole table (Bonferroni). Columns that made "
            f"the {word}s are never marked: they differ by construction.",
            "The table shows what goes together, not what causes what. The workbook, "
            "profiles.xlsx, adds each figure’s base, and medians and deviations.",
        ],
    )


def _blocks(analysis: Analysis, columns: Sequence[str], *, explained: bool) -> list[Block]:
    """The first lines as tables, the next ones folded, and a pointer to any others."""
    every = analysis.banner
    every = every[~every["complement"].to_numpy(bool)]
    names = every.index.get_level_values("column")
    spans = every["value"].max(axis=1) - every["value"].min(axis=1)
    places = [
        place
        for column in columns[:MOST_LINES]
        if len(own := np.flatnonzero(names == column))
        for place in np.sort(own[np.argsort(-spans.to_numpy()[own], kind="stable")[:MOST_LEVELS]])
    ]
    lines = every.iloc[places[:MOST_LINES]]
    shown = len(lines) if len(lines) <= SHOWN_LINES + 5 else SHOWN_LINES
    while shown < len(lines) and lines.index[shown][0] == lines.index[shown - 1][0]:
        shown += 1  # a category's values stay together
    body = _tables(analysis, lines.iloc[:shown], explained, _caption(analysis, lines))
    if len(body) > 2:
        body = [body[0], fold(f"The other {noun(analysis)}s", *body[1:])]
    if rest := len(lines) - shown:
        tables = _tables(analysis, lines.iloc[shown:], explained, "")
        body.append(fold(f"{rest} more lines, which differ less", *tables))
    if len(lines) < names.isin(columns).sum():
        body.append(note("The workbook, profiles.xlsx, has the lines that are left out here."))
    return [*body, the_rest(analysis)]


def _caption(analysis: Analysis, lines: pd.DataFrame) -> str:
    figures = "Weighted averages" if analysis.explanation.weighted else "Averages"
    caption = (
        f"{figures} and shares, each over its index (overall = 100). Orange is above the overall "
        f"figure, blue below. The base, n, is the number of {unit(analysis).many} with a value."
    )
    if lines["mark"].any(axis=None):
        caption += " ▲ and ▼ mark differences beyond chance."
    if lines["value"].isna().any(axis=None):
        caption += f" A dash stands where fewer than {FEWEST_CELLS} cells are known."
    return caption


def _tables(analysis: Analysis, lines: pd.DataFrame, explained: bool, caption: str) -> list[Block]:
    explanation, clusters = analysis.explanation, detailed(analysis)
    numbers = [cluster.number for cluster in clusters]
    values, indices, marks = (lines[p][numbers].to_numpy() for p in ("value", "index", "mark"))
    wholes, bases = (lines[part][EVERYONE].to_numpy() for part in ("value", "base"))
    cells, shades, titles, overall, shares = [], [], [], [], []
    for at, (column, level) in enumerate(lines.index):
        write, spread = _notation(explanation, column, wholes[at])
        figures = zip(values[at], indices[at], marks[at], strict=True)
        cells.append([over(MARKS[mark] + write(v), _index(index)) for v, index, mark in figures])
        leads = np.nan_to_num((values[at] - wholes[at]) / (spread or np.inf))
        shades.append([to_hex(DIVERGING(0.5 + z / 4)) if abs(z) > 0.1 else "" for z in leads])
        first = at == 0 or lines.index[at - 1][0] != column
        titles.append(_title(explanation, column, level, first))
        overall.append(over(write(wholes[at]), f"n\u00a0{bases[at]:,.0f}"))
        shares.append(
            share_bar(explanation.separation[column], MUTED) if explained and first else ""
        )
    index = pd.Index(titles, dtype=object, name="Column")
    margins = {"Explained": shares} if explained else {}
    texts, fills = (pd.DataFrame(part, index, numbers, dtype=object) for part in (cells, shades))
    named = len(clusters) <= MOST_NAMED
    under = {c.number: render("groups", "heading", c, named) for c in clusters}
    return by_cluster(texts, fills, margins, caption, under, overall)


def _notation(
    explanation: Explanation, column: str, whole: float
) -> tuple[Callable[[float], str], float]:
    """How a line's figures are written, and the standard deviation by which they are shaded."""
    profile = explanation.profiling.profiles[column]
    if not isinstance(profile, NumberProfile):
        return percent, np.sqrt(abs(whole * (1 - whole)))
    return percent if _is_flag(profile) else profile.notation.write, profile.spread


def _is_flag(profile: Profile) -> bool:
    """Whether a column's numbers are only 0 and 1, so that its mean is a share."""
    if not isinstance(profile, NumberProfile):
        return False
    return bool(np.isin(np.nan_to_num(profile.values), (0, 1)).all())


def _level(explanation: Explanation, column: str, level: str) -> str:
    profile = explanation.profiling.profiles[column]
    ticked = isinstance(profile, CategoryProfile) and set(profile.levels) == {"0", "1"}
    return {"0": "no", "1": "yes"}[level] if ticked else shorten(level)


def _index(index: float) -> str:
    return f"{index:z,.0f}".replace("-", "−") if np.isfinite(index) else ""


def _title(explanation: Explanation, column: str, level: str, first: bool) -> Block:
    """A line's heading. A question and a scale are given once, on the column's first line."""
    glossary, name = explanation.glossary, one_line(column)
    question = one_line(glossary.questions.get(column, ""))
    if level:
        name = name if first else shorten(name, 40)
        return over(f"{name}: {_level(explanation, column, level)}", question if first else "")
    scale = glossary.scale(column)
    if _is_flag(explanation.profiling.profiles[column]):
        name, scale = f"{name}: {one_line(glossary.scales.get(column, {}).get(1, 'yes'))}", ""
    below = filter(None, [question and name, scale])
    return over(question or name, " · ".join(below))


def _what_else_differs(analysis: Analysis, others: pd.DataFrame) -> str:
    """The range of the line that differs most, among columns that had no say in the clustering."""
    explanation, word = analysis.explanation, noun(analysis)
    if others.empty or analysis.k == 1:
        return ""
    marked = others[others["mark"].any(axis=1) & ~others["complement"]]
    if marked.empty:
        return f"No column that played no part in making the {word}s differs beyond chance."
    leading = list(marked.index.unique("column")[:3])
    values = marked["value"].loc[leading[0]]
    inside = values.drop(columns=EVERYONE)
    level = (inside.max(axis=1) - inside.min(axis=1)).idxmax()
    line, (write, _) = inside.loc[level], _notation(explanation, leading[0], 0)
    first, *rest = (called(explanation.glossary, column) for column in leading)
    subject = f"the share of “{_level(explanation, leading[0], level)}”" if level else "its average"
    return (
        f"Of the columns that played no part in making the {word}s, {first} differs most: "
        f"{subject} runs from {write(line.min())} in {word} {line.idxmin()} to "
        f"{write(line.max())} in {word} {line.idxmax()}."
        + f" Next {'come' if rest[1:] else 'comes'} {listed(rest)}."
        * bool(rest)
    )


def _what_separates(explanation: Explanation, word: str) -> str:
    shares = explanation.separation
    leading = shares[shares >= shares.iloc[0] * 0.8].head(3)
    amounts = " to ".join(dict.fromkeys(map(percent, leading.iloc[[-1, 0]])))
    whose = "its variance" if len(leading) == 1 else "the variance of each"
    most = "differ most in" if len(shares) > len(leading) else "differ in"
    names = listed(called(explanation.glossary, name) for name in leading.index)
    finding = f"The {word}s {most} {names}, and account for {amounts} of "
    idle = _uninformative(explanation, shares.index[shares < min(0.05, shares.iloc[0] / 5)])
    if len(idle) > 3:
        return f"{finding}{whose}. They hardly differ in {len(idle):,} of the columns."
    if len(idle):
        alike = listed((called(explanation.glossary, name) for name in idle), "or")
        return f"{finding}{whose}. They hardly differ in {alike}."
    return f"{finding}{whose}."


def _uninformative(explanation: Explanation, columns: pd.Index) -> list[str]:
    """The columns in which no cluster stands out, however small it is."""
    quoted = {trait.column for cluster in explanation.clusters for trait in cluster.traits}
    names = [name for name in columns if name in explanation.notations]
    means = explanation.shareable_profiles[names].to_numpy(float)
    apart = visibly_apart(
        means - np.fmin.reduce(means),
        explanation.overall[names].to_numpy(float),
        explanation.spreads[names].to_numpy(float),
        [explanation.notations[name].positive for name in names],
    )
    differing = quoted.union(pd.Index(names)[apart.any(axis=0)])
    return [name for name in columns if name not in differing]
