"""A questionnaire's answers are its features, and no lone number displaces them."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import compress, pairwise

import numpy as np

from kmeans_toolkit.preparation.bookkeeping import find_bookkeeping
from kmeans_toolkit.preparation.cleaning import as_categories, is_missing
from kmeans_toolkit.preparation.evidence import Evidence
from kmeans_toolkit.preparation.missing_codes import TOP_OF_SCALE
from kmeans_toolkit.preparation.number_roles import MOSTLY_PRESENT, NumberSummary
from kmeans_toolkit.preparation.reasons import Reason
from kmeans_toolkit.preparation.word_scales import BATTERY

_FEWEST_ANSWERS = 4  # fewer are a few ratings or flags in a table about something else
_ANSWERS_PER_MEASURE = 4  # with no more than that, the table is about its measures
_SENTENCE = 4  # words; so long a name is a question, and its last word says nothing of its kind
_ROUNDING = 0.01  # of a score's variance; what the answers may leave unexplained
_SCORED_ROWS, _MOST_ITEMS = 2_000, 300  # which keep that regression quick
_GRID_ITEM = re.compile(r"\D+\d+([_.a-z]+\d+|[_.]?[a-z])")  # Q2_1, Q2r1, Q2a
_LONE_QUESTION = re.compile(r"\D+\d+")
_OWN_FACT = re.compile(r"^(q )?what (is|s) your ")
_BACKGROUND = re.compile(
    r"\b(agea?|how old|alter|edad|income|einkommen|edu(c\w*|yrs)|household|hh ?size|"
    r"children|kids)\b"
)


def questionnaire_roles(evidence: Evidence, reasons: dict[str, Reason]) -> dict[str, Reason]:
    """Find the answers, and if they make up the table, what merely stands beside them.

    Parameters
    ----------
    evidence : Evidence
    reasons : dict of str to Reason
        For the columns that no option has claimed, in the table's order.

    Returns
    -------
    dict of str to Reason
        Those that change.
    """
    numbers = evidence.numbers
    ratings = dict.fromkeys(find_ratings(evidence, reasons), Reason.ANSWER)
    rest = {name: reason for name, reason in reasons.items() if name not in ratings}
    records = find_bookkeeping(evidence, rest, is_survey=True)
    records |= dict.fromkeys(_scores(evidence, rest, list(ratings)), Reason.SCORE)
    usable = {name: reason for name, reason in rest.items() if name not in records}
    flags = [name for name, reason in usable.items() if _is_flag(reason, numbers.get(name))]
    lone = [n for n, r in usable.items() if r is Reason.MEASURE and not numbers[n].is_flag]
    measures = {n for n in lone if not numbers[n].is_short_scale and not is_background(numbers[n])}
    measures |= {name for name, reason in usable.items() if reason is Reason.PIVOT}

    choices = {}
    if len(alike := _like_categories(evidence, usable)) > _ANSWERS_PER_MEASURE * len(lone):
        choices = dict.fromkeys(alike, Reason.UNORDERED_ANSWER)
    if not (measures and _are_dummies([numbers[name] for name in flags])):
        choices |= dict.fromkeys(flags, Reason.FLAG_AMONG_FLAGS)
    categories = sum(r is Reason.CATEGORY and n not in choices for n, r in usable.items())
    # A yes or no says less than a rating does, so choices count only where they prevail.
    prevail = len(choices) >= 2 * len(ratings) and (ratings or lone or len(choices) > categories)
    answers = ratings | choices if prevail else ratings
    if len(answers) < max(_FEWEST_ANSWERS, 2 * len(lone), _ANSWERS_PER_MEASURE * len(measures) + 1):
        return ratings | find_bookkeeping(evidence, rest, is_survey=len(ratings) > len(lone))

    staying = measures if len(measures) > 1 else set()
    # Flags and scales from 0 may be counts themselves, so other counts belong with them.
    if all(numbers[name].span[0] == 0 for name in answers if name in numbers):
        staying |= {name for name in [*lone, *flags] if _is_count(numbers[name])}
    describing = dict.fromkeys(lone, Reason.BACKGROUND) | dict.fromkeys(flags, Reason.FLAG)
    return {n: r for n, r in describing.items() if n not in staying} | records | answers


def find_ratings(evidence: Evidence, reasons: dict[str, Reason]) -> list[str]:
    """The columns on a short scale that several share, whether in words or digits."""
    spans = {
        name: _scale_of(name, evidence)
        for name, reason in reasons.items()
        if (summary := evidence.numbers.get(name)) and summary.is_short_scale
        if summary.present >= MOSTLY_PRESENT and not _is_flag(reason, summary)
        if reason not in (Reason.CHOSEN_CATEGORY, Reason.PIVOT)
    }
    plain = {name for name in spans if _could_be_rating(reasons[name], evidence.numbers[name])}
    uses = Counter(spans[name] for name in plain)
    scales = {name: spans[name] for name in plain if uses[spans[name]] >= BATTERY}
    names = list(reasons)
    # Nobody may have chosen the end of a scale, and "Colour" may be a question among others.
    for neighbour, name in [*pairwise(names), *pairwise(names[::-1])]:
        if name in plain and name not in scales and _fits(spans[name], scales.get(neighbour)):
            scales[name] = scales[neighbour]
    for before, name, after in zip(names, names[1:], names[2:], strict=False):
        if name in spans and scales.get(before) == spans[name] == scales.get(after):
            scales[name] = spans[name]
    # Where ratings come in grids, a question on its own is a choice, whose codes have no order.
    if sum(bool(_GRID_ITEM.fullmatch(name)) for name in scales) > 2 / 3 * len(scales):
        return [name for name in names if name in scales and not _LONE_QUESTION.fullmatch(name)]
    return [name for name in names if name in scales]


def _scores(evidence: Evidence, reasons: dict[str, Reason], ratings: list[str]) -> list[str]:
    """The measures that are made from the ratings, and would count those a second time."""
    numbers, rows = evidence.numbers, len(evidence.sample)
    measures = [name for name, reason in reasons.items() if reason is Reason.MEASURE]
    measures, ratings = (
        [name for name in names if len(numbers[name].values) == rows]
        for names in (measures, ratings)
    )
    if not measures or not BATTERY <= len(ratings) <= _MOST_ITEMS:
        return []

    def known(name: str) -> np.ndarray:
        values = numbers[name].values[:_SCORED_ROWS]
        return np.where(is_missing(values, evidence.codings[name].codes.missing), np.nan, values)

    answers = np.column_stack([np.ones(min(rows, _SCORED_ROWS)), *map(known, ratings)])
    complete = np.isfinite(answers).all(axis=1)
    if complete.sum() < 2 * answers.shape[1]:  # so few rows would fit anything
        return []
    values = np.column_stack([known(name)[complete] for name in measures])
    values = values / np.abs(values).max(axis=0, initial=1)  # keeps the squares finite
    basis = np.linalg.qr(answers[complete])[0]
    unexplained = (values - basis @ (basis.T @ values)).var(axis=0)
    return list(compress(measures, unexplained < _ROUNDING * values.var(axis=0)))


def is_background(summary: NumberSummary) -> bool:
    """Whether a number says who a person is, as age does, and not what they think or buy."""
    return _names_background(summary.words, summary.is_short_scale)


@lru_cache  # numbered columns share their words
def _names_background(words: str, is_short_scale: bool) -> bool:
    if is_short_scale:  # which may well be a rating of the children's menu
        asked = _OWN_FACT.sub("", words)
        return bool(_BACKGROUND.match(asked)) and len(asked.split()) <= 2
    return bool(_BACKGROUND.search(words))


def _could_be_rating(reason: Reason, summary: NumberSummary) -> bool:
    ordered = reason in (Reason.MEASURE, Reason.WORD_SCALE, Reason.RANK)
    return (ordered or _is_sentence(summary)) and not is_background(summary)


def _is_sentence(summary: NumberSummary) -> bool:
    return len(summary.words.split()) >= _SENTENCE and not _OWN_FACT.match(summary.words)


def _is_flag(reason: Reason, summary: NumberSummary | None) -> bool:
    """A flag in a numbered series was judged a measure, since it might have been a pixel."""
    return reason is Reason.FLAG or bool(reason is Reason.MEASURE and summary and summary.is_flag)


def _is_count(summary: NumberSummary) -> bool:
    return summary.whole and summary.span[0] == 0 and not is_background(summary)


def _scale_of(name: str, evidence: Evidence) -> tuple[float, float]:
    """The ends of a column's scale. Words show an end even if nobody chose it."""
    low, high = evidence.numbers[name].span
    words = evidence.codings[name].words
    return (min(low, words[0][1]), max(high, words[-1][1])) if words else (low, high)


def _fits(span: tuple[float, float], scale: tuple[float, float] | None) -> bool:
    return scale is not None and scale[0] <= span[0] and span[1] <= scale[1]


def _are_dummies(flags: list[NumberSummary]) -> bool:
    """Whether flags spell out categories, a column for each value, and so exclude each other."""
    raised = (flag.values == flag.span[1] for flag in flags)
    exclusive = sum(len(a) == len(b) and not np.any(a & b) for a, b in pairwise(raised))
    return exclusive > len(flags) / 3


def _like_categories(evidence: Evidence, reasons: dict[str, Reason]) -> list[str]:
    """Text columns with the same few answers, in words whose order is not known."""
    alike = defaultdict(list)
    for name, reason in reasons.items():
        if reason is Reason.CATEGORY:
            alike[frozenset(as_categories(evidence.sample[name])[1])].append(name)
    shared = [a for a, names in alike.items() if len(names) >= BATTERY and len(a) <= TOP_OF_SCALE]
    return [
        name
        for answers, names in alike.items()
        if any(answers <= scale for scale in shared)
        for name in names
    ]
