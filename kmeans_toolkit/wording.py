"""Numbers, lists and column names, written as a reader expects them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

_WORD = re.compile(r"[^\W_]{1,16}(?:['’]t)?[\W_]{0,3}|.")  # with the marks that follow it
# Negations and extremes: an abridged name without one could say the opposite of the full name.
_PIVOTAL = re.compile(r"(?i)(no|not|non|never|without|low|high|least|most|\w+n['’]t)[\W_]*")
# Not "companies", "boxes", "heroes", "shelves", "staff" or "census", whose singulars differ.
_PLAIN_PLURAL = re.compile(r"(?<![iosxzhv]e)(?<![siu])s$")
MOST_WORDS_IN_A_TERM = 5  # a longer column name is a question or a statement


@dataclass(frozen=True)
class Notation:
    """How one column's averages are written, so that they line up and can be told apart."""

    decimals: int
    grouped: bool = True
    positive: bool = False
    spread: float = 0.0  # the standard deviation

    def write(self, value: float) -> str:
        if math.isnan(value):
            return "–"
        # Three digits at least before the point, and no more than four where the spread allows.
        decimals = max(self.decimals, min(2 - magnitude(value), 0))
        if self.spread:
            decimals = min(decimals, max(2 - magnitude(self.spread), 3 - magnitude(value)))
        rounded = round(float(value), decimals)
        if self.positive and value and not rounded:  # a small amount is not the same as none
            return f"{value:.1g}"
        if rounded and (decimals > 7 or abs(rounded) >= 1e15):
            digits = max(decimals + magnitude(rounded), 0)
            return f"{rounded:.{min(digits, 15)}e}".replace("-", "−")
        if not rounded:
            return "0"
        return f"{rounded:{',' if self.grouped else ''}.{max(decimals, 0)}f}".replace("-", "−")

    def exact(self, value: float) -> str:
        """A round number, such as a threshold, with no digit added or lost."""
        return f"{value + 0.0:{',' if self.grouped else ''}.15g}".replace("-", "−")


@dataclass(frozen=True)
class Unit:
    """What the rows are called, in the plural."""

    many: str

    @classmethod
    def of(cls, option: str | None) -> Self:
        return cls(one_line(option or "") or "rows")

    @property
    def singular(self) -> str | None:
        """The word for one, where dropping an "s" is sure to give it."""
        return self.many[:-1] if _PLAIN_PLURAL.search(self.many) else None

    @property
    def one(self) -> str:
        return self.singular or "row"

    def count(self, count: int) -> str:
        return f"{count:,} {self.one if count == 1 else self.many}"


def magnitude(value: float) -> int:
    """The power of ten of the first digit."""
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0


def percent(share: float) -> str:
    """A whole percentage that says 0% or 100% only when that is exact."""
    if math.isnan(share):
        return "–"
    if 1e-12 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 - 1e-12 else f"{abs(share):.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Iterable[object], last: str = "and", limit: int = 8) -> str:
    words = [str(item) for item in items]
    if len(words) > limit:
        words = [*words[: limit - 1], f"{len(words) - limit + 1:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def one_line(text: object) -> str:
    """The whole text, with single spaces for line breaks and whatever cannot be printed."""
    if not (line := str(text)).isprintable():
        line = "".join(c if c.isprintable() else " " for c in line)
    return " ".join(line.split())


def capitalised(text: str) -> str:
    """With a capital first, and the rest as it is."""
    return text[:1].upper() + text[1:]


def breadth(text: str) -> int:
    """The room that text takes, in Latin letters. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(c) in "WF" for c in text)


def shorten(text: object, limit: int = 60) -> str:
    """Cut long text to one line, dropping its middle. `abridge` keeps several names distinct."""
    line, tail = one_line(text), limit // 3
    return line if len(line) <= limit else f"{line[: limit - tail - 1]}…{line[-tail:]}"


def abridge(names: Iterable[str], limit: int) -> dict[str, str]:
    """Shorten names so that they can still be told apart.

    Parameters
    ----------
    names : iterable of str
        All the names that a reader could confuse.
    limit : int
        The length to aim for. A label is longer where that is needed to keep it distinct.

    Returns
    -------
    dict
        Each name's label. Questions on one stem keep the words that are their own. Other names
        keep their first words, and those around their rarest.
    """
    lines = {name: one_line(name) for name in names}
    words = {name: _WORD.findall(line) for name, line in lines.items() if len(line) > limit}
    uses = Counter(word for own in words.values() for word in set(own))
    stem = {word for word, count in uses.items() if count > max(2, len(words) / 2)}
    labels, unsettled = dict(lines), list(words)
    while unsettled:
        for name in unsettled:
            fits = len(lines[name]) <= limit
            labels[name] = lines[name] if fits else _excerpt(words[name], uses, stem, limit)
        taken = Counter(labels.values())
        unsettled = [n for n in words if taken[labels[n]] > 1 and labels[n] != lines[n]]
        limit += limit // 4 + 1
    return labels


def _excerpt(words: list[str], uses: Counter[str], stem: set[str], limit: int) -> str:
    places = range(len(words))
    # A question's number is rare too, but says nothing of what was asked.
    rarest = min(places, key=lambda at: (any(map(str.isdigit, words[at])), uses[words[at]]))
    kept = {rarest, min(places, key=lambda at: uses[words[at]])}
    kept |= {at for at in places if _PIVOTAL.fullmatch(words[at])}
    runs: list[Sequence[int]] = [places[:2], places[:rarest][-1:], places[rarest:][:3], places]
    if 0 < len(own := [at for at in places if words[at] not in stem]) < len(words) / 2:
        runs = [own]
    for run in runs:
        for at in run:
            if sum(len(words[place]) for place in kept | {at}) > limit:
                break
            kept.add(at)
    text = "".join(words[at] if at in kept else "…" for at in places)
    return re.sub(r"[ _]*…+", "…", text)


def is_worded(column: str) -> bool:
    return any(map(str.isalpha, column))


def is_sentence(column: str) -> bool:
    return len(column.split()) > MOST_WORDS_IN_A_TERM


def mention(column: str) -> str:
    """A column's name within a sentence, where a name such as 1990 would read as a value."""
    if is_sentence(column):
        return f"“{one_line(column)}”"
    return one_line(column) if is_worded(column) else f"column {one_line(column)}"


@lru_cache(2**16)  # each solution is named from the same columns
def spoken(column: str) -> str:
    """A column's name in everyday words: `MonthlyCharges (EUR)` gives `monthly charges`."""
    text = re.sub(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]$", "", column)
    text = re.sub(
        r"(?<=\w\w)[_ .](?:[mck]m|[mk]?g|lbs?|usd|eur|gbp|pct|percent)$", "", text, flags=re.I
    )
    if any(map(str.isdigit, text)):  # a code, such as pixel_3_4, reads best as it is
        return one_line(text)
    text = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Za-z])\.(?=[A-Za-z])", " ", text)
    text = re.sub(r"(?i)^(num|nb|mnt|amt|(number|num|no|amount) of) +(?=\w{3})", "", text)
    shouted = text.isupper() and sum(map(str.isalpha, text)) > 4
    words = [w.lower() if shouted or (w.istitle() and len(w) > 2) else w for w in text.split()]
    return one_line(" ".join(words) or column)
