"""Tell a table's title lines, column names and units from its first rows of data."""

import re
from dataclasses import dataclass, replace

import numpy as np

from kmeans_toolkit.reading import hints
from kmeans_toolkit.reading.grid import Grid
from kmeans_toolkit.reading.numerals import NO_NUMBER, rough_numbers

_NO_UNIT = re.compile(r"[(\[].*[)\]]|units?|-*", re.IGNORECASE)
_BASE_UNIT = (
    r"(?:[kmcdnµμh]?(?:[gmlsvwj]|pa|hz|wh|mol|cal|bar)|[kmgt]b|t|h|hrs?|min|sec|d|yrs?|y|in|ft|mi|"
    r"lbs?|oz|ha|k|[cf]|deg|pp[mb]|[br]pm|mph|mmhg|pct|pcs|pts|n|no\.|usd|eur|gbp|chf|"
    r"(?:unit|year|month|week|day|hour|minute|second|dollar|euro|point|count|gram|degree|"
    r"met(?:er|re)|lit(?:er|re)|thousand|million|number|score)s?|percent|ratio|index|people|jahre)"
)
_UNIT = re.compile(
    rf"[(\[].*[)\]]|.*[%‰°²³$€£¥].*|{_BASE_UNIT}\^?-?\d?(?:(?: per |[ /*·])\w+\^?-?\d?)*",
    re.IGNORECASE,
)
NO_ANSWER = re.compile(
    r"refus\w*|declined?|unknown|missing|withheld|undisclosed|pending|tb[acd]|n[/.]?[dk]\.?|dk|"
    r"(no|not|don.?t|prefer not) (answer\w*|response|data|know\w*|stated|given|available|"
    r"applicable|sure|to \w+)|unbekannt|keine angabe|k\. ?a\.|inconnue?|desconocido",
    re.IGNORECASE,
)
_LONG_ORDER = 6  # so many values are seldom in order by chance
_CHANCE_QUANTILE = 0.9
_ALIKE = 0.8  # of the cells in a column have its form; some names have one word, or a "van"
_TEXT_COLUMNS = 50  # enough to judge a row by, in a table of any width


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

    def with_years_as_names(self) -> "Sample":
        """The sample in which years across a row above the data count as words, as names do."""
        is_years = np.array([_year_order(row) for row in self.numbers])
        # Rows of data may look the same, but then they do so all the way down.
        is_years = is_years > np.quantile(is_years[self.body], _CHANCE_QUANTILE, method="lower")
        is_data = ~np.isnan(self.numbers).all(axis=1) & ~is_years & (self.texts != "").all(axis=1)
        is_name = ~np.isnan(self.numbers) & (is_years & (np.cumsum(is_data) == 0))[:, None]
        numbers = np.where(is_name, np.nan, self.numbers)
        return replace(self, numbers=numbers, is_word=self.is_word | is_name)

    @property
    def body(self) -> slice:
        """Rows that are taken to be data, however long the title is."""
        return slice(len(self.texts) // 2, None)

    @property
    def is_numeric(self) -> np.ndarray:
        """Which columns hold numbers."""
        numbers = (~np.isnan(self.numbers[self.body])).sum(axis=0)
        return (numbers > 0) & (numbers >= self.is_word[self.body].sum(axis=0))


def _year_order(numbers: np.ndarray) -> int:
    """2 if a row's numbers are years in even steps, 1 if they are years in order, or else 0."""
    years = numbers[~np.isnan(numbers)]
    if len(years) < 2 or not _are_years(years):
        return 0
    years = years[np.sort(np.unique(years, return_index=True)[1])]  # they repeat under groups
    if len(years) < 2 or not _is_ordered(years):
        return 0
    return 1 + int(
        np.ptp(np.diff(years)) == 0 and (len(years) > 2 or abs(years[1] - years[0]) == 1)
    )


def _are_years(numbers: np.ndarray) -> bool:
    return bool(((numbers >= 1800) & (numbers <= 2100) & (numbers % 1 == 0)).all())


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
    is_named[is_named] = [not _is_record(head, int(row)) for row in np.flatnonzero(is_named)]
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
    if _has_names(head, first) and not _is_record(head, first):
        return first, True
    is_sparse_data = (numbers > 0) & (words == 0)
    is_padded = head.sizes == head.sizes[first]
    while first and not after_gap[first]:
        if not (
            is_sparse_data[first - 1] or (is_padded[first - 1] and _is_record(head, first - 1))
        ):
            break
        first -= 1
    return first, False


def _is_record(head: Sample, row: int) -> bool:
    """Whether a row is like those below it, although it may have words where they have numbers."""
    texts, is_numeric = head.texts[row], head.is_numeric
    others = (head.texts != texts).any(axis=1) & (np.arange(len(head.texts)) > row)
    below = head.texts[others]
    likenesses = 0
    for at in np.flatnonzero(~is_numeric & head.is_word[row])[:_TEXT_COLUMNS]:
        values = [text for text in below[:, at] if text]
        form = text_form(texts[at])
        if form and 2 * sum(text_form(text) == form for text in values) > len(values):
            return True
        likenesses += texts[at] in values and len(set(values)) > 1
    has_word = is_numeric & head.is_word[row]
    if not has_word.any() or not len(below):
        return False
    is_answer = (below[:, has_word] == texts[has_word]).any(axis=0)
    is_answer |= [bool(NO_ANSWER.fullmatch(text)) for text in texts[has_word]]
    names = set(texts[has_word][~is_answer])
    own, numbers = head.numbers[row], head.numbers[others]
    is_within = (own >= np.fmin.reduce(numbers)) & (own <= np.fmax.reduce(numbers))
    words = np.flatnonzero(~is_numeric & head.is_word[row])[:_TEXT_COLUMNS]
    if all(name.isalpha() for name in names) and not any(
        map(_is_heading, texts[head.is_word[row]])
    ):
        likenesses += any(_is_like_its_column(texts[at], below[:, at], names) for at in words)
    if not _are_labels(own[is_numeric & ~np.isnan(own)]):
        likenesses += int((is_within & is_numeric).sum())
    return likenesses >= len(names)


def _is_heading(text: str) -> bool:
    """Whether it has a word that columns are known to be called by."""
    words = " ".join(hints.name_words(text))
    known = (hints.ID, hints.PERSON, hints.CATEGORY, hints.MEASURE, hints.OUTCOME, hints.YEAR)
    return any(hint.search(words) for hint in known) or words.endswith("name")


def _is_like_its_column(text: str, below: np.ndarray, beside: set[str]) -> bool:
    """Whether it is `Customer 1` above `Customer 2`, or a full name above full names.

    Headings can look like full names, but are then seldom `beside` one in lower case.
    """
    if (stem := re.sub(r"\d+", "0", text)) != text:
        return bool(np.mean([re.sub(r"\d+", "0", other) == stem for other in below]) > _ALIKE)
    are_names = [" " in other and other.istitle() for other in (text, *below)]
    return are_names[0] and all(map(str.islower, beside)) and bool(np.mean(are_names) > _ALIKE)


def text_form(text: str) -> str | None:
    """The pattern of an e-mail address, a date, a phone number or a code. None for other text."""
    if re.fullmatch(r"\S+@\S+\.\w+", text):
        return "@"
    if len(text) > 50 or sum(map(str.isdigit, text)) < 4:
        return None
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", text))


def _are_labels(numbers: np.ndarray) -> bool:
    """Whether numbers run as column names do: as years, from 0 or 1, or in a long or even order."""
    if not _is_ordered(numbers):
        return False
    return len(numbers) >= _LONG_ORDER or numbers.tolist() in ([0], [1]) or _is_series(numbers)


def _is_series(labels: np.ndarray) -> bool:
    steps = np.diff(labels)
    return bool((labels % 1 == 0).all()) and bool(
        _are_years(labels)
        or (len(steps) > 1 and np.ptp(steps) == 0)
        or labels.tolist() in ([0, 1], [1, 2])
    )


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
    if len(labels) >= _LONG_ORDER and np.mean([_is_ordered(other) for other in values]) < 0.1:
        return True
    is_whole = (labels % 1 == 0).all()
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_unlike = (labels < low - (high - low) / 2) | (labels > high + (high - low) / 2)
    is_unlike |= is_whole & ((values % 1 > 0).mean(axis=0) > 0.7)
    has_corner = (head.is_word[row] & head.is_numeric).any() or (
        texts[0] == "" and (below[:, 0] != "").all()
    )
    if _is_series(labels):
        return bool(has_corner or is_unlike.mean() > 0.5)
    return bool(len(labels) > 2 and len(below) > 4 and is_unlike.all())


def _is_ordered(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool((steps > 0).all() or (steps < 0).all())


def is_units(head: Sample, row: int) -> bool:
    """Whether the row below the names gives units. Other words among the numbers are data."""
    if row + 1 >= len(head.texts):
        return False
    texts, is_numeric = head.texts[row], head.is_numeric
    if not np.isnan(head.numbers[row, is_numeric]).all():
        return False
    words = texts[is_numeric & head.is_word[row]]
    is_unnamed = all(_NO_UNIT.fullmatch(text) for text in texts[~is_numeric])
    if not len(words):
        return bool(is_unnamed and not is_numeric.all() and (texts[is_numeric] == "-").any())
    units = sum(bool(_UNIT.fullmatch(word)) for word in words)
    if 2 * units < len(words) or any(NO_ANSWER.fullmatch(word.strip("()[]")) for word in words):
        return False
    return is_unnamed or (units > 1 and not _is_record(head, row))
