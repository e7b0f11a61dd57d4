"""Numbers, lists and column names, written as a reader expects them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass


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


def shorten(text: object, limit: int = 60) -> str:
    """One printable line. The middle goes, since long names often differ only at the end."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    tail = limit // 3
    return line if len(line) <= limit else f"{line[: limit - tail - 1]}…{line[-tail:]}"


def is_worded(column: str) -> bool:
    return any(map(str.isalpha, column))


def mention(column: str) -> str:
    """A column's name within a sentence, where a name such as 1990 would read as a value."""
    return shorten(column) if is_worded(column) else f"column {shorten(column)}"


def spoken(column: str) -> str:
    """A column's name as it is said: `MonthlyCharges (EUR)` gives `monthly charges`."""
    text = re.sub(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]$", "", column)
    text = re.sub(
        r"(?<=\w\w)[_ .](?:[mck]m|[mk]?g|lbs?|usd|eur|gbp|pct|percent)$", "", text, flags=re.I
    )
    if any(map(str.isdigit, text)):  # a code, such as pixel_3_4, reads best as it is
        return shorten(text, 36)
    text = re.sub(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Za-z])\.(?=[A-Za-z])", " ", text)
    text = re.sub(r"(?i)^(num|nb|mnt|amt|(number|num|no|amount) of) +(?=\w{3})", "", text)
    shouted = text.isupper() and sum(map(str.isalpha, text)) > 4
    words = [w.lower() if shouted or (w.istitle() and len(w) > 2) else w for w in text.split()]
    return shorten(" ".join(words) or column, 36)
