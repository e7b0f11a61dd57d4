"""Whole jobs other than a table's report. Each folder can be deleted without touching the core."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
