"""How answers may be written, as lookup tables for engines that lack Python's text functions.

The preparation itself is asked what each spelling means, so the tables cannot disagree with it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from kmeans_toolkit.model.saved import Model
from kmeans_toolkit.preparation.features import CategoryFeature
from kmeans_toolkit.preparation.word_scales import WordScale
from kmeans_toolkit.reading.ticks import TICKS

FLAGS = {"true": 1, "false": 0}


@dataclass(frozen=True)
class Spellings:
    """A category's codes for trimmed text. Try them in this order, and then take `other`."""

    exact: dict[str, int]  # only levels that lower case would confuse
    lowered: dict[str, int]
    whole: dict[str, int]  # by the number that the text stands for
    other: int

    @classmethod
    def of(cls, category: CategoryFeature) -> Self:
        levels, other = category.levels, len(category.levels)

        def codes(texts: list[str]) -> dict[str, int]:
            found = category.encode(pd.Series(texts)).tolist()
            return {text: code for text, code in zip(texts, found, strict=True) if code != other}

        lowered = codes([*_lowered(levels), *FLAGS])
        digits = [str(int(level)) for level in levels if re.fullmatch(r"-?[0-9]{1,15}", level)]
        exact = {
            level: code
            for code, level in enumerate(levels)
            if any(lowered.get(key, code) != code for key in _lowered([level]))
        }
        return cls(exact, lowered, codes([*digits, "0", "1"]), other)


def is_tick_box(model: Model, name: str) -> bool:
    """Whether a number is read as 0 if it is blank or says no, and otherwise as 1."""
    in_words = (scale.name for scale in model.preparation.word_scales)
    return model.units.get(name) == TICKS and name not in in_words


def scale_numbers(scale: WordScale) -> dict[str, float]:
    """The number for each trimmed, lowered text that has one."""
    digits = [f"{step}{ending}" for ending in ("", ".0") for step in range(-10, 11)]
    texts = [*_lowered(text for text, _ in scale.answers), *digits]
    return pd.Series(scale.numbers(pd.Series(texts)), texts).dropna().to_dict()


def _lowered(texts: Iterable[str]) -> list[str]:
    """What LOWER makes of each text in its usual capitals. Some engines only lower A to Z."""
    forms = [f for t in texts for f in (t, t.lower(), t.upper(), t.title(), t.capitalize())]
    only_ascii = (form.encode().lower().decode() for form in forms)
    return list(dict.fromkeys([*map(str.lower, forms), *only_ascii]))
