"""Word a result as HTML. Each function takes an analysis, and a notebook shows what it returns."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
