"""What was done to a table's cells: first counted, then put into sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from kmeans_toolkit.preparation.cleaning import as_numbers, holds_numbers
from kmeans_toolkit.preparation.features import Preparation, Prepared
from kmeans_toolkit.wording import Unit

_MOST_LISTED = 6
_SCALES = {
    "standard": "Each numeric column was standardised, so that none counts for more because of "
    "its unit.",
    "shared": "The numeric columns evidently share a unit, so their relative spreads were kept.",
    "none": "The numbers were not rescaled, so columns with a wider spread count for more.",
    "rows": "Each {row} was standardised, so {rows} are grouped by shape and not by level.",
}


@dataclass(frozen=True)
class CellCounts:
    """How many cells, by column, and how many rows a preparation changed."""

    coded_missing: Counter[str]
    filled: Counter[str]
    capped: Counter[str]
    pooled: Counter[str]
    unplaced_rows: int
    pulled_in_rows: int

    @classmethod
    def of(cls, preparation: Preparation, frame: pd.DataFrame, prepared: Prepared) -> Self:
        """Count what `preparation` did to `frame` in making `prepared`."""

        def by_feature(cells: np.ndarray) -> Counter[str]:
            return Counter(dict(zip(preparation.features, cells.sum(axis=0).tolist(), strict=True)))

        coded = {
            name: int(np.isin(as_numbers(frame[name]), codes).sum())
            for name, codes in preparation.markers
            if name in frame.columns and holds_numbers(frame[name])
        }
        levels = prepared.matrix.T[len(preparation.numbers) :]
        pooled = {
            category.name: int((codes == len(category.levels)).sum())
            for category, codes in zip(preparation.categories, levels, strict=True)
        }
        return cls(
            coded_missing=Counter(coded),
            filled=by_feature(prepared.filled),
            capped=by_feature(prepared.capped),
            pooled=Counter(pooled),
            unplaced_rows=int((~prepared.placed).sum()),
            pulled_in_rows=int(prepared.pulled_in.sum()),
        )


def preparation_steps(
    preparation: Preparation, counts: CellCounts, *, sampled: bool = False, unit: str | None = None
) -> tuple[str, ...]:
    """Say what was done to a table.

    Parameters
    ----------
    preparation : Preparation
    counts : CellCounts
    sampled : bool
        Whether the counts are those of a sample.
    unit : str, optional
        What the rows are called.

    Returns
    -------
    tuple of str
        A sentence for each step that changed anything.
    """
    scope, called = "In the even sample: " if sampled else "", Unit.of(unit)

    def rows(count: int, done: str) -> str:
        return _were(count, called, done, scope)

    def cells(by_column: Counter[str], noun: str, done: str) -> str:
        places = [f"{name} ({count:,})" for name, count in by_column.most_common() if count]
        return _were(by_column.total(), Unit(noun), f"{done}: {_first_few(places)}", scope)

    codes = dict(preparation.markers)
    coded = Counter(
        {f"{_either(codes[name])} in {name}": n for name, n in counts.coded_missing.items()}
    )
    skewed = [number.name for number in preparation.numbers if number.scaling.width is not None]
    unskewed = "put on a log-like scale, so that a long tail does not decide the groups"
    filling = _filling(preparation, counts, called)
    scale = _SCALES[preparation.scale].format(row=called.one, rows=called.many)
    sentences = (
        *_readings(preparation),
        cells(coded, "cells", "read as missing, being a code for no answer"),
        rows(counts.unplaced_rows, "mostly empty, and left unplaced"),
        cells(counts.filled, "missing cells", f"filled with {filling}"),
        _were(len(skewed), Unit("skewed columns"), f"{unskewed}: {_first_few(skewed)}"),
        cells(counts.capped, "extreme values", "capped at the edge of the ordinary range"),
        rows(counts.pulled_in_rows, "far from the rest, and pulled in"),
        cells(counts.pooled, "cells", "in a rare or unseen category, and counted as “other”"),
        scale if preparation.numbers else "",
        _were(
            preparation.n_categorical, Unit("category columns"), "compared by whether values match"
        ),
    )
    return tuple(filter(None, sentences))


def _readings(preparation: Preparation) -> Iterator[str]:
    """How words and blanks became numbers: a sentence for each scale, and one for the blanks."""
    scales: dict[str, list[str]] = defaultdict(list)
    for scale in preparation.word_scales:
        if words := preparation.scale_words(scale.name):
            steps = ", ".join(f"{number:g} for “{text}”" for number, text in _named_steps(words))
            scales[steps].append(scale.name)
    for steps, names in list(scales.items())[:_MOST_LISTED]:
        yield f"In {_first_few(names)}, answers count as {steps}. Other words count as missing."
    if names := list(preparation.zero_blanks):
        yield f"A blank was read as none, or as not ticked, in {_first_few(names)}."


def _named_steps(words: Mapping[float, str]) -> list[tuple[float, str]]:
    return [(number, text) for number, text in words.items() if any(map(str.isalpha, text))]


def _filling(preparation: Preparation, counts: CellCounts, unit: Unit) -> str:
    if preparation.pattern and any(counts.filled[n.name] for n in preparation.numbers):
        return f"an estimate from the {unit.one}'s other values"
    return f"the {unit.one}'s mean" if preparation.scale == "rows" else "the column's typical value"


def _were(count: int, things: Unit, done: str, scope: str = "") -> str:
    verb = "was" if count == 1 else "were"
    return f"{scope}{things.count(count)} {verb} {done}." if count else ""


def _either(codes: Iterable[float]) -> str:
    return " or ".join(f"{code:.15g}" for code in codes)


def _first_few(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more
