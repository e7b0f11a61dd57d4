"""`kt.criteria`: each criterion for k, on its own."""

from kmeans_toolkit.selection.criteria import *  # noqa: F403
