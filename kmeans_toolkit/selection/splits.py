"""A mixture turned into k-means on mapped rows, and the evidence that its clusters are groups."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

import numpy as np

from kmeans_toolkit.selection.dips import CLEAR, DEEP, EVIDENT, Dip, each_dip

_CARVING = 8  # the strength that a search finds in pure noise, for each axis per row


@dataclass(frozen=True, eq=False)
class Split:
    """Clusters in a distance of their own. Rows are those that the learner used."""

    space: np.ndarray  # the axes that were searched, which all splits share
    discriminants: np.ndarray  # within that space
    centres: np.ndarray  # on the discriminants
    labels: np.ndarray  # of the evidence's rows
    seed: int
    log_likelihood: float
    components: int  # in the mixture, where handfuls of far rows have their own
    from_k_means: bool
    explained: float  # the variance between its clusters, as a share of that under plain k-means
    tested: tuple[np.ndarray, np.ndarray, np.ndarray] = field(repr=False)  # see `each_dip`

    @property
    def k(self) -> int:
        return len(self.centres)

    @property
    def axes(self) -> np.ndarray:
        """A row for each column of the points, and a column for each discriminant."""
        return self.space @ self.discriminants

    @cached_property
    def _dips(self) -> tuple[list[Dip], Iterator[Dip]]:
        return [], each_dip(*self.tested)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_dips"}

    def dips(self) -> Iterator[Dip]:
        """Measured only as they are asked for, since most splits fail at their first."""
        known, rest = self._dips
        yield from known
        for dip in rest:
            known.append(dip)
            yield dip

    def support(self, dip: Dip) -> float:
        """A dip's strength, less what learning the distance would find by chance."""
        return dip.strength - _CARVING * self.tested[0].shape[1] / dip.rows

    def reaches(self, least: float) -> bool:
        return all(self.support(dip) >= least for dip in self.dips())

    @property
    def is_clear(self) -> bool:
        return self.reaches(CLEAR) and self.shallowest <= DEEP

    @property
    def shows_groups(self) -> bool:
        """Chance may leave one dip, but hardly several, so each of several may be fainter."""
        depths = (dip.depth for dip in self.dips())
        return self.reaches(max(CLEAR - np.log(self.k - 1), EVIDENT)) and median(depths) <= DEEP

    @property
    def weakest(self) -> Dip:
        return min(self.dips(), key=self.support)

    @property
    def shallowest(self) -> float:
        return max(dip.depth for dip in self.dips())

    @property
    def mean_support(self) -> float:
        """Capped, so that one wide gap does not make up for a missing dip."""
        return float(np.mean([min(self.support(dip), 2 * CLEAR) for dip in self.dips()]))
