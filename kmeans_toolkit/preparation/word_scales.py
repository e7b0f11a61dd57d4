"""Columns of answers in words, and the number that each answer stands for."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.preparation.answer_words import Order, is_no_answer, order_of
from kmeans_toolkit.preparation.cleaning import as_categories, as_numbers, holds_numbers

BATTERY = 3  # questions on one scale; two columns can share a range by chance
_MOST_SPELLINGS = 30  # eleven steps, and room for other capitals and refusals
_FEWEST_STEPS = 4  # fewer may be one half of a scale on which people agree
_SHORT_SCALE = range(-10, 11)
_TYPOS = 0.02  # the share of a column's answers that may fit no step

Words = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class WordScale:
    """The number for each answer in a column, lowest first. Any other text is missing.

    Case and surrounding spaces do not count, and a step may be given in digits.
    """

    name: str
    answers: Words

    def __post_init__(self) -> None:
        if not self.answers or not all(math.isfinite(number) for _, number in self.answers):
            raise ValueError("a scale needs answers, each with a finite number")

    def numbers(self, cells: pd.Series) -> np.ndarray:
        """Each cell's number, or NaN."""
        if holds_numbers(cells):
            return as_numbers(cells)
        positions, texts = as_categories(cells)
        low, high = self.answers[0][1], self.answers[-1][1]
        known = {str(step): float(step) for step in _SHORT_SCALE if low <= step <= high}
        known |= {text.lower(): number for text, number in self.answers}
        return np.array([*(known.get(text.lower(), np.nan) for text in texts), np.nan])[positions]

    def words(self, cells: pd.Series) -> pd.Series:
        """Each cell's words. A number that has none is written out."""
        positions, texts = as_categories(cells)
        known = {f"{number:.15g}": text for text, number in self.answers}
        words = np.array([*(known.get(text, text) for text in texts), None], object)
        return pd.Series(words[positions], cells.index, name=cells.name)


def find_word_scales(columns: Mapping[str, pd.Series]) -> dict[str, Words]:
    """Number the answers of the text columns that have an order, as a questionnaire would.

    Steps count from 1, no and yes are 0 and 1, and an answer such as "5 - Very much" keeps its
    own number. A column in which nobody chose some step takes that step from its neighbours.

    Parameters
    ----------
    columns : mapping of str to Series

    Returns
    -------
    dict
        The answers and their numbers, for each column that is a scale.
    """
    families: dict[str, dict[str, Order]] = defaultdict(dict)
    for name, cells in columns.items():
        if order := _column_order(cells):
            families[order.family][name] = order
    scales: dict[str, Words] = {}
    for family in families.values():
        if len(family) < BATTERY and any(order.needs_battery for order in family.values()):
            continue
        for orders in _by_scale(family):
            scales |= _numbered(orders)
    return scales


def _column_order(cells: pd.Series) -> Order | None:
    positions, texts = as_categories(cells)
    if len(texts) > _MOST_SPELLINGS:
        return None
    counts = zip(texts, np.bincount(positions[positions >= 0]).tolist(), strict=True)
    given = Counter({text: count for text, count in counts if not is_no_answer(text)})
    if len(given) == len(texts) and all(map(str.isdecimal, texts)):
        return None  # digits that were kept as text on purpose
    answers, spare = [text for text, _ in given.most_common()], _TYPOS * given.total()
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        steps = [str(step).strip() for step in cells.dtype.categories]
        places = {step: float(at) for at, step in enumerate(steps, 1) if not is_no_answer(step)}
        return Order(repr(steps), places, "ranked") if len(answers) > 1 else None
    while len(answers) > 1 and spare >= 0:
        if (order := order_of(answers)) and len({*order.places.values()}) > 1:
            return order
        spare -= given[answers.pop()]
    return None


def _by_scale(family: dict[str, Order]) -> list[dict[str, Order]]:
    """Set apart batteries in like words, such as one of five steps and one of seven."""
    steps = {name: frozenset(order.places.values()) for name, order in family.items()}
    uses = Counter(steps.values())
    every = frozenset[float]().union(*uses)

    def is_whole_scale(own: frozenset[float]) -> bool:
        wider = own.union(*filter(own.issubset, uses))
        has_ends = {min(wider), max(wider)} <= own
        return uses[own] >= BATTERY and has_ends and _FEWEST_STEPS <= len(own) <= len(every) - 2

    shortest_first = [*sorted(filter(is_whole_scale, uses), key=len), every]
    scales: dict[frozenset[float], dict[str, Order]] = defaultdict(dict)
    for name, own in steps.items():
        scales[next(filter(own.issubset, shortest_first))][name] = family[name]
    return list(scales.values())


def _numbered(orders: dict[str, Order]) -> dict[str, Words]:
    if all(order.steps == "as placed" for order in orders.values()):
        return {name: _lowest_first(order.places) for name, order in orders.items()}
    places = {text: at for order in orders.values() for text, at in order.places.items()}
    steps = {*places.values()}
    mirrored = steps | {-step for step in steps}
    # One step that nobody chose is a gap. More would be a guess at another scale.
    if any(order.steps == "mirrored" for order in orders.values()):
        steps = mirrored if len(mirrored) == len(steps) + 1 > 4 else steps
    ranks = {step: float(rank) for rank, step in enumerate(sorted(steps), 1)}
    return dict.fromkeys(orders, _lowest_first({text: ranks[at] for text, at in places.items()}))


def _lowest_first(numbers: Mapping[str, float]) -> Words:
    return tuple(sorted(numbers.items(), key=lambda answer: answer[1]))
