"""One name for each column, from a header of one row or of several."""

import re
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.reading.header import NO_ANSWER, Sample, is_units, text_form

_MOST_ROWS = 4
_COLUMNS = 200  # enough to judge a row by
_FEWEST_LABELS = 3  # one or two odd words in a first row may be someone's answers
_QUALTRICS = '{"ImportId"'  # starts each cell of the last row of its header
_DIGIT = re.compile(r"\d")
_FILLER = re.compile(rf"(?i)(open-ended )?response|unnamed: \d+(_level_\d+)?|{_QUALTRICS}.*")


@dataclass(frozen=True)
class Header:
    """The rows of a sample that name the columns, and what they say."""

    rows: range
    names: list[str]  # empty if the header is one row, which then stands as typed
    questions: list[str]


def read_header(head: Sample, row: int, may_rise: bool) -> Header:
    """The header of which `row` is part. With `may_rise`, it can start above that row."""
    first = last = row
    while may_rise and first and last - first < _MOST_ROWS - 1 and _heads_groups(head, first, last):
        first -= 1
    while last + 2 < len(head.texts) and last - first < _MOST_ROWS - 1:
        if not _continues(head, last + 1):
            break
        last += 1
    if first == last:
        return Header(range(row, row + 1), [], [])
    in_use = (head.texts[first:] != "").any(axis=0)
    corner = np.full(len(in_use), "", object)
    levels = head.texts[first : last + 1]
    if last + 2 < len(head.texts) and _names_the_index(head, last + 1):
        last += 1
        corner = head.texts[last]
    elif last - first > 1 and _names_the_index(head, last):
        levels, corner = levels[:-1], levels[-1]
    parts = [[own] if own else found for own, found in zip(corner, _parts(levels), strict=True)]
    complete = [] if corner.any() else [level for level in levels if _is_complete(level[in_use])]
    if not complete:
        names = [" ".join(part) for part in parts]
        questions = [" - ".join(part) if len(part) > 1 else "" for part in parts]
        return Header(range(first, last + 1), names, questions)
    # Codes make better names than the sentences that explain them.
    names = list(min(complete, key=lambda level: np.mean([" " in text for text in level]) > 0.5))
    questions = [
        " - ".join(text for text in part if text != name or not _is_complete(levels[0][in_use]))
        for name, part in zip(names, parts, strict=True)
    ]
    return Header(range(first, last + 1), names, questions)


def _is_complete(names: np.ndarray) -> bool:
    """Whether one row gives each column a name of its own."""
    is_name = [bool(name) and not _FILLER.fullmatch(name) for name in names]
    return all(is_name) and len(set(names)) == len(names)


def _parts(levels: np.ndarray) -> list[list[str]]:
    """What stands above each column. A blank continues the group on its left."""
    levels = levels.copy()
    for at in range(1, levels.shape[1]):
        filled = np.flatnonzero(levels[:, at] != "")
        if len(filled) and (levels[filled[0] :, at - 1] != "").any():
            levels[: filled[0], at] = levels[: filled[0], at - 1]
    return [
        list(dict.fromkeys(" ".join(t.split()) for t in texts if t and not _FILLER.fullmatch(t)))
        for texts in levels.T
    ]


def _heads_groups(head: Sample, first: int, last: int) -> bool:
    """Whether the line above a header is part of it, and not a title."""
    above, in_use = head.texts[first - 1], (head.texts[first - 1 :] != "").any(axis=0)
    is_longer = head.sizes[first - 1] > head.sizes[first:].max()
    is_apart = head.lines[first] - head.lines[first - 1] > 1 + "".join(above).count("\n")
    if is_apart or (~np.isnan(head.numbers[first - 1])).any() or is_longer:
        return False
    above, levels = above[in_use], head.texts[first : last + 1, in_use]
    if len(above) < _FEWEST_LABELS or not (above[1:] != "").any() or _is_export_line(above):
        return False
    if _is_complete(above):
        return True
    # Groups belong to the names if the names need them.
    before, after = (
        len({tuple(part) for part in _parts(rows) if part})
        for rows in (levels, np.vstack([above, levels]))
    )
    return after > before and (before < len(above) - 1 or (above[2:] != "").any() or all(levels[0]))


def _is_export_line(texts: np.ndarray) -> bool:
    """Whether a line is a key and a value, such as `Exported,2024-01-31`."""
    return bool(texts[0] and not texts[2:].any() and text_form(texts[1]))


def _continues(head: Sample, row: int) -> bool:
    """Whether a row is more of the header: like the data in no column, and unlike it in some."""
    texts, above, below = head.texts[row], head.texts[row - 1], head.texts[row + 1 :]
    has_groups = _has_groups(above, texts)
    if (texts == above).all() or (is_units(head, row) and not has_groups):
        return False
    is_filler = [bool(_FILLER.fullmatch(text)) for text in texts]
    is_from_a_tool = any(is_filler) and (is_filler[0] or not texts[0])
    if below[0, 0].startswith(_QUALTRICS) or (
        is_from_a_tool and (texts != below[-1])[is_filler].all()
    ):
        return True
    if (has_groups or not texts[0]) and len(below) > 1 and _names_the_index(head, row + 1):
        return True
    if (~np.isnan(head.numbers[row])).any() or (labels := _labels(head, row)) is None:
        return False
    if has_groups:
        lacks_an_id = not texts[0] and below[:, 0].all() and not above[1:].all()
        return len(labels) > 1 or bool(lacks_an_id)
    is_numeric = head.is_numeric
    are_phrases = len(labels) > 1 and all(text.count(" ") > 1 for text in texts[is_numeric])
    if 2 * head.is_word[row, is_numeric].sum() > is_numeric.sum():
        return len(labels) >= _FEWEST_LABELS or are_phrases
    return sum(text.endswith("?") for text in labels) > 1


def _labels(head: Sample, row: int) -> set[str] | None:
    """A row's words that cannot be values of their columns. None if one clearly is a value."""
    labels, is_numeric = set[str](), head.is_numeric
    for at in np.flatnonzero(head.is_word[row])[:_COLUMNS]:
        text, below = head.texts[row, at], list(filter(None, head.texts[row + 1 :, at]))
        if NO_ANSWER.fullmatch(text) or set(below) <= {text}:  # or the option of a tick box
            continue
        form = text_form(below[-1])
        if text in below or (form and not is_numeric[at] and form == text_form(text)):
            return None
        is_category = 3 * len(set(below)) <= len(below)
        is_question = text.endswith("?") and not any(cell.endswith("?") for cell in below)
        lacks_digits = not _DIGIT.search(text) and all(map(_DIGIT.search, below))
        if is_numeric[at] or is_category or lacks_digits or is_question:
            labels.add(text)
    return labels


def _has_groups(above: np.ndarray, below: np.ndarray) -> bool:
    """Whether a name spans columns, by blanks or repeats, that `below` tells apart."""
    is_continued = (above[1:] == "") | (above[1:] == above[:-1])
    is_continued &= np.cumsum(above[:-1] != "") > 0
    return bool((is_continued & (below[1:] != "") & (below[1:] != below[:-1])).any())


def _names_the_index(head: Sample, row: int) -> bool:
    """Whether a row only names the leading columns, as pandas writes it under several levels."""
    in_use = (head.texts[row:] != "").any(axis=0)
    texts, count = head.texts[:, in_use], int((head.texts[row] != "").sum())
    if row < 2 or not 0 < count < in_use.sum() or not head.is_word[row, in_use][:count].all():
        return False
    has_blank_corner = (texts[row - 2 : row, :count] == "").any(axis=0).all()
    has_levels = has_blank_corner or _has_groups(texts[row - 2], texts[row - 1])
    return bool(has_levels and texts[row - 1, count:].all())
