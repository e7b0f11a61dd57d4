"""From a table to a cluster report. Each name loads on first use, which keeps the import quick."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Analysis": "analysis.result",
    "InputError": "errors",
    "KMeans": "estimator",
    "Metric": "engine.rows",
    "Model": "model",
    "Options": "options",
    "analyze": "analysis.pipeline",
    "anchors": "domains.anchoring",
    "choose_k": "selection.choice",
    "cluster_documents": "domains.documents",
    "compare_inits": "selection.starts",
    "compare_palettes": "domains.colours",
    "example_genes": "domains.genes",
    "explore": "explorer",
    "poker_hands": "domains.poker",
    "quantize": "domains.colours",
    "read_table": "tables.reading",
    "report": "reporting.build",
    "segment": "domains.segmentation",
    "silhouettes": "selection.silhouette",
    "trace": "selection.tracing",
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
