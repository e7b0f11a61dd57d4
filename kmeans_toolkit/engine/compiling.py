"""How every kernel is compiled: free of the GIL, and cached on disk where that is possible."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.core import event

log = logging.getLogger(__name__)

# Sums may be reordered and fused, but NaN and infinity keep their meaning.
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


def kernel(function: Callable[..., Any]) -> Any:
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return numba.njit(**_OPTIONS)(function)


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
    view.flags.writeable = False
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
