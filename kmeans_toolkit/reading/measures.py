"""Measures written as text: a number, with a unit, a multiplier, a bound or a flag beside it.

`1:07:28`, `5' 11"`, `€1.5M`, `<0.01` and `12.3 p` are all of this kind. This module takes the
words off. The numbers that remain are read as any others are, under the file's decimal mark.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kmeans_toolkit.reading.hints import name_words
from kmeans_toolkit.reading.numerals import CURRENCY, Cells, matches

SECONDS, INCHES = "seconds", "inches"
_DAY = 86_400
# For each kind of quantity, the spellings of each unit and its size. The first is its name.
_UNITS: dict[str, dict[str, float]] = {
    "time": {
        "milliseconds ms": 1e-3, "seconds s sec": 1, "minutes min mn": 60, "hours h hr": 3_600,
        "days d": _DAY, "weeks wk": 7 * _DAY, "months mo": 30.4375 * _DAY,
        "years y yr": 365.25 * _DAY,
    },
    "length": {
        "mm": 1e-3, "cm": 0.01, "m metre meter": 1, "km": 1e3, 'inches in inch "': 0.0254,
        "feet ft foot '": 0.3048, "yards yd": 0.9144, "miles mi": 1609.344,
    },
    "mass": {
        "mg": 1e-3, "g gram": 1, "kg kilo": 1e3, "ounces oz": 28.349523125, "lb pound": 453.59237,
        "stone st": 6350.29318,
    },
    "volume": {"ml": 1e-3, "cl": 0.01, "l litre liter": 1},
    "data": {"kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12},
    "count": {
        "thousand k tsd": 1e3, "lakh": 1e5, "million mio mln mil": 1e6, "crore cr": 1e7,
        "billion bn mrd": 1e9, "trillion tn": 1e12,
    },
}  # fmt: skip
_SIZES = {
    spellings.split()[0]: (kind, size)
    for kind, units in _UNITS.items()
    for spellings, size in units.items()
}
_NAMES = {
    spelling.lower().removesuffix("s" * (len(spelling) > 2)): spellings.split()[0]
    for units in _UNITS.values()
    for spellings in units
    for spelling in spellings.split()
}
_MULTIPLIERS = {"k": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "b": 1e9, "t": 1e12}  # after money

_QUOTES = str.maketrans({"′": "'", "’": "'", "″": '"', "”": '"', "\xa0": " ", "\u202f": " "})
_MONEY = re.compile(CURRENCY.replace(r"\p{Sc}", "[$€£¥₹₩₽]").join(("(?<![^\\W\\d])", "(?![a-z])")))
_NUMBER = r"[-+−]?(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|[\d.,]*\d)(?:[eE][-+]?\d+)?"
# A long column is mostly these, which need no parsing.
_BARE_NUMBER = r"^-?\d{1,18}([.,]\d{1,18})?$"
_WORD = r"""(?:["']|(?:[^\W\d]|[°/]){1,10}\.?)"""
_AMOUNT = re.compile(
    rf"(?P<bound>[<>≤≥~≈]=?)? *(?P<number>{_NUMBER}(?: ?%)?)\+?(?P<gap> *)(?P<word>{_WORD})?"
    r"(?P<note> *(?:[*†‡]+|[(\[][a-zA-Z]{1,2}[)\]]))?"
)
_TERM = re.compile(rf"(\d+(?:[.,]\d+)?) *({_WORD})?,? *")
_CLOCK = re.compile(r"([-+]?)(?:(\d+) days?,? )?(?:(\d+):(?=\d\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_FLAG = re.compile(r"[bcdefinprsuz]{1,3}")  # Eurostat's, which other offices follow
_NO_VALUE = re.compile(r": ?[a-z]{1,3}|\[[a-z]\]")
_UNDETECTED = re.compile(r"< ?(lo[dqr]|m?dl|rl)|bdl|not detected", re.IGNORECASE)
_DURATION_NAME = re.compile(
    r"\b(duration|elapsed|length|lap|pace|split|spent|sleep|total|avg|average|chip|gun|"
    r"overall|wait\w*|runtime|min(ute)?s|sec(ond)?s|dauer)\b"
)
_CLOCK_NAME = re.compile(
    r"\b(start\w*|begin\w*|end(ed)?|arr(iv\w+)?|dep(art\w*)?|open\w*|clos\w+|at|\w*stamp|clock|"
    r"of day|bed\w*|wake\w*|sunrise|sunset|check ?(in|out)|hour|uhrzeit|heure|hora)\b"
)
_LONGEST_CELL = 40
_SAMPLE = 200
_NEARLY_ALL = 0.9  # of the cells must share a word that is no known unit
_MORNING = 6  # few things are timed before this hour, and few last longer
_FEWEST_AMOUNTS = 6  # with fewer different values, 4K and 8K are names


@dataclass(frozen=True)
class _Amount:
    """One cell: `number` times `factor`, plus `rest`, in `unit`."""

    number: str  # as typed; blank if the cell says that it has no value
    unit: str = ""
    factor: float = 1.0
    rest: float = 0.0  # the 11 inches of 5' 11"
    is_bound: bool = False
    may_be_flag: bool = False  # the d of 12 d is a flag, or days
    may_be_code: bool = False  # 12B is a seat, or billions
    is_clock: bool = False


@dataclass(frozen=True)
class Measure:
    """A column's numbers without their words. Each is to be multiplied, and then added to."""

    numbers: Cells  # a cell that is no such measure stays as it is
    factors: np.ndarray
    rests: np.ndarray
    unit: str
    is_converted: bool  # whether any cell was typed in another unit, or in several
    below_limit: int  # how many cells were like <0.01


def read_measure(name: str, cells: Cells, unit: str | None = None) -> Measure | None:
    """The measure in trimmed cells, or None if they hold none.

    A `unit` says that the column is known to be one, and what to convert it to; it may be blank.
    """
    present = cells.drop_null()
    sample = present.take(np.arange(0, len(present), len(present) // _SAMPLE + 1)).to_pylist()
    if not sample or (
        unit is None and sum(_parse(text) is not None for text in sample) < len(sample) / 10
    ):
        return None
    distinct = present.unique()
    places = pc.index_in(cells, distinct).fill_null(len(distinct)).to_numpy()
    counts = np.bincount(places, minlength=len(distinct) + 1)[:-1]
    texts, is_bare = distinct.to_pylist(), matches(pa.chunked_array([distinct]), _BARE_NUMBER)
    worded = {at: _parse(texts[at], name, unit or "") for at in np.flatnonzero(~is_bare).tolist()}
    if unit is None and not any(worded.values()):
        return None
    parsed = (worded[at] if at in worded else _Amount(text) for at, text in enumerate(texts))
    found = {at: amount for at, amount in enumerate(parsed) if amount}
    if unit is None and not _are_measures(name, list(found.values()), texts):
        return None
    if _are_flagged(found.values(), unit or ""):
        found = {at: replace(amount, unit="") for at, amount in found.items()}
    target = unit or _shared_unit([(amount, counts[at]) for at, amount in found.items()])
    factors, rests = np.ones(len(texts) + 1), np.zeros(len(texts) + 1)
    is_converted, below_limit = False, 0
    for at, amount in found.items():
        if (ratio := _ratio(amount.unit, target)) is not None:
            texts[at] = amount.number or None
            factors[at], rests[at] = amount.factor * ratio, amount.rest * ratio
            is_converted |= ratio != 1 or amount.rest != 0
            below_limit += counts[at] * (amount.is_bound and amount.factor == 0.5)
    numbers = pa.chunked_array([pa.array([*texts, None], pa.string()).take(places)])
    return Measure(numbers, factors[places], rests[places], target, is_converted, int(below_limit))


def _parse(text: str, name: str = "", unit: str = "") -> _Amount | None:
    if len(text) > _LONGEST_CELL:
        return None
    text = text.translate(_QUOTES).replace("''", '"')
    if clock := _CLOCK.fullmatch(text):
        return _clock(*clock.groups(""))
    bare, currencies = _MONEY.subn("", text)
    if amount := _AMOUNT.fullmatch(bare.strip()):
        return _amount(amount, bool(currencies), unit)
    if _NO_VALUE.fullmatch(text):
        return _Amount("")
    if _UNDETECTED.fullmatch(text):
        return _Amount("0", is_bound=True)
    if re.fullmatch(r"[4-7]-(\d|1[01])", text):  # as rosters give a height
        is_height = unit == INCHES or not name or {"height", "ht"} & set(name_words(name))
        return _compound(text.replace("-", "'")) if is_height else None
    return _compound(text)


def _unit_name(word: str) -> str:
    stem = word.lower().removesuffix("s" * (len(word) > 2))
    return _NAMES.get(stem, stem)


def _clock(sign: str, days: str, hours: str, minutes: str, seconds: str) -> _Amount:
    """With days, as pandas writes a duration, it counts days as such a column of a frame does."""
    total = 3_600 * int(hours or 0) + 60 * int(minutes) + float(seconds.replace(",", "."))
    if days:
        return _Amount(sign + days, "days", rest=total / _DAY)
    return _Amount("0", SECONDS, rest=-total if sign == "-" else total, is_clock=True)


def _amount(parts: re.Match[str], is_money: bool, unit: str) -> _Amount | None:
    number, word, bound = parts["number"], (parts["word"] or "").rstrip("."), parts["bound"] or ""
    is_attached = bool(word) and not parts["gap"]
    amount = _Amount(
        number,
        _unit_name(word),
        # Half the limit is the usual stand-in for a value that was too low to be measured.
        factor=0.5 if bound in ("<", "<=", "≤") else 1.0,
        is_bound=bool(bound),
        may_be_flag=bool(_FLAG.fullmatch(word)) and not (is_attached and number.isdigit()),
    )
    kind, size = _SIZES.get(amount.unit, ("", 1.0))
    if is_money or (is_attached and word in ("k", "K", "M", "B", "bn")):
        if word.lower() in _MULTIPLIERS or kind == "count":
            factor = amount.factor * _MULTIPLIERS.get(word.lower(), size)
            may_be_code = not is_money and number.isdigit()
            return replace(
                amount, unit="", factor=factor, may_be_flag=False, may_be_code=may_be_code
            )
    elif is_attached and not amount.may_be_flag:
        is_label = word in ("st", "nd", "rd", "th") or (word == "s" and number.endswith("0"))
        if not unit and (is_label or (len(word) == 1 and word not in "gmlLhs°\"'")):
            return None  # 1st, the 1990s, 12A
    if amount.unit == "feet" and word == "'":
        return replace(amount, unit=INCHES, factor=12 * amount.factor)
    return amount


def _compound(text: str) -> _Amount | None:
    """Several units of one kind, largest first: 5' 11", 1h 23m or 11 st 4 lb."""
    terms = _TERM.findall(text)
    if len(terms) < 2 or _TERM.sub("", text) or not all(word for _, word in terms[:-1]):
        return None
    units = [_unit_name(word.rstrip(".")) for _, word in terms]
    if {"days", "hours", SECONDS} & set(units):
        units = ["minutes" if unit == "m" else unit for unit in units]
    units[-1] = units[-1] or {"feet": INCHES, "hours": "minutes", "m": "cm"}.get(units[-2], "")
    ratios = [_ratio(unit, units[0]) or 0 for unit in units if unit in _SIZES]
    if len(ratios) < len(units) or not all(ratios) or (np.diff(ratios) >= 0).any():
        return None
    total = sum(
        float(number.replace(",", ".")) * r for (number, _), r in zip(terms, ratios, strict=True)
    )
    # The unit in which such a column's short cells are typed, such as 45 min or 72".
    target = {"feet": INCHES, "hours": "minutes", "stone": "lb"}.get(units[0], units[0])
    return _Amount("0", target, rest=round(total * _SIZES[units[0]][1] / _SIZES[target][1], 9))


def _are_measures(name: str, amounts: list[_Amount], texts: list[str]) -> bool:
    """Whether cells that could be measures are not classes, codes or times of day."""
    if all(amount.is_bound for amount in amounts):  # <=50K and >50K
        return False
    if any(amount.may_be_code for amount in amounts):
        lettered = {text[-1] for text in texts if re.fullmatch(r"\d+[a-zA-Z]", text)}
        has_fractions = any(a.factor > 1 and not a.may_be_code for a in amounts)
        is_varied = (
            len(amounts) >= _FEWEST_AMOUNTS and lettered <= set("kKMB") and lettered != {"B"}
        )
        return has_fractions or is_varied
    if clocks := [amount.rest for amount in amounts if amount.is_clock]:
        return _are_durations(name, np.array(clocks), [text for text in texts if ":" in text])
    return True


def _are_durations(name: str, seconds: np.ndarray, texts: list[str]) -> bool:
    """Whether cells such as 1:07:28 tell how long something took, and not when it happened."""
    words = " ".join(name_words(name))
    steps = np.diff(seconds)
    if len(steps) > 2 and np.ptp(steps) == 0:  # the clock of a log
        return False
    if _DURATION_NAME.search(words):
        return True
    if _CLOCK_NAME.search(words):
        return False
    longest = max(text.count(":") for text in texts)
    leads = np.abs(seconds) / 60**longest  # the hours, if these are times of day
    has_fractions = longest == 1 and (seconds % 1).any()
    return bool(leads.max() >= 25 or np.median(leads) < _MORNING or has_fractions)


def _are_flagged(amounts: Iterable[_Amount], unit: str) -> bool:
    """Whether the words are a statistics office's flags, such as p for provisional."""
    valued = [amount for amount in amounts if amount.number]
    units = {amount.unit for amount in valued}
    if unit or not all(amount.may_be_flag for amount in valued if amount.unit):
        return False
    return len(units) > 1 or not units & set(_SIZES)


def _shared_unit(amounts: list[tuple[_Amount, int]]) -> str:
    """The commonest unit, if most cells have one: a few months among plain ages are slips."""
    units = Counter[str]()
    for amount, count in amounts:
        if amount.unit or amount.number.strip("0.,"):
            units[amount.unit] += count
    bare = units.pop("", 0)
    if units.total() < max(bare, 1):
        return ""
    if "m" in units and {"minutes", "hours"} & set(units):
        return "minutes"
    unit, count = units.most_common(1)[0]
    return unit if unit in _SIZES or count >= _NEARLY_ALL * (bare + units.total()) else ""


def _ratio(unit: str, target: str) -> float | None:
    """How many of `target` make one `unit`. None if they measure different things."""
    if not unit or unit == target:
        return 1.0
    wanted, target_size = _SIZES.get(target, ("" if target else "count", 1.0))
    kind, size = _SIZES.get("minutes" if (unit, wanted) == ("m", "time") else unit, (None, 1.0))
    return size / target_size if kind == wanted else None
