"""Draw a result; never fit. Each function takes a result and `ax=None`, and returns the Axes."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:  # the layers in pyproject.toml expect this import; `applied` does the real ones
    import kmeans_toolkit.applications.images  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
