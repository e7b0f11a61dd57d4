"""The applications' sections that `kt.sections` also names. Only its stub refers to this."""

from kmeans_toolkit.applications.images.sections import images

__all__ = ["images"]
