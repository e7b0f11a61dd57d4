"""The names under which `selection/silhouette.py` still imports `simd.py`."""

from kmeans_toolkit.engine.simd import SIMD_WIDTH as LANES
from kmeans_toolkit.engine.simd import broadcast as repeat
from kmeans_toolkit.engine.simd import load, store
from kmeans_toolkit.engine.simd import sqrt as root

__all__ = ["LANES", "load", "repeat", "root", "store"]
