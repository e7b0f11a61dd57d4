"""The order of answers in words, from "Strongly disagree" to "Strongly agree".

Four readings are tried: a number written in the answer, a ladder of set phrases, one quality with
words that grade it, and a frequency on the calendar.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

_NO_ANSWER = re.compile(
    r"\b((do not|cannot|can not) (know|say|choose|recall|remember)|(prefer|rather) not|unsure|"
    r"not (sure|applicable|asked|stated|answered)|no (opinion|answer|response|experience)|"
    r"refus(ed|al)|declined? to|skipped|does not apply|inapplicable|weiss nicht|"
    r"keine angabe|ne sais? pas|no sabe)\b|^(dk|dk na|n a|na|nap|iap|unknown|missing|)$"
)
_LEADING_NUMBER = re.compile(r"[(\[]?([-+]?\d\d?)(?:\+?$|[-–—=:._)\](\s]+(?=[^\W\d]))")
_TRAILING_NUMBER = re.compile(r"\D{3,}?(?:\s[-–=]\s)?\(?([-+]?\d\d?)\)?")

# Steps are set apart by "<", and phrases for one step by commas.
_YES_OR_NO = (
    "no, n, false, f, unchecked, not selected, nein, non, nee, nao, nie < "
    "yes, y, true, t, checked, selected, ja, oui, si, sim, tak"
)
_LADDERS = (
    "definitely not, definitely no, definitely would not, definitely will not < no < "
    "probably not, probably no, probably would not, probably will not < "
    "maybe, possibly, might or might not, undecided, sometimes, somewhat, partly < "
    "probably, probably yes, probably would, probably will < yes < "
    "definitely, definitely yes, definitely would, definitely will",
    "never, not at all, none of the time, at no time < almost never, hardly ever < very rarely < "
    "rarely, seldom, not often, infrequently, a little of the time < "
    "occasionally, once in a while, several days < sometimes, some of the time < "
    "about half the time < "
    "more than half the days, fairly often, quite often < often, frequently, regularly < "
    "very often, very frequently < usually, most of the time, mostly < "
    "almost always, nearly always, nearly every day < always, all the time, all of the time",
    "terrible, awful < very poor, very bad < poor, bad < below average < fair < "
    "average, typical, ok, okay, neutral, acceptable, satisfactory, adequate, "
    "neither good nor bad, neither good nor poor < above average < good < very good < great < "
    "excellent < outstanding",
    "not at all, none, none at all, nothing < very little, hardly any < "
    "not much, not very much, not very, not really < "
    "a little, a little bit, a bit, slightly, little, mild < some, somewhat < "
    "moderately, moderate, a moderate amount, a fair amount, neutral < "
    "quite a bit, quite a lot, quite, fairly < a lot, much, very, severe < "
    "very much, a great deal, very severe < extremely, completely, extreme",
    "nie < selten < gelegentlich < manchmal < oft, haufig < sehr oft, sehr haufig < immer",
    "jamais < rarement < parfois < souvent < tres souvent < toujours",
    "nunca < casi nunca < raramente, rara vez < a veces < a menudo, frecuentemente < "
    "casi siempre < siempre",
)
# How strongly a word grades a quality, of which the bare word is 1.
_GRADES = {
    word: strength
    for strength, words in {
        0.2: "slightly little bit mildly peu poco",
        0.4: "somewhat tend partly partially eher plutot algo",
        0.6: "moderately fairly rather assez",
        0.8: "mostly generally quite pretty bastante",
        1.5: "very highly much really sehr tres muy",
        2.0: "strongly extremely definitely",
        2.5: "completely totally entirely absolutely fully all voll ganz uberhaupt gar tout "
        "totalmente completamente nada",
    }.items()
    for word in words.split()
}
_NOT = {"not", "no", "nicht", "pas", "nada"}
_FILLERS = {"a", "an", "at", "to", "i", "am", "is", "it", "of", "me", "do", "so", "too", "und"}
_FILLERS |= {"zu", "d", "de", "du", "en", "fait"}
_OPPOSITES = {
    "bad": "good",
    "poor": "good",
    "low": "high",
    "lower": "higher",
    "worse": "better",
    "less": "more",
    "difficult": "easy",
    "hard": "easy",
    "false": "true",
    "negative": "positive",
    "oppose": "support",
    "favor": "support",
}
_OPPOSING_PREFIX = re.compile(r"^(dis|des|un|in|im|ir)(?=\w{4})")
_MIDDLE = re.compile(
    r"^(neither|ni|weder)\b|^(neutral|neutre|undecided|uncertain|indifferent|mixed|average|medium|"
    r"moderate|med|mid|middle|ok|okay|(about )?the same|no change|teils teils)$"
)
_DAYS = {
    "hour": 1 / 24,
    "day": 1,
    "week": 7,
    "fortnight": 14,
    "month": 30,
    "quarter": 91,
    "year": 365,
}
_PERIOD = re.compile(rf"({'|'.join(_DAYS)})(s|ly)?\b")
_TIMES: dict[str, float] = {
    "once": 1,
    "one": 1,
    "twice": 2,
    "two": 2,
    "other": 2,
    "couple": 2,
    "three": 3,
}
_TIMES |= {"few": 3, "several": 3.5, "four": 4, "five": 5, "six": 6, "multiple": 3.5, "most": 0.7}

Places = dict[str, float]


@dataclass(frozen=True)
class Order:
    """Where each answer lies. Columns of one `family` can be put on the same scale."""

    family: str
    places: Places
    steps: Literal["as placed", "ranked", "mirrored"]  # mirrored: as far down as up, around 0
    needs_battery: bool = False  # numbered answers may be a list of choices


def is_no_answer(text: str) -> bool:
    """Whether the words decline to answer, as "Don't know" does."""
    return bool(_NO_ANSWER.search(_plain(text)))


def order_of(answers: Sequence[str]) -> Order | None:
    """Put a column's distinct answers in order.

    Parameters
    ----------
    answers : sequence of str
        Without those for which `is_no_answer` holds.

    Returns
    -------
    Order or None
        None unless one reading places every answer.

    Examples
    --------
    >>> places = order_of(["Agree", "Strongly disagree", "Neutral"]).places
    >>> sorted(places, key=places.get)
    ['Strongly disagree', 'Neutral', 'Agree']
    """
    if places := _each(answers, _written_number):
        return _numbered(places)
    if places := _each(answers, _RUNGS[_YES_OR_NO].get, _plain):
        return Order("yes or no", places, "as placed")
    for ladder in _LADDERS:
        if places := _each(answers, _RUNGS[ladder].get, _plain):
            return Order(ladder, places, "ranked")
    if places := _each(answers, _times_a_year, _plain):
        return Order("calendar", places, "ranked")
    return _graded(answers)


def _each(
    answers: Iterable[str], place: Callable[[str], float | None], spell: Callable[[str], str] = str
) -> Places | None:
    places = {}
    for answer in answers:
        if (found := place(spell(answer))) is None:
            return None
        places[answer] = float(found)
    return places


def _plain(text: str) -> str:
    """Lower-case words and digits, without accents, punctuation or contractions."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    text = re.sub(r"(?<=do|ca)n['’`]?t\b|n['’`]t\b", " not", text).replace("ca not", "cannot")
    return " ".join(re.findall(r"[^\W_]+", text))


_RUNGS = {
    ladder: {
        phrase.strip(): step
        for step, phrases in enumerate(ladder.split("<"))
        for phrase in phrases.split(",")
    }
    for ladder in (_YES_OR_NO, *_LADDERS)
}


def _written_number(answer: str) -> float | None:
    found = _LEADING_NUMBER.match(answer) or _TRAILING_NUMBER.fullmatch(answer)
    return int(found[1]) if found else None


def _numbered(places: Places) -> Order | None:
    """Tell "1 - Poor, 2, 3 - Good" from "Shop 1, Shop 2" and "1 - North, 2 - South"."""
    words = {answer: _plain(re.sub(r"\d", "", answer)) for answer in places}
    lowest, highest = (words[end(places, key=places.__getitem__)] for end in (min, max))
    if len({*places.values()}) < len(places) or (lowest and len({*words.values()}) == 1):
        return None
    if not all(words.values()) or order_of([lowest, highest]):
        return Order("numbered", places, "as placed")
    return Order(f"{lowest} to {highest}", places, "as placed", needs_battery=True)


def _graded(answers: Sequence[str]) -> Order | None:
    """Answers that all grade one quality or its opposite: "not at all", "un-", "very"."""
    places, qualities = {}, {}
    for answer in answers:
        if _MIDDLE.search(_plain(answer)):
            places[answer] = 0.0
            continue
        words = _plain(answer).split()
        strength = max((_GRADES[word] for word in words if word in _GRADES), default=1.0)
        if denied := not _NOT.isdisjoint(words):
            strength = (
                _GRADES["somewhat"] if {"very", "too", "so", "really"} & {*words} else strength
            )
        places[answer] = -strength if denied else strength
        rest = (w for w in words if w not in _GRADES and w not in _NOT and w not in _FILLERS)
        qualities[answer] = " ".join(rest)
    qualities = {answer: quality for answer, quality in qualities.items() if quality}
    stems = {_stem(quality) for quality in qualities.values()}
    if len(stems) != 1:
        return None
    # The shorter of "important" and "unimportant" is the quality itself.
    spelled = sorted({*qualities.values()}, key=lambda quality: (_opposes(quality), len(quality)))
    opposite = [a for a, quality in qualities.items() if quality != spelled[0] or _opposes(quality)]
    places |= {answer: -places[answer] for answer in opposite}
    return Order(stems.pop(), places, "mirrored" if opposite else "ranked")


def _stem(quality: str) -> str:
    while (shorter := _OPPOSING_PREFIX.sub("", quality)) != quality:
        quality = shorter
    return _OPPOSITES.get(quality, quality)


def _opposes(quality: str) -> bool:
    return (quality in _OPPOSITES and quality != "favor") or quality.startswith(("dis", "un"))


def _times_a_year(answer: str) -> float | None:
    """The rate in "never", "daily", "2-3 times a month" or "every three months"."""
    if answer in ("never", "not at all"):
        return 0
    if answer in ("rarely", "less often", "less frequently"):
        return 0.1
    answer = answer.replace("daily", "dayly").replace("annually", "yearly")
    period, words = _PERIOD.search(answer), answer.split()
    if not period or not (period[2] == "ly" or {"a", "per", "every", "most"} & {*words}):
        return None
    counts = [int(word) if word.isdecimal() else _TIMES.get(word, 0) for word in words]
    count = max(counts) or 1
    rate = 365 / _DAYS[period[1]] * (1 / count if "every" in words else count)
    under = {"less", "almost", "nearly"} & {*words}
    return rate * (0.9 if under else 1.1 if "more" in words else 1)
