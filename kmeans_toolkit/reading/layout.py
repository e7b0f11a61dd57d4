"""Cut the table out of a grid: drop what surrounds it, and check that its rows line up."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow.compute as pc

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.grid import Grid
from kmeans_toolkit.reading.header import Sample, find_start, is_units
from kmeans_toolkit.reading.names import Header, read_header
from kmeans_toolkit.reading.numerals import Cells, is_among, rough_numbers
from kmeans_toolkit.reading.subtotals import ROUNDING
from kmeans_toolkit.wording import counted

TOTAL = re.compile(
    r"(grand |overall )?(totals?|sum|average|mean|all|overall)( \(.*\))?:?"
    r"|(summe|gesamt\w*|insgesamt|totale|totaal|totalt|somme|suma|итого|合計|合计|总计):?",
    re.IGNORECASE,
)
_PROSE = re.compile(r"[#*(©`].*|\w[\w ]*: .*|(\S+ ){4}.*", re.DOTALL)
_NOTE = re.compile(  # no row is called this
    r"(\w+ ){0,2}(sources?|(foot)?notes?|quelle|fuente|fonte|hinweis|anmerkung(en)?) ?:.*|"
    r"(last )?(exported|generated|downloaded|printed|updated|copyright)( ?:| (on|by|at|from) ).*|"
    r"([*†©]+|#) .*|\(?\d+ (rows?|records?)\b.*|(rows|records):?|(\S+ ){5,}\S+\.",
    re.IGNORECASE | re.DOTALL,
)
_TAIL_ROWS = 30
_LINES_NAMED = 3


@dataclass(frozen=True)
class Layout:
    """Where the table lies in a grid."""

    names: dict[int, str]  # of the columns in use, by position and as typed; may be blank
    body: Grid
    with_totals: Grid  # the body, and the rows of totals above and below it
    notes: list[str]
    skipped: list[str]  # those notes that tell of lines with something on them
    questions: dict[int, str]  # what a header of several rows says besides, by position

    def fills(self, grid: Grid) -> bool:
        """Whether every cell of the grid is in the table, or in a first line of names."""
        rows = self.with_totals
        is_even = 1 < len(self.names) == len(grid.columns) == rows.sizes.min()
        return bool(is_even and rows.lines[0] - 1 == len(grid) - len(rows) <= 1)


def cut_table(grid: Grid, header: int | Literal["none"] | None, is_spaced: bool = False) -> Layout:
    """Find the column names and the rows of data, and note every line that is neither."""
    is_hollow = grid.sizes > 1
    empty = grid.rows_where(lambda _, cells: _is_blank(cells))
    grid = grid.drop(empty)
    if not len(grid):
        raise InputError("The file is empty. Give a table with one row for each thing to group.")
    head = Sample.of(grid[: int(np.clip(100_000 // len(grid.columns), 30, 200))])
    head = head.with_years_as_names()
    start, has_names = _start(grid, head, header)
    found = Header(range(start, start + has_names), [], [])
    if has_names and start < len(head.texts):
        found = read_header(head, start, may_rise=header is None)
    notes, skipped = [], skipped_note(grid.lines[: found.rows.start], "line", "above the table")
    names = found.names
    if names:
        notes.append(f"The column names were made from {len(found.rows)} rows.")
    elif has_names:
        names = [cells[start].as_py() for cells in grid.columns[: grid.sizes[start]]]
        names = [name if name.strip() else "" for name in names]
    if has_names:
        start = found.rows.stop
        if is_units(head, start):
            skipped += skipped_note(grid.lines[start : start + 1], "line", "of units")
            start += 1
    elif header is None:
        notes.append("The first row looks like data, so the columns were numbered.")
    body = grid[start:]
    if is_hollow[empty].any():
        notes.append(f"Skipped {counted(is_hollow[empty].sum(), 'empty row')}.")
    if names and head.is_numeric.any():
        padded = [*names, *[""] * len(body.columns)]
        repeats = body.rows_where(lambda at, cells: _trimmed_is(cells, padded[at].strip()))
        skipped += skipped_note(body.lines[repeats], "repeat", "of the column names")
        body = body.drop(repeats)
    end = len(body) - _count_footnotes(body, head)
    skipped += skipped_note(body.lines[end:], "line", "of notes below the table")
    body = body[:end]
    end -= _count_totals(body, head)
    first = int(end > 3 and _sums_up(body[:1], body[1:end], head))
    skipped += skipped_note(np.append(body.lines[:first], body.lines[end:]), "row", "of totals")
    with_totals, body = body, body[first:end]
    if not len(body):
        raise InputError(
            "The table has column names but no rows. If that line is data, set header to none."
        )
    names = _line_up(body, names, is_spaced, notes)
    kept = {at: name for at, name in enumerate(names) if name or not _is_empty(body.columns[at])}
    return Layout(
        kept, body, with_totals, skipped + notes, skipped, dict(enumerate(found.questions))
    )


def skipped_note(lines: np.ndarray, noun: str, kind: str) -> list[str]:
    """A note on these lines, if there are any. It gives their numbers, and never their text."""
    if not len(lines):
        return []
    if len(lines) > 1 and lines[-1] - lines[0] == len(lines) - 1:
        where = f"lines {lines[0]} to {lines[-1]}"
    else:
        where = ("line " if len(lines) == 1 else "lines ") + ", ".join(
            map(str, lines[:_LINES_NAMED])
        )
        where += ", …" * (len(lines) > _LINES_NAMED)
    return [f"Skipped {counted(len(lines), noun)} {kind} ({where})."]


def _trimmed_is(cells: Cells, text: str) -> np.ndarray:
    return is_among(pc.utf8_trim_whitespace(cells), (text,))


def _is_blank(cells: Cells) -> np.ndarray:
    return _trimmed_is(cells, "")


def _is_empty(cells: Cells) -> bool:
    return bool(_is_blank(cells[:100]).all() and _is_blank(cells).all())


def _start(grid: Grid, head: Sample, header: int | Literal["none"] | None) -> tuple[int, bool]:
    if header is None:
        return find_start(head)
    if header == "none":
        return 0, False
    if header not in grid.lines:
        raise InputError(
            f"Option header is {header}, but that line is empty. Give the names' line."
        )
    return int(np.searchsorted(grid.lines, header)), True


def _count_footnotes(body: Grid, head: Sample) -> int:
    """How many of the last lines are notes. A line that has a row's shape is data."""
    if len(body) < 2:
        return 0
    tail = Sample.of(body[-_TAIL_ROWS:])
    filled = (tail.texts != "").sum(axis=1)
    usual = np.median((head.texts[head.body] != "").sum(axis=1)) if len(body) > 9 else filled.max()
    is_sparse = filled <= min(2, usual / 2)
    columns = (tail.texts != "").argmax(axis=1)
    firsts = tail.texts[np.arange(len(columns)), columns]
    is_note = np.array([bool(_NOTE.fullmatch(text)) for text in firsts])
    is_note &= not is_note[~is_sparse].any()
    is_prose = np.array([bool(_PROSE.fullmatch(text)) for text in firsts])
    has_number = ~np.isnan(tail.numbers[:, head.is_numeric]).all(axis=1)
    is_row = ~is_sparse | (has_number & ~is_prose & ~is_note)
    # A spreadsheet pads its notes to a row's length, but no row starts with a word among numbers.
    fits = np.isin(tail.sizes, tail.sizes[is_row]) | (tail.sizes == np.median(body.sizes))
    fits &= has_number | ~(head.is_numeric & tail.is_word)[np.arange(len(columns)), columns]
    is_row |= fits & (has_number | ((filled > 1) & ~is_note))
    is_row |= ~np.isnan(tail.numbers[np.arange(len(columns)), columns]) & fits
    steps = np.diff(tail.lines)
    is_apart = np.append(False, steps > 1) & (steps == 1).any()
    footnotes = 0
    for row in range(len(firsts) - 1, 0, -1):
        if is_row[row]:
            break
        if is_apart[row] or is_note[row] or (is_prose[row] and not (fits & ~is_note)[row:].any()):
            footnotes = len(firsts) - row
    return footnotes


def _count_totals(body: Grid, head: Sample) -> int:
    """How many of the last rows sum up the others."""
    for count in (3, 2, 1):
        data, last = body[:-count], range(len(body) - count, len(body))
        if len(data) > 1 and all(_sums_up(body[row : row + 1], data, head) for row in last):
            return count
    return 0


def _sums_up(row: Grid, data: Grid, head: Sample) -> bool:
    """Whether a row holds totals. A label is not enough: a firm may be called Total."""
    last = Sample.of(row)
    is_labelled = any(  # a word that other rows have too is an answer, or marks subtotals
        TOTAL.fullmatch(text := last.texts[0, at]) and not _trimmed_is(data.columns[at], text).any()
        for at in np.flatnonzero(last.is_word[0])[:1]
    )
    columns = np.flatnonzero(head.is_numeric & ~np.isnan(last.numbers[0]))[:20]
    values = last.numbers[0, columns]
    if not len(columns):
        return bool(is_labelled and head.is_numeric.any() and (last.texts != "").sum() == 1)
    typical = np.fmax.reduce(head.numbers[head.body][:-3, columns], initial=0)
    if not is_labelled and (len(data) < 4 or len(columns) < 2 or (values > typical).mean() <= 0.5):
        return False
    others = np.ma.masked_invalid([rough_numbers(data.columns[at]) for at in columns])
    values = np.array([rough_numbers(row.columns[at])[0] for at in columns])
    sums = others.sum(axis=1).filled(np.nan)
    is_sum = np.isclose(values, sums, rtol=ROUNDING) & (values != 0)
    if not is_labelled:
        return bool((is_sum & (values > others.max(axis=1).filled(np.inf))).mean() > 0.6)
    is_mean = np.isclose(values, others.mean(axis=1).filled(np.nan), rtol=1e-2)
    is_beyond = values > 2 * others.max(axis=1).filled(np.inf)
    # Each level of subtotals counts every row again.
    multiples = np.outer((2, 3, 4), values)
    is_sum |= np.isclose(multiples, sums, rtol=ROUNDING).all(axis=1).any() & (values != 0)
    return bool(is_sum.any() or (is_mean | is_beyond).mean() > 0.5)


def _line_up(body: Grid, names: list[str], is_spaced: bool, notes: list[str]) -> list[str]:
    """One name for each column, once it is clear that no row's cells have slipped."""
    usual = int(np.bincount(body.sizes).argmax())
    if names and usual == len(names) + 1 and len(body) > 1:
        has_row_names = len(body.columns[0].unique()) == len(body)
        if has_row_names and not _is_empty(body.columns[usual - 1]):
            is_even = (body.sizes == usual).all()
            if is_even or is_spaced:
                notes.append("The header is one name short, so the first column holds row names.")
                names = ["", *names]
    width = len(names) or usual
    named = max((at + 1 for at, name in enumerate(names) if name), default=width)
    is_broken = (body.sizes < width) & is_spaced
    for cells in body.columns[named:]:
        is_broken |= (body.sizes > width) & ~_is_blank(cells)
    if is_broken.any():
        row = int(is_broken.argmax())
        raise InputError(
            f"Line {body.lines[row]} has {counted(body.sizes[row], 'cell')}, but the table has "
            f"{counted(width, 'column')}. Correct that line, or set the sep or header option."
        )
    if (is_short := body.sizes < named).any():
        notes.append(
            f"Filled up {counted(int(is_short.sum()), 'short row')} with missing cells, "
            f"starting on line {body.lines[is_short][0]}."
        )
    return [*names, *[""] * (width - len(names))]
