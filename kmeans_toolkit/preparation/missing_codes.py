"""Numbers that stand for "no answer": repeated values far off their column's scale.

Such a value is read as missing only if it cannot be real. Otherwise it is kept, and doubted.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kmeans_toolkit.reading.hints import name_words

_REPEATS = 3  # fewer cells are strays, which the caps deal with
_FAR = 4  # times the largest other value; a tail thins out long before such a gap
_IMPOSSIBLE = 100  # likewise; no amount leaps so far
_COLUMNS = 3  # two columns can share a real value, as a price and a total do
_TOP_OF_SCALE = 10  # answers are seldom coded higher

_NINES = re.compile(r"-?9+")
_HIGH_CODE = re.compile(r"9+[6-9]")
_BOUNDED = re.compile(r"\b(age|alter|edad|rating|percent|pct|height|bmi|year|month|hour)$|^age\b")
_AMOUNT = re.compile(
    r"\b(price|cost|fee|amount|total|spend|income|salary|revenue|sales|profit|balance|usd|eur)"
)


@dataclass(frozen=True)
class Codes:
    missing: tuple[float, ...]
    doubtful: tuple[float, ...]  # could be codes or real values


def sorted_values(values: np.ndarray) -> np.ndarray:
    """The finite values, in order."""
    return np.sort(values[np.isfinite(values)])


def without(ordered: np.ndarray, codes: tuple[float, ...]) -> np.ndarray:
    """The values that are none of the codes."""
    return ordered[~np.isin(ordered, codes)] if codes else ordered


def find_codes(columns: Mapping[str, np.ndarray]) -> dict[str, Codes]:
    """Find each column's codes for a missing value.

    Parameters
    ----------
    columns : mapping of str to ndarray
        The `sorted_values` of a table's numeric columns, by name.
    """
    far = {name: _far_below(ordered) + _far_above(ordered) for name, ordered in columns.items()}
    suspects = {name: _under_a_scale(columns[name]) + far[name] for name in columns}
    recurrences = Counter(value for values in suspects.values() for value in set(values))
    found = {}
    for name, values in suspects.items():
        words, rest = " ".join(name_words(name)), without(columns[name], values)
        missing = tuple(
            value
            for value in dict.fromkeys(values)
            if (recurrences[value] >= _COLUMNS and (value < 0 or not _AMOUNT.search(words)))
            or (value in far[name] and _cannot_be_real(value, words, rest))
        )
        found[name] = Codes(missing, tuple(v for v in far[name] if v not in missing))
    return found


def _cannot_be_real(value: float, words: str, rest: np.ndarray) -> bool:
    amount = _AMOUNT.search(words)
    if value < 0:
        return not amount or bool(_NINES.fullmatch(f"{value:.0f}"))
    if value > _IMPOSSIBLE * abs(rest[-1]):
        return True
    return not amount and bool(_BOUNDED.search(words) or _is_a_scale(rest))


def _is_a_scale(ordered: np.ndarray) -> bool:
    return bool(ordered[0] < ordered[-1] <= _TOP_OF_SCALE and not (ordered % 1).any())


def _under_a_scale(ordered: np.ndarray) -> tuple[float, ...]:
    """Negative values under answers that count from 1: too near to be suspect in one column."""
    if not len(ordered) or ordered[0] >= 0 or ordered[-1] > _TOP_OF_SCALE:
        return ()
    below, answers = np.split(ordered, [np.searchsorted(ordered, 0)])
    # A scale from -2 to 2 may skip 0, but it goes as far down as up.
    if not len(answers) or answers[0] < 1 or not _is_a_scale(answers) or -below[0] == answers[-1]:
        return ()
    return tuple(value for value in np.unique(below).tolist() if not value % 1)


def _far_below(ordered: np.ndarray) -> tuple[float, ...]:
    """The repeated negative whole numbers that are detached from the rest."""
    if not len(ordered) or (lowest := float(ordered[0])) >= 0 or lowest % 1:
        return ()
    rest = ordered[ordered > lowest]
    nines = _NINES.fullmatch(f"{lowest:.0f}")
    if len(ordered) - len(rest) < (1 if nines and lowest <= -999 else _REPEATS):
        return ()
    nearest = np.unique(rest)[:10]
    if len(nearest) < (2 if nines else 5):
        return ()
    gap = rest[0] - lowest
    # Among other negative values, such as balances at an overdraft limit, it must be far out.
    far = rest[0] >= 0 or gap > rest[len(rest) * 9 // 10] - rest[0]
    return (lowest, *_far_below(rest)) if far and gap > 5 * np.diff(nearest).mean() else ()


def _far_above(ordered: np.ndarray) -> tuple[float, ...]:
    """The repeated values such as 98, 99 and 999 that are several times as large as the rest."""
    rest, found = ordered, ()
    while len(rest) and not rest[-1] % 1 and _HIGH_CODE.fullmatch(f"{rest[-1]:.0f}"):
        lowest, rest = rest[-1], rest[rest < rest[-1]]
        varies = len(rest) and rest[0] < rest[-1]
        if varies and lowest > _FAR * rest[-1] and len(ordered) - len(rest) >= _REPEATS:
            prices = np.mean(rest % 10 == 9) > 0.5
            found = found if prices else tuple(np.unique(ordered[len(rest) :]).tolist())
    return found
