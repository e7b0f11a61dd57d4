"""Tell a table's title lines, column names and units from its first rows of data."""

import re
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.tables.grid import Grid
from kmeans_toolkit.tables.numerals import NO_NUMBER, rough_numbers

_NO_UNIT = re.compile(r"[(\[].*[)\]]|units?|-*", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    """A few rows of a grid, with each cell known as a number, a word or neither."""

    texts: np.ndarray
    numbers: np.ndarray
    is_word: np.ndarray
    lines: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, grid: Grid) -> "Sample":
        texts = grid.texts()
        numbers = rough_numbers(texts.ravel().tolist()).reshape(texts.shape)
        is_word = np.isnan(numbers)
        is_word[is_word] = [text.lower() not in NO_NUMBER for text in texts[is_word]]
        return cls(texts, numbers, is_word, grid.lines, grid.sizes)

    @property
    def body(self) -> slice:
        """Rows that are taken to be data, however long the title is."""
        return slice(len(self.texts) // 2, None)

    @property
    def is_numeric(self) -> np.ndarray:
        """Which columns hold numbers."""
        numbers = (~np.isnan(self.numbers[self.body])).sum(axis=0)
        return (numbers > 0) & (numbers >= self.is_word[self.body].sum(axis=0))


def find_start(head: Sample) -> tuple[int, bool]:
    """The table's first row, and whether it holds the column names."""
    is_filled, is_numeric = head.texts != "", head.is_numeric
    in_use = is_filled[head.body].any(axis=0)
    filled = is_filled[:, in_use].sum(axis=1)
    usual = np.median(filled[head.body])
    words = head.is_word[:, is_numeric].sum(axis=1)
    numbers = (~np.isnan(head.numbers[:, is_numeric])).sum(axis=1)
    is_wide = (filled > usual / 2) | ((filled == usual / 2) & ~is_filled[:, in_use.argmax()])
    is_data = (numbers > words) & (filled >= usual)

    # Names are words above numbers. Lines such as "Year,2024" may come first, but data may not.
    after_gap = np.append(False, np.diff(head.lines) > 1)
    is_early = (np.cumsum(is_data) == 0) | ((np.cumsum(is_data) <= 10) & (usual <= 2) & after_gap)
    is_named = (words > 0) & (words >= numbers) & is_wide & is_early
    if is_named.any():
        fits = head.sizes <= np.median(head.sizes[head.body])
        before_gap = np.append(after_gap[1:], False)
        ranks = list(zip(is_named, filled, fits, ~before_gap, words, strict=True))
        best = ranks.index(max(ranks))
        has_blank_corner = best and is_named[best - 1] and not is_filled[best - 1, in_use.argmax()]
        if has_blank_corner and filled[best - 1] == filled[best] - 1 and is_units(head, best):
            best -= 1
        return best, True
    first = int(is_wide.argmax())
    if _has_names(head, first):
        return first, True
    is_sparse_data = (numbers > 0) & (words == 0)
    while first and is_sparse_data[first - 1] and not after_gap[first]:
        first -= 1
    return first, False


def _has_names(head: Sample, row: int) -> bool:
    """Whether a row with no words above the numbers is a header all the same."""
    texts, below = head.texts[row], head.texts[row + 1 :]
    is_numbered = head.is_numeric & ~np.isnan(head.numbers[row])
    if not len(below):
        return not is_numbered.any()
    if not is_numbered.any():  # a name does not come back as a value
        return bool((below == texts).any(axis=0)[texts != ""].mean() < 0.5)

    labels, values = head.numbers[row, is_numbered], head.numbers[row + 1 :, is_numbered]
    if not _is_ordered(labels):
        return False
    if len(labels) >= 6 and np.mean([_is_ordered(other) for other in values]) < 0.1:
        return True
    steps = np.diff(labels)
    is_whole = (labels % 1 == 0).all()
    is_series = is_whole and (
        ((labels >= 1800) & (labels <= 2100)).all()
        or (len(steps) > 1 and np.ptp(steps) == 0)
        or labels.tolist() in ([0, 1], [1, 2])
    )
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_unlike = (labels < low - (high - low) / 2) | (labels > high + (high - low) / 2)
    is_unlike |= is_whole & ((values % 1 > 0).mean(axis=0) > 0.7)
    has_corner = (head.is_word[row] & head.is_numeric).any() or (
        texts[0] == "" and (below[:, 0] != "").all()
    )
    if is_series:
        return bool(has_corner or is_unlike.mean() > 0.5)
    return bool(len(labels) > 2 and len(below) > 4 and is_unlike.all())


def _is_ordered(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def is_units(head: Sample, row: int) -> bool:
    """Whether the row below the names gives units: short words where the numbers belong."""
    if row + 1 >= len(head.texts):
        return False
    is_numeric = head.is_numeric
    units = head.texts[row, is_numeric & head.is_word[row]]
    has_marks = len(units) or (head.texts[row, is_numeric] == "-").any()
    if not has_marks or not np.isnan(head.numbers[row, is_numeric]).all():
        return False
    if all(_NO_UNIT.fullmatch(text) for text in head.texts[row, ~is_numeric]):
        return True
    return len(units) > 1 and all(len(unit) <= 3 or not unit.isalpha() for unit in units)
