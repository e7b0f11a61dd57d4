"""How the clusters line up with a column of known groups."""

import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from kmeans_toolkit.explain.membership import FEWEST_CELLS, Membership, ratio, too_few
from kmeans_toolkit.explain.profiles import as_floats, pool_rare
from kmeans_toolkit.preparation.cleaning import as_categories, holds_numbers
from kmeans_toolkit.wording import Notation, magnitude

MOST_NUMERIC_CLASSES = 30
BANDS = 5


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


def compare_with_label(
    label: pd.Series, everyone: Membership, shown: np.ndarray
) -> Confusion | None:
    """None when too few rows have a label for a score to be shared."""
    classes = as_periods(label) if is_datetime64_any_dtype(label) else label
    binned = is_a_measure(classes)
    if binned:
        classes = _bands(as_floats(classes))
    exact = as_categories(classes)[0]
    known = exact >= 0
    if known.sum() < FEWEST_CELLS:
        return None
    codes, levels, _ = pool_rare(classes)
    counts = contingency_matrix(exact[known], everyone.codes[known], sparse=True)
    axes = pd.Index(levels, name=label.name), pd.Index(everyone.numbers, name="cluster")
    return Confusion(
        column=str(label.name),
        table=pd.DataFrame(everyone.tally(codes, len(levels), weighted=False).T, *axes),
        shares=pd.DataFrame(ratio(everyone.tally(codes, len(levels)).T, everyone.masses), *axes),
        purity=float(counts.max(axis=0).sum() / known.sum()),
        baseline=float(counts.sum(axis=1).max() / known.sum()),
        adjusted_rand=_adjusted_rand(exact[known], everyone.codes[known]),
        binned=binned,
        sample=pd.Categorical.from_codes(codes[shown], pd.Index(levels)),
    )


def as_periods(dates: pd.Series) -> pd.Series:
    """Dates as years, or as months when they all fall within one year."""
    years = dates.dt.year
    if years.nunique() > 1:
        return years
    months = dates.dt.month
    return months.map({m: f"{years.max():.0f}-{m:02.0f}" for m in months.dropna().unique()})


def _adjusted_rand(first: np.ndarray, second: np.ndarray) -> float:
    # scikit-learn takes mostly unique labels for a regression target, and warns.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return float(adjusted_rand_score(first, second))


def is_a_measure(label: pd.Series) -> bool:
    """Whether a label's values are amounts, too many to stand for a group each."""
    if not holds_numbers(label):
        return False
    values = label.dropna().unique().astype(float)
    if len(values) <= 2 * BANDS:
        return False
    numbered_classes = np.ptp(values) == len(values) - 1 and values.min() in (0, 1)
    few = len(values) <= (60 if numbered_classes else MOST_NUMERIC_CLASSES)
    return not few or bool((values % 1).any()) or label.count() < BANDS * len(values)


def _bands(values: np.ndarray) -> pd.Series:
    """About equally full bands, cut at round numbers so that no row's own value is given."""
    cuts = np.nanquantile(values, np.arange(1, BANDS) / BANDS)
    cuts = np.unique(cuts.round(1 - magnitude(np.ptp(cuts) or cuts[0])))
    texts = [Notation(0, grouped=bool(abs(cuts).max() >= 1e4)).exact(cut) for cut in cuts]
    names = [f"up to {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f"over {texts[-1]}"]
    return pd.Series(pd.cut(values, [-np.inf, *cuts, np.inf], labels=names))
