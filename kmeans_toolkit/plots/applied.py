"""The applications' plots that `kt.plots` also names. Only the package's stub refers to this."""

from kmeans_toolkit.applications.genes.plots import heat_map
from kmeans_toolkit.applications.images.plots import centre_images, sample_images
from kmeans_toolkit.applications.poker.plots import hand_grid
from kmeans_toolkit.applications.starts.plots import optima, restarts, start_spreads
from kmeans_toolkit.applications.starts.step_plots import (
    basins,
    lloyd_step,
    lloyd_steps,
    sse_by_step,
)

__all__ = [
    "basins",
    "centre_images",
    "hand_grid",
    "heat_map",
    "lloyd_step",
    "lloyd_steps",
    "optima",
    "restarts",
    "sample_images",
    "sse_by_step",
    "start_spreads",
]
