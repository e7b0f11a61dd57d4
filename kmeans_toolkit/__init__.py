"""From a table to a cluster report. Each name loads on first use, which keeps the import quick."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Analysis": "analysis.result",
    "InputError": "errors",
    "KMeans": "estimator",
    "Metric": "engine.rows",
    "Model": "model.saved",
    "Options": "options",
    "analyze": "analysis.pipeline",
    "anchors": "applications.boxes.anchors",
    "choose_k": "selection.choice",
    "cluster_documents": "applications.documents.clustering",
    "compare_inits": "applications.starts.comparison",
    "compare_palettes": "applications.images.colours",
    "example_genes": "applications.genes.example",
    "explore": "explorer",
    "poker_hands": "applications.poker.hands",
    "quantize": "applications.images.colours",
    "read_table": "reading.table",
    "report": "reporting.build",
    "segment": "applications.images.segmentation",
    "silhouettes": "selection.silhouette",
    "trace": "applications.starts.tracing",
}
_PACKAGES = {
    "criteria": "selection.criteria",
    "plots": "plots",
    "reporting": "reporting",
    "sections": "sections",
}

__all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{_PACKAGES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
