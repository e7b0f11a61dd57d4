"""Whether new rows still look like those that a model was made from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from kmeans_toolkit.preparation.features import Preparation, Prepared
from kmeans_toolkit.wording import listed, mention, percent

# A change is reported when it is both large enough to matter and too large to be chance.
_SHARE, DEVIATIONS, _STANDARD_ERRORS = 0.05, 0.25, 3.5
_BLOCK_CELLS = 200_000  # a copy of the whole matrix would be an analysis's peak of memory


@dataclass(frozen=True)
class Baseline:
    """Each prepared feature's mean, spread and share of blanks.

    For a category, they are those of holding its commonest level.
    """

    means: tuple[float, ...]
    spreads: tuple[float, ...]
    blanks: tuple[float, ...]

    def __post_init__(self) -> None:
        if not len(self.means) == len(self.spreads) == len(self.blanks):
            raise ValueError("a baseline's lists must be equally long")
        if not all(map(math.isfinite, self.means + self.spreads + self.blanks)):
            raise ValueError("a baseline must be finite")

    @classmethod
    def of(cls, preparation: Preparation, prepared: Prepared) -> Self:
        rows, count = len(prepared.matrix), len(preparation.numbers)
        numbers, shares = prepared.matrix[:, :count], (prepared.matrix[:, count:] == 0).mean(axis=0)
        means, squares = np.einsum("ij->j", numbers) / rows, np.zeros(count)
        for block in np.array_split(numbers, numbers.size // _BLOCK_CELLS + 1):
            deviations = block - means
            squares += np.einsum("ij,ij->j", deviations, deviations)
        variances = np.append(squares / rows, shares * (1 - shares))
        figures = np.append(means, shares), np.sqrt(variances), prepared.filled.mean(axis=0)
        return cls(*(tuple(figure.tolist()) for figure in figures))


def share_drift(sizes: Mapping[int, int], labels: pd.Series) -> list[str]:
    if labels.empty:
        return []
    before = pd.Series(sizes).sort_index() / sum(sizes.values())
    now = labels.value_counts(normalize=True).astype(float).reindex(before.index, fill_value=0)
    moved = before.index[share_moved(before.to_numpy(), now.to_numpy(), len(labels))]
    changes = [f"cluster {n} from {percent(before[n])} to {percent(now[n])}" for n in moved]
    return [f"Shares have drifted: {listed(changes, limit=6)}."] if changes else []


def column_drift(before: Baseline, preparation: Preparation, prepared: Prepared) -> list[str]:
    if not (rows := len(prepared.matrix)):
        return []
    now, names = Baseline.of(preparation, prepared), [mention(f) for f in preparation.features]
    shifts = np.subtract(now.means, before.means)
    moved = means_moved(before, np.array(now.means), rows)
    ways = np.where(shifts > 0, "higher", "lower").astype(object)
    ways[len(preparation.numbers) :] = "another mix"
    changes = [f"{names[i]} ({ways[i]})" for i in np.flatnonzero(moved)]
    emptier = share_moved(np.array(before.blanks), np.array(now.blanks), rows)
    emptier &= np.greater(now.blanks, before.blanks)
    changes += [f"{names[i]} (more blanks)" for i in np.flatnonzero(emptier)]
    advice = "Check their units, or run a new report with previous set to this model."
    return [f"Columns have drifted: {listed(changes, limit=6)}. {advice}"] if changes else []


def means_moved(before: Baseline, means: np.ndarray, rows: float) -> np.ndarray:
    """Which means have moved enough to matter, and more than chance would in so many rows."""
    limits = max(DEVIATIONS, _STANDARD_ERRORS / rows**0.5) * np.array(before.spreads)
    return abs(means - before.means) > limits + 1e-12


def share_moved(before: np.ndarray, now: np.ndarray, rows: float) -> np.ndarray:
    """Which shares have moved enough to matter, and more than chance would in so many rows."""
    middle = (before + now) / 2
    chance = _STANDARD_ERRORS * np.sqrt(abs(middle * (1 - middle)) / rows)
    return abs(now - before) > np.maximum(_SHARE, chance)
