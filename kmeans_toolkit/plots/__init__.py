"""Draw a result; never fit. Each function takes a result and `ax=None`, and returns the Axes."""

from kmeans_toolkit.applications.starts.plots import optima, restarts, start_spreads
from kmeans_toolkit.applications.starts.step_plots import (
    basins,
    lloyd_step,
    lloyd_steps,
    sse_by_step,
)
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
from kmeans_toolkit.plots.series import cluster_curve, hand_grid, heat_map

__all__ = [
    "basins",
    "calinski_harabasz",
    "centre_images",
    "cluster_curve",
    "confusion",
    "curves",
    "dips",
    "distributions",
    "elbow",
    "gap",
    "hand_grid",
    "heat_map",
    "histogram",
    "information_loss",
    "lloyd_step",
    "lloyd_steps",
    "optima",
    "pairplot",
    "pca",
    "profiles",
    "restarts",
    "sample_images",
    "separation",
    "silhouette",
    "silhouette_rows",
    "sizes",
    "splits",
    "sse_by_step",
    "start_spreads",
]
