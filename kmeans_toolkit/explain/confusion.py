"""How the clusters line up with a column of known groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.categories import Categories
from kmeans_toolkit.explain.membership import FEWEST_CELLS, Membership, ratio, too_few
from kmeans_toolkit.explain.statistics import Frequencies


@dataclass(frozen=True, eq=False)
class Confusion:
    """Counts of rows that have a label. The scores are taken before rare labels are pooled."""

    column: str
    table: pd.DataFrame  # label by cluster number
    shares: pd.DataFrame  # likewise, as weighted shares of each cluster
    purity: float
    baseline: float  # the purity of one cluster that holds every row
    adjusted_rand: float
    binned: bool
    sample: pd.Categorical  # the label of each row of the plotting sample

    def shareable_table(self, show_rows: bool) -> pd.DataFrame:
        """`table` without the clusters in which too few rows have a label."""
        table = self.table.loc[:, ~too_few(self.table.sum().to_numpy(), show_rows)]
        return table[table.any(axis=1)]


def compare_with_label(label: pd.Series, members: Membership) -> Confusion | None:
    """`confusion_of` rows that are all at hand, with none of them plotted."""
    classes = Categories.learn(label, banded=True)
    frequencies = Frequencies.of(label, classes, members)
    return confusion_of(label.iloc[:0], classes, frequencies, members.numbers, members.masses)


def confusion_of(
    plotted: pd.Series,
    classes: Categories,
    frequencies: Frequencies,
    numbers: np.ndarray,
    masses: np.ndarray,
) -> Confusion | None:
    """Compare the clusters with a label.

    Parameters
    ----------
    plotted : Series
        The label's cells in the rows that are plotted.
    classes : Categories
    frequencies : Frequencies
        Of those classes, in every row.
    numbers, masses : ndarray
        Each cluster's number and total weight.

    Returns
    -------
    Confusion or None
        None when too few rows have a label for a score to be shared.
    """
    counts = frequencies.counts
    if counts.sum() < FEWEST_CELLS:
        return None
    pooling = classes.pool_rare(counts.sum(axis=0))
    axes = pd.Index(pooling.levels, name=plotted.name), pd.Index(numbers, name="cluster")
    codes = pooling.codes(classes.slots(plotted))
    return Confusion(
        column=str(plotted.name),
        table=pd.DataFrame(pooling.pooled(counts).T, *axes),
        shares=pd.DataFrame(ratio(pooling.pooled(frequencies.masses).T, masses), *axes),
        purity=float(counts.max(axis=1).sum() / counts.sum()),
        baseline=float(counts.sum(axis=0).max() / counts.sum()),
        adjusted_rand=adjusted_rand(counts),
        binned=bool(classes.cuts),
        sample=pd.Categorical.from_codes(codes, pd.Index(pooling.levels)),
    )


def adjusted_rand(counts: np.ndarray) -> float:
    """Hubert and Arabie's adjusted Rand index, from a contingency table."""
    both, down, across, every = (
        sum(n * (n - 1) for n in cells[cells > 1].tolist())  # pairs, in integers of any size
        for cells in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum(keepdims=True))
    )
    room = (down + across) * every - 2 * down * across
    return 2 * (both * every - down * across) / room if room else 1.0
