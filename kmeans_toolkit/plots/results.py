"""Check a plot's argument, and pick its columns, labels and colours."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from kmeans_toolkit.analysis.result import Analysis
from kmeans_toolkit.errors import InputError, unknown
from kmeans_toolkit.explain import Explanation
from kmeans_toolkit.explain.confusion import Confusion
from kmeans_toolkit.plots.style import EVERYONE, LABEL_PALETTE, colour
from kmeans_toolkit.wording import abridge

Result = Analysis | Explanation
Kind = TypeVar("Kind")
By = Literal["cluster", "label"]


@dataclass(frozen=True, eq=False)
class Colouring:
    """The plotted rows, sorted into clusters or into labels."""

    codes: np.ndarray  # each row's place in `names`
    names: list[str]
    colours: list[str]


def require(result: object, kind: type[Kind], source: str = "kt.analyze") -> Kind:
    """`result`, if it is of the kind that the function named by `source` returns."""
    if not isinstance(result, kind):
        raise InputError(
            f"This plot takes the result of {source}, but was given {type(result).__name__}. "
            f"Call {source} first, and pass what it returns."
        )
    return result


def explanation_of(result: Result) -> Explanation:
    return result if isinstance(result, Explanation) else require(result, Analysis).explanation


def confusion_of(result: Result) -> Confusion:
    if (confusion := explanation_of(result).confusion) is None:
        raise InputError("This analysis has no labels to draw. Name a column with label=.")
    return confusion


def cluster_titles(result: Result) -> list[str]:
    return [f"{cluster.number}. {cluster.name}" for cluster in explanation_of(result).clusters]


def column_labels(result: Result, columns: Iterable[str], limit: int = 36) -> list[str]:
    """Short labels for some features, none of which could be taken for another feature's."""
    titles = column_titles(result)
    labels = abridge(titles.values(), limit)
    return [labels[titles[column]] for column in columns]


def column_titles(result: Result) -> dict[str, str]:
    """Each feature's question, if the file gives it one of its own, or else its name."""
    explanation = explanation_of(result)
    titles = {n: explanation.glossary.questions.get(n, n) for n in explanation.profiles.columns}
    uses = Counter(titles.values())
    return {name: title if uses[title] == 1 else name for name, title in titles.items()}


def sampled(result: Result, column: str) -> pd.Series:
    """One numeric feature of the plotted rows, blank in clusters where it is withheld."""
    explanation = explanation_of(result)
    if column not in explanation.deviations:
        raise unknown("numeric feature", column, explanation.deviations.columns)
    values = explanation.sample[column]
    return values.mask(explanation.withheld[column].loc[values.index].to_numpy())


def top_features(result: Result, count: int) -> list[str]:
    """The numeric features that separate the clusters best."""
    if not (columns := explanation_of(result).telling(count)):
        raise InputError("This plot needs a numeric feature. Add one with features=.")
    return columns


def colouring(result: Result, by: By) -> Colouring:
    if by == "cluster":
        explanation = explanation_of(result)
        numbers = explanation.profiles.index
        codes = numbers.get_indexer(explanation.sample.index)
        return Colouring(codes, cluster_titles(result), [colour(number) for number in numbers])
    if by != "label":
        raise unknown("colouring", by, ["cluster", "label"])
    labels = confusion_of(result).sample
    names = list(abridge(labels.categories, 24).values())
    colours = [colour(place + 1, LABEL_PALETTE) for place in range(len(names))]
    if labels.isna().any():
        names, colours = [*names, "no label"], [*colours, EVERYONE]
    return Colouring(labels.codes % len(names), names, colours)
