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
from kmeans_toolkit.plots.images import centre_images, sample_images
from kmeans_toolkit.plots.scatter import pairplot, pca

__all__ = [
    "centre_images",
    "confusion",
    "curves",
    "distributions",
    "histogram",
    "pairplot",
    "pca",
    "profiles",
    "sample_images",
    "separation",
    "sizes",
]
