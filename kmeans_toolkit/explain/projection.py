"""The flat view of the prepared rows that keeps most of their variance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from kmeans_toolkit.explain.membership import Membership, ratio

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
    fitted = points[np.sort(rng.choice(len(points), size, replace=False))].astype(float)
    axes, explained = np.zeros((2, points.shape[1])), np.zeros(2)
    if np.ptp(fitted, axis=0).any():
        count = min(2, *fitted.shape)
        pca = PCA(count, random_state=int(rng.integers(2**32)))
        pca.fit((fitted - fitted.mean(axis=0)) / np.ptp(fitted, axis=0).max())
        axes[:count], explained[:count] = pca.components_, pca.explained_variance_ratio_
    flat = points @ axes.T.astype(points.dtype) - fitted.mean(axis=0) @ axes.T
    return Projection(
        points=flat[shown],
        centres=np.column_stack([ratio(everyone.total(x), everyone.masses) for x in flat.T]),
        explained=(float(explained[0]), float(explained[1])),
        loadings=pd.DataFrame(axes.T, index=list(columns), columns=["PC1", "PC2"]),
    )
