"""Which rows belong to which cluster, and samples that leave no cluster out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

FEWEST_CELLS = 3  # one cell is its own mean, and of two, each owner can work out the other


@dataclass(frozen=True, eq=False)
class Membership:
    """Some of a table's rows, each with its cluster and how much it counts."""

    numbers: np.ndarray  # the cluster numbers, ascending
    rows: np.ndarray  # positions in the table
    codes: np.ndarray  # each row's place in `numbers`
    weights: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, weights: np.ndarray | None) -> Self:
        numbers = np.unique(labels)
        weights = np.ones(len(labels)) if weights is None else np.asarray(weights, dtype=float)
        return cls(numbers, np.arange(len(labels)), np.searchsorted(numbers, labels), weights)

    @property
    def k(self) -> int:
        return len(self.numbers)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=self.k)

    @cached_property
    def masses(self) -> np.ndarray:
        return self.total(1.0)

    def total(self, values: np.ndarray | float) -> np.ndarray:
        """The weighted sum in each cluster of `values`, or of each of their lines."""
        return self._sums(self.weights * values)

    def count(self, holds: np.ndarray) -> np.ndarray:
        """Likewise, how many rows meet a test and have some weight."""
        if holds.ndim > 1 and holds.all():  # as in most tests for blanks
            return np.tile(self.count(np.ones(len(self.codes), bool)), (len(holds), 1))
        return self._sums(holds & (self.weights > 0)).astype(int)

    def _sums(self, values: np.ndarray) -> np.ndarray:
        k = self.k
        sums = [np.bincount(self.codes, line, k) for line in np.atleast_2d(values)]
        return np.reshape(sums, (*values.shape[:-1], k))

    def tally(self, levels: np.ndarray, count: int, *, weighted: bool = True) -> np.ndarray:
        """A cluster-by-level table, leaving out the rows whose level is -1."""
        cells = self.codes * (count + 1) + levels + 1
        table = np.bincount(cells, self.weights if weighted else None, self.k * (count + 1))
        return table.reshape(self.k, count + 1)[:, 1:]

    def sample(self, size: int, at_least: int, rng: np.random.Generator) -> Self:
        """A stratified sample of about `size` rows, `at_least` per cluster, weighted to match."""
        proportional = np.ceil(self.sizes * size / len(self.rows)).astype(int)
        quotas = np.minimum(np.maximum(proportional, at_least), self.sizes)
        drawn = [
            rng.choice(np.flatnonzero(self.codes == code), quota, replace=False)
            for code, quota in enumerate(quotas)
        ]
        chosen = rng.permutation(np.concatenate(drawn))
        codes = self.codes[chosen]
        weights = self.weights[chosen] * (self.sizes / quotas)[codes]
        return type(self)(self.numbers, self.rows[chosen], codes, weights)


def too_few(cells: np.ndarray, show_rows: bool) -> np.ndarray:
    """Where a figure that rests on this many cells must be left out of what is shared."""
    return cells < (1 if show_rows else FEWEST_CELLS)


def ratio(top: np.ndarray | float, bottom: np.ndarray | float) -> np.ndarray:
    """Division that gives NaN, quietly, where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)
