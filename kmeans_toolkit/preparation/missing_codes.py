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
_APART = 2  # likewise; enough for a code that other columns have shown to be one
_IMPOSSIBLE = 100  # likewise; no amount leaps so far
_COLUMNS = 3  # two columns can share a real value, as a price and a total do
_MOST_CODES = 6  # in one column: refused, not asked, does not know, and a few more
_MOST_DECLINING = 0.3  # a larger share of 8s and 9s is the top of a scale on which people split
TOP_OF_SCALE = 10  # answers are seldom coded higher

_NINES = re.compile(r"-?9+")
_HIGH_CODE = re.compile(r"[7-9]|9+[5-9]|99+\d|([5-8])\1+|99+\.9+")
_BOUNDED = re.compile(r"\b(age|alter|edad|rating|percent|pct|height|bmi|year|month|hour)$|^age\b")
_AMOUNT = re.compile(
    r"\b(price|cost|fee|amount|total|spend|income|salary|revenue|sales|profit|balance|usd|eur)"
)


@dataclass(frozen=True)
class Codes:
    """A column's codes for a missing value."""

    missing: tuple[float, ...] = ()
    doubtful: tuple[float, ...] = ()  # could be codes or real values


@dataclass(frozen=True)
class _Suspects:
    """Values that may be codes, by the strength of the evidence in their own column."""

    far: tuple[float, ...]  # repeated, and far from the rest
    off_scale: tuple[float, ...]  # just outside a scale of answers; telling only if they recur
    apart: tuple[float, ...]  # proves nothing, but fits what other columns prove


def sorted_values(values: np.ndarray) -> np.ndarray:
    """The finite values, in order."""
    ordered = np.sort(values)  # NaN goes last
    if not len(ordered) or -np.inf < ordered[0] <= ordered[-1] < np.inf:
        return ordered
    return ordered[np.isfinite(ordered)]


def without(ordered: np.ndarray, codes: tuple[float, ...]) -> np.ndarray:
    """The values that are none of the codes."""
    return ordered[~np.isin(ordered, codes)] if codes else ordered


def find_codes(columns: Mapping[str, np.ndarray]) -> dict[str, Codes]:
    """Find each column's codes for a missing value.

    Parameters
    ----------
    columns : mapping of str to ndarray
        The `sorted_values` of a table's numeric columns, by name.

    Returns
    -------
    dict of str to Codes
    """
    suspects = {name: _suspects(ordered) for name, ordered in columns.items()}
    recurring = _recurring(suspects, columns)
    found = {}
    for name, own in suspects.items():
        if not (values := tuple(dict.fromkeys(own.off_scale + own.far + own.apart))):
            found[name] = Codes()
            continue
        words, rest = " ".join(name_words(name)), without(columns[name], own.far + own.off_scale)
        missing = tuple(
            value
            for value in values
            if (value in recurring and not _AMOUNT.search(words))
            or (value in recurring and value < 0 and value in own.far + own.off_scale)
            or (value in own.far and _cannot_be_real(value, words, rest))
        )
        found[name] = Codes(missing, tuple(value for value in own.far if value not in missing))
    return found


def _recurring(suspects: Mapping[str, _Suspects], columns: Mapping[str, np.ndarray]) -> set[float]:
    """The values that are suspect in several columns."""
    counts = Counter(value for own in suspects.values() for value in {*own.far, *own.off_scale})
    recurring = {value for value, count in counts.items() if count >= _COLUMNS}
    for digit in recurring & {7, 8, 9}:  # an ordinary answer, if most scales that have it reach it
        scales = sum(digit in ordered and _is_a_scale(ordered) for ordered in columns.values())
        if counts[digit] <= scales / 2:
            recurring.remove(digit)
    return recurring


def _suspects(ordered: np.ndarray) -> _Suspects:
    if not len(ordered):
        return _Suspects((), (), ())
    above = _above(ordered)
    rest = without(ordered, above.far + above.off_scale + above.apart)
    if rest[0] >= 0:
        return above
    if rest[0] % 1:  # a code is a whole number
        return above
    below, others = np.split(rest, [np.searchsorted(rest, 0)])
    negatives = tuple(np.unique(below).tolist())
    few = len(negatives) <= _MOST_CODES and not (below % 1).any()
    apart = negatives if few and len(others) and others[0] < others[-1] != -below[0] else ()
    off_scale = apart if apart and _is_under_a_scale(apart, others) else ()
    return _Suspects(_far_below(rest) + above.far, off_scale + above.off_scale, apart + above.apart)


def _cannot_be_real(value: float, words: str, rest: np.ndarray) -> bool:
    amount = _AMOUNT.search(words)
    if value < 0:
        return not amount or bool(_NINES.fullmatch(f"{value:.0f}"))
    if value > _IMPOSSIBLE * abs(rest[-1]):
        return True
    return not amount and bool(_BOUNDED.search(words) or _is_a_scale(rest))


def _is_a_scale(ordered: np.ndarray) -> bool:
    return bool(ordered[0] < ordered[-1] <= TOP_OF_SCALE and not (ordered % 1).any())


def _is_under_a_scale(negatives: tuple[float, ...], answers: np.ndarray) -> bool:
    """Whether negative values lie under answers that count from 1, or well up from 0."""
    lopsided = answers[-1] >= 4 and -2 not in negatives  # not the lower half of -3 to 3
    return _is_a_scale(answers) and bool(answers[0] >= 1 or lopsided)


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


def _above(ordered: np.ndarray) -> _Suspects:
    """The highest values, such as 98 and 99, where a gap sets them apart from the rest."""
    far = off_scale = apart = codes = tuple[float, ...]()
    rest, shaped, repeated = ordered, True, True
    while len(codes) < _MOST_CODES:
        lowest, before = float(rest[-1]), len(rest)
        rest, codes = rest[: rest.searchsorted(lowest)], (lowest, *codes)
        shaped = shaped and bool(_HIGH_CODE.fullmatch(f"{lowest:.15g}"))
        repeated = repeated and before - len(rest) >= _REPEATS
        if not (shaped or repeated) or not len(rest) or rest[0] == rest[-1] or rest[-1] <= 0:
            break
        cells, top = len(ordered) - len(rest), rest[-1]
        if not shaped:
            far = codes if lowest > _IMPOSSIBLE * top and len(np.unique(rest)) >= 5 else far
        elif lowest < TOP_OF_SCALE:
            skips = lowest >= top + 2 and cells <= _MOST_DECLINING * len(ordered)
            off_scale = codes if skips and _is_full_scale(rest) else off_scale
        elif lowest > _APART * top and np.mean(rest % 10 == 9) <= 0.5:  # not prices such as 19, 29
            apart = codes
            far = codes if lowest > _FAR * top and cells >= _REPEATS else far
            off_scale = codes if _is_full_scale(rest) else off_scale
    return _Suspects(far, off_scale, apart)


def _is_full_scale(ordered: np.ndarray) -> bool:
    """Whether the values are answers, and no count whose thin tail has gaps by chance."""
    answers = ordered[ordered >= 0]
    top_cells = len(answers) - answers.searchsorted(answers[-1])
    return _is_a_scale(answers) and bool(top_cells >= max(_REPEATS, len(answers) / 100))
