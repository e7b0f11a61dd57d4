"""The flat view of the prepared rows that keeps most of their variance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kmeans_toolkit.explain.membership import Membership, ratio
from kmeans_toolkit.linear import principal_axes

MOST_CELLS = 2_000_000  # two directions are settled long before this


@dataclass(frozen=True, eq=False)
class Projection:
    """Two principal components. The second is all zeros when there is only one direction."""

    points: np.ndarray  # one per row of the plotting sample
    centres: np.ndarray  # one per cluster
    explained: tuple[float, float]
    loadings: pd.DataFrame  # prepared column by component


def project(
    points: np.ndarray,
    columns: Sequence[str],
    everyone: Membership,
    shown: np.ndarray,
    rng: np.random.Generator,
) -> Projection:
    size = min(len(points), max(MOST_CELLS // points.shape[1], 500))
    chosen = np.sort(rng.choice(len(points), size, replace=False))
    found = principal_axes(points[chosen] if size < len(points) else points, 2)
    flat = points @ found.axes.astype(points.dtype) - found.mean @ found.axes
    return Projection(
        points=flat[shown],
        centres=np.column_stack([ratio(everyone.total(x), everyone.masses) for x in flat.T]),
        explained=(float(found.shares[0]), float(found.shares[1])),
        loadings=pd.DataFrame(found.axes, index=list(columns), columns=["PC1", "PC2"]),
    )


def part(
    mapped: np.ndarray, plain: Projection, everyone: Membership, shown: np.ndarray
) -> Projection:
    """The first two axes of a learned distance. Two clusters need one, so PC1 is the other."""
    lines = mapped[:, :2] - mapped[:, :2].mean(axis=0)
    centres = np.column_stack([ratio(everyone.total(x), everyone.masses) for x in lines.T])
    shares = lines.var(axis=0) / mapped.var(axis=0).sum()
    return Projection(
        points=np.hstack([lines[shown], plain.points])[:, :2],
        centres=np.hstack([centres, plain.centres])[:, :2],
        explained=(float(shares[0]), float(shares[1:].sum())),
        loadings=plain.loadings.iloc[:0],
    )
