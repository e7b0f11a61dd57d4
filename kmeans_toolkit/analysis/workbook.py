"""profiles.xlsx: every figure by cluster, as safe to share as the page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.headline import STABILITY_SCALE, headline, noun, unit
from kmeans_toolkit.analysis.sheets import Cell, Head, Sheet, add_sheets, new_book
from kmeans_toolkit.analysis.typing_sheet import add_typing_sheet
from kmeans_toolkit.explain import Cluster
from kmeans_toolkit.explain.banner import EVERYONE
from kmeans_toolkit.explain.membership import ratio
from kmeans_toolkit.explain.spreads import medians, standard_deviations
from kmeans_toolkit.wording import Notation, one_line, percent

if TYPE_CHECKING:
    from kmeans_toolkit.analysis.result import Analysis

# Writing 100,000 cells takes seconds, and nobody reads to the end of 20,000 genes.
MOST_FEATURES = 3_000  # of the banner and the list of columns, which have every other column
MOST_FEATURES_BEHIND, MOST_FIGURES = 1_000, 50_000  # of each sheet behind the banner
_TRAITS, _DESCRIPTORS = 3, 2  # of a cluster, in the summary
_COUNT, _SHARE, _SCORE = "#,##0", "0.0%", "0.00"
_MARKS = {1: '" ▲"', -1: '" ▼"', 0: "_ _▲"}  # the last leaves as much room, so that digits line up
# Fills from far below the whole to far above, and the gaps between them in standard deviations.
_FILLS = np.array(["#F4B183", "#F8CBAD", "#FDEADB", "", "#E3EEF9", "#BDD7EE", "#8FBBE3"])
_STEPS = (-0.9, -0.5, -0.2, 0.2, 0.5, 0.9)


def write_workbook(analysis: Analysis, path: Path) -> None:
    """Write the summary, the banner and the figures behind it, the solutions and the columns."""
    sheets = [_summary(analysis), *_figures(analysis), _solutions(analysis), _columns(analysis)]
    with new_book(path) as book:
        add_sheets(book, sheets)
        add_typing_sheet(book, analysis)


def _summary(analysis: Analysis) -> Sheet:
    found, outcome, word = analysis.explanation, analysis.outcome, noun(analysis)
    columns: list[tuple[Head, Sequence[object]]] = []

    def add(head: Head, values: Sequence[object], number_format: str = "General") -> None:
        columns.append((head, [Cell(value, number_format) for value in values]))

    clusters = found.clusters
    add(Head(word.capitalize(), 10), [c.number for c in clusters])
    add(Head("Name", 28, False), [c.name for c in clusters])
    add(Head(f"Number of {unit(analysis).many}"), [c.size for c in clusters], _COUNT)
    add(
        Head("Weighted share" if found.weighted else "Share", 10),
        [c.share for c in clusters],
        _SHARE,
    )
    if outcome:
        subject = f"{outcome.column}: {outcome.level or 'mean'}"
        head = Head(f"{subject} ({outcome.write(outcome.overall)} overall)", 17)
        values = [outcome.values.get(c.number) for c in clusters]
        add(head, values, _number_format(outcome.notation))
    totals = [{total.column: total.share for total in c.totals} for c in clusters]
    for name in max(totals, key=len):
        add(
            Head(f"Share of all {name}", min(max(len(name) + 4, 13), 24)),
            [own.get(name) for own in totals],
            _SHARE,
        )
    add(Head("Stability", 10), [analysis.stability[c.number] for c in clusters], _SCORE)
    add(Head("What sets it apart", 70, False), [_portrait(c) for c in clusters])
    if found.show_rows:
        add(Head("Typical", 30, False), ["\n".join(c.typical) for c in clusters])
    heads, cells = zip(*columns, strict=True)
    stability = f"Stability is a {word}’s overlap with its match in resampled rows."
    return Sheet(
        "Summary",
        one_line(analysis.options.title or analysis.table.name),
        headline(analysis),
        heads,
        zip(*cells, strict=True),
        frozen=2,
        footnotes=(*analysis.warnings, *analysis.changes, f"{stability} {STABILITY_SCALE}"),
    )


def _portrait(cluster: Cluster) -> str:
    lines = [
        trait.sentence for trait in (*cluster.traits[:_TRAITS], *cluster.descriptors[:_DESCRIPTORS])
    ]
    if rule := cluster.rule:
        scores = f"finds {percent(rule.coverage)}, and is right for {percent(rule.precision)}"
        lines.append(f"Rule: {rule.text} ({scores})")
    return "\n".join(lines)


def _figures(analysis: Analysis) -> Iterator[Sheet]:
    """The banner, then its indices, bases, medians and deviations, all laid out alike."""
    found, banner, word = analysis.explanation, analysis.banner, noun(analysis)
    left_out, shortened = _left_out(analysis)
    banner = banner[~banner.index.get_level_values(0).isin(left_out)]
    order = [EVERYONE, *(cluster.number for cluster in found.clusters)]
    names, is_mean = banner.index.get_level_values(0), (banner["statistic"] == "mean").to_numpy()
    notations = [found.notations.get(name) for name in names]
    formats = np.array([_number_format(notation) for notation in notations])
    values, bases = (banner[part][order].to_numpy() for part in ("value", "base"))
    fills = _fills(values, [getattr(found.profiling.profiles[n], "spread", np.nan) for n in names])
    marks = banner["mark"].reindex(columns=order, fill_value=0).to_numpy()
    # Exact figures for the whole and for all other clusters would give away one that is withheld.
    guarded = (np.isnan(values) & (bases > 0)).any(axis=1)

    about = {Head("Column", 24, False): list(names)}
    if (banner["question"] != "").any():
        about[Head("Question", 36, False)] = banner["question"].tolist()
    levels = banner.index.get_level_values(1)
    about[Head("Value or scale", 24, False)] = (levels + banner["scale"].to_numpy()).tolist()
    about[Head("Role", 12, False)] = banner["role"].tolist()
    heads = [*about, Head(f"All\n{analysis.rows_clustered:,}", 14)]
    heads += [Head(f"{c.number}. {c.name}\n{c.size:,}", 20) for c in found.clusters]
    labels = list(zip(*about.values(), strict=True))

    def sheet(name: str, title: str, note: str, at: np.ndarray, cells: Iterator[Any]) -> Sheet:
        lines = ((*labels[line], *own) for line, own in zip(at.tolist(), cells, strict=True))
        return Sheet(name, f"{title} by {word}", note, heads, lines, frozen=len(about) - 1)

    def figures(table: np.ndarray, at: np.ndarray, shaded: bool = False) -> Iterator[list[Cell]]:
        for line, own in zip(at.tolist(), table, strict=True):
            decimals = notation.decimals if (notation := notations[line]) else 2
            own = own.round(decimals) if guarded[line] else own
            yield styled(own, formats[line], line, shaded)

    def styled(own: np.ndarray, number_format: str, line: int, shaded: bool) -> list[Cell]:
        if not shaded:
            return [Cell(value, number_format) for value in own.tolist()]
        looks = zip(own.tolist(), marks[line].tolist(), fills[line].tolist(), strict=True)
        return [Cell(v, number_format + _MARKS[mark], fill, bool(mark)) for v, mark, fill in looks]

    weighted = "Weighted. " if found.weighted else ""
    key = (
        "Blue is above the whole and orange below. ▲ and ▼ mark differences from the other "
        f"{word}s beyond chance (5% over all tests); features made the {word}s, so are not tested."
    )
    note = (
        f"{weighted}Means and shares of the cells that are not blank, with the columns that differ "
        f"most first. {key} An empty cell rests on too few {unit(analysis).many} to be shown."
        f"{shortened}"
    )
    every = np.arange(len(banner))
    title = "Columns" if shortened else "Every column"
    yield sheet("Banner", title, note, every, figures(values, every, shaded=True))

    minor = names.isin(_features(banner)[MOST_FEATURES_BEHIND:])
    some = every[~minor][: MOST_FIGURES // len(order)]
    cut = ""
    if len(some) < len(every):
        cut = f" Only {len(some):,} of the banner’s {len(every):,} lines are covered."
    index = banner["index"].reindex(columns=order).to_numpy(copy=True)
    index[:, 0], index[guarded] = np.nan, index[guarded].round()
    note = f"100 is the whole table’s figure, and 200 is twice that. {key}{cut}"
    yield sheet("Index", "Index", note, some, (styled(index[i], _COUNT, i, True) for i in some))
    note = f"How many {unit(analysis).many} each figure rests on, unweighted.{cut}"
    yield sheet("Bases", "Bases", note, some, (styled(bases[i], _COUNT, i, False) for i in some))
    if len(numeric := some[is_mean[some]]):
        sampled = len(found.profiling.frame) < analysis.rows_clustered
        for name, title, note, measure in (
            ("Medians", "Medians", "From a sample of the rows. " * sampled, medians),
            ("Deviations", "Standard deviations", "", standard_deviations),
        ):
            table = measure(found.profiling, list(names[numeric]))[order].to_numpy()
            note = f"{weighted}{note}Of the cells that are not blank, where there are enough.{cut}"
            yield sheet(name, title, note, numeric, figures(table, numeric))


def _features(banner: pd.DataFrame) -> pd.Index:
    """Those that differ most come first."""
    return banner.index.get_level_values(0)[banner["role"].to_numpy() == "feature"].unique()


def _left_out(analysis: Analysis) -> tuple[pd.Index, str]:
    """The features that differ too little to get a line, and a sentence that says so."""
    features = _features(analysis.banner)
    sentence = (
        f" Of {len(features):,} features, only the {MOST_FEATURES:,} that differ most are listed; "
        "analysis.banner, in Python, has them all."
    )
    return features[MOST_FEATURES:], sentence if len(features) > MOST_FEATURES else ""


def _fills(values: np.ndarray, spreads: Sequence[float]) -> np.ndarray:
    """By how far each figure lies from the first of its line. A share's spread is not given."""
    whole, given = values[:, :1], np.array(spreads)[:, None]
    of_shares = np.sqrt(whole.clip(0, 1) * (1 - whole.clip(0, 1)))
    gaps = ratio(values - whole, np.where(np.isnan(given), of_shares, given))
    return _FILLS[np.digitize(np.nan_to_num(gaps), _STEPS)]


def _number_format(notation: Notation | None) -> str:
    """Excel's form of a mean's notation, or of a share."""
    if notation is None:
        return _SHARE
    if not -12 < notation.decimals < 8:
        return "0.00E+00"
    return ("#,##0" if notation.grouped else "0") + ("." + "0" * notation.decimals).rstrip(".")


def _solutions(analysis: Analysis) -> Sheet:
    word, solutions = noun(analysis), analysis.solutions

    def lines() -> Iterator[list[Cell]]:
        for k, own in solutions.to_dict("index").items():
            whole = [
                Cell(k, bold=True),
                Cell("this report" if own["reported"] else None, bold=True),
                Cell(own["smallest_share"], _SHARE),
                Cell(own["lowest_stability"], _SCORE),
                Cell(own["silhouette"], _SCORE),
            ]
            parts = (own[part] for part in ("clusters", "names", "sizes", "shares", "stabilities"))
            for number, name, size, share, stability in zip(*parts, strict=True):
                figures = Cell(size, _COUNT), Cell(share, _SHARE), Cell(stability, _SCORE)
                yield [*whole, Cell(number), Cell(name), *figures]
                whole = [Cell(k), *[Cell(None)] * 4]

    heads = [
        *(Head("k", 5), Head("Shown in", 13, False), Head(f"Smallest {word}")),
        *(Head("Lowest stability"), Head("Silhouette"), Head(word.capitalize())),
        *(Head("Name", 60, False), Head("Size"), Head("Share"), Head("Stability")),
    ]
    note = f"Each solution numbers its own {word}s. Stability runs from 0 to 1. {STABILITY_SCALE}"
    return Sheet("Solutions", "Solutions side by side", note, heads, lines())


def _columns(analysis: Analysis) -> Sheet:
    glossary = analysis.explanation.glossary
    left_out, shortened = _left_out(analysis)
    every = [column.name for column in analysis.columns]
    names = analysis.banner.index.get_level_values(0).tolist()
    differences = dict(zip(names, analysis.banner["difference"].tolist(), strict=True))
    table = pd.DataFrame(
        [
            (c.name, c.role, str(c.reason), glossary.questions.get(c.name), glossary.scale(c.name))
            for c in compress(analysis.columns, ~pd.Index(every).isin(left_out))
        ],
        columns=["Column", "Role", "Why", "Question", "Scale"],
    )
    table = table.loc[:, table.fillna("").astype(bool).any()]
    widths = {"Column": 28, "Role": 12, "Why": 50, "Question": 50, "Scale": 46}
    heads = [*(Head(name, widths[name], False) for name in table), Head("Difference")]
    lines = ((*own, Cell(differences.get(own[0]), "0%")) for own in table.itertuples(index=False))
    word = noun(analysis)
    note = (
        f"Features made the {word}s; descriptors and the label only describe them. The difference "
        f"is the share of a column’s variance that lies between {word}s.{shortened}"
    )
    return Sheet("Columns", "What each column was used for", note, heads, lines, 1, analysis.steps)
