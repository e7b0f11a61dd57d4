"""From a table to a cluster report.

`__init__.pyi` lists the public names. Each loads on first use, which keeps the import quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
