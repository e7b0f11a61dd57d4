"""Draw a result; never fit. Each function takes a result and `ax=None`, and returns the Axes."""

from kmeans_toolkit.plots.clusters import (
    confusion,
    curves,
    distributions,
    histogram,
    profiles,
    separation,
    sizes,
)
from kmeans_toolkit.plots.criteria import (
    calinski_harabasz,
    dips,
    elbow,
    gap,
    information_loss,
    silhouette,
    silhouette_rows,
    splits,
)
from kmeans_toolkit.plots.images import centre_images, sample_images
from kmeans_toolkit.plots.scatter import pairplot, pca

__all__ = [
    "calinski_harabasz",
    "centre_images",
    "confusion",
    "curves",
    "dips",
    "distributions",
    "elbow",
    "gap",
    "histogram",
    "information_loss",
    "pairplot",
    "pca",
    "profiles",
    "sample_images",
    "separation",
    "silhouette",
    "silhouette_rows",
    "sizes",
    "splits",
]
