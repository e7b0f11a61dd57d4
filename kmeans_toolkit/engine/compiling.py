"""How every kernel is compiled: free of the GIL, and cached on disk where that is possible."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, event

log = logging.getLogger(__name__)

# Sums may be reordered and fused, but NaN and infinity keep their meaning.
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Callable[..., Any]) -> Any:
    """A compiled function that Python calls."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        compiled._cache = _EngineCache(function)
    return compiled


class _EngineCache(caching.FunctionCache):
    """A cache that expires when any engine file changes. Numba's watches only the kernel's own."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        impl: Any = self._impl
        stamp = impl.locator.get_source_stamp(), _engine_digest()
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, impl.filename_base, stamp)


@cache
def _engine_digest() -> str:
    """A digest of the engine's source, and of every other module that imports this one."""
    engine, digest = Path(__file__).parent, hashlib.sha256()
    for path in sorted(engine.parent.rglob("[!.]*.py")):
        source = path.read_bytes()
        if path.is_relative_to(engine) or __name__.encode() in source:
            digest.update(source)
    return digest.hexdigest()


def helper(function: Callable[..., Any]) -> Any:
    """A function that only kernels call, and that allocates nothing."""
    bare = {
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "_nrt": False,
        "forceinline": True,
    }
    return numba.njit(**(_OPTIONS | bare))(function)


def read_only(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view, so that one compiled version serves every input."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


@cache
def _announce_once() -> None:
    log.info("Compiling the k-means kernels; later runs reuse them")


class _Announcer(event.Listener):
    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("kmeans_toolkit"):
            _announce_once()

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
