"""The facts that matter most to a reader: an outcome by cluster, and who holds an amount."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.banner import EVERYONE
from kmeans_toolkit.explain.confusion import Confusion
from kmeans_toolkit.explain.profiles import NumberProfile, Profile, is_yes_or_no
from kmeans_toolkit.wording import Notation, percent

REPRODUCED = 0.5  # from this adjusted Rand index, two values are classes that the clusters found


@dataclass(frozen=True)
class Outcome:
    """A rate or a mean in each cluster, of a column that had no say in the clustering.

    Attributes
    ----------
    column : str
    level : str or None
        The value whose rate this is: the yes, or else the rarer of two. None for a mean.
    is_flag : bool
        Whether the values are yes and no, so that the column's name alone says what is counted.
    values : mapping
        By cluster number, highest first, without those that have too few rows to be shared.
    overall : float
    bases, marks : mapping
        By cluster number, as in `Analysis.banner`.
    notation : Notation or None
        Of a mean; see `write`.
    """

    column: str
    level: str | None
    is_flag: bool
    values: Mapping[int, float]
    overall: float
    bases: Mapping[int, int]
    marks: Mapping[int, int]
    notation: Notation | None

    @property
    def highest(self) -> int:
        return next(iter(self.values))

    @property
    def lowest(self) -> int:
        return list(self.values)[-1]

    @property
    def differs(self) -> bool:
        """Whether any cluster differs from the rest beyond chance."""
        return any(self.marks.values())

    def write(self, value: float) -> str:
        return self.notation.write(value) if self.notation else percent(value)


def find_outcome(
    candidates: Sequence[Profile], banner: pd.DataFrame, confusion: Confusion | None
) -> Outcome | None:
    """The first of these columns that is an amount or has two values, and is not a class."""
    for profile in candidates:
        if isinstance(profile, NumberProfile):
            level, flag, notation = "", False, profile.notation
        elif len(profile.levels) == profile.named == 2 and not _is_class(profile.levels, confusion):
            level = str(banner["complement"].loc[profile.name].idxmin())
            flag, notation = is_yes_or_no(profile.levels), None
        else:
            continue
        line = profile.name, level
        figures, bases, marks = (banner[part].loc[line] for part in ("value", "base", "mark"))
        values = figures.drop(EVERYONE).dropna().sort_values(ascending=False, kind="stable")
        if len(values) > 1 and np.isfinite(overall := float(figures[EVERYONE])):
            return Outcome(
                *(profile.name, level or None, flag, values.to_dict(), overall),
                *(bases.drop(EVERYONE).to_dict(), marks.to_dict(), notation),
            )
    return None


def _is_class(levels: Sequence[str], confusion: Confusion | None) -> bool:
    worded = is_yes_or_no(levels) and not levels[0].isdigit()
    return not worded and confusion is not None and confusion.adjusted_rand >= REPRODUCED
