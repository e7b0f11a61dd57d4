"""From a table to a cluster report. Each name loads on first use, which keeps the import quick."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Analysis": "analysis",
    "InputError": "errors",
    "KMeans": "estimator",
    "Metric": "engine.rows",
    "Model": "model",
    "Options": "options",
    "analyze": "analysis",
    "choose_k": "selection.choice",
    "compare_inits": "selection.starts",
    "explore": "explorer",
    "read_table": "tables.reading",
    "report": "reporting.build",
    "silhouettes": "selection.silhouette",
    "trace": "selection.tracing",
}
_PACKAGES = ("plots", "reporting", "sections")

__all__ = [*_HOMES, *_PACKAGES]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
