# Written by `python -m kmeans_toolkit.signatures`. Do not edit.
# ruff: noqa: E501
# fmt: off
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pandas import DataFrame

from .analysis.result import Analysis
from .applications.documents.clustering import DocumentClusters
from .explorer import Explorer
from .options import Options as Options

Text: TypeAlias = str | int | PathLike[str]

def analyze(
    source: Any,
    *,
    k: int | Literal['auto'] | str = 'auto',
    k_max: int | Literal['auto'] = 'auto',
    features: Text | Iterable[Text] | None = None,
    exclude: Text | Iterable[Text] = (),
    label: Text | None = None,
    weight: Text | None = None,
    per: Text | None = None,
    amount: Text | None = None,
    categories: Text | Iterable[Text] = (),
    missing: Literal['auto', 'none'] | float | Iterable[float] | Mapping[Any, float | Iterable[float]] = 'auto',
    scale: Literal['auto', 'robust', 'standard', 'none', 'rows'] = 'auto',
    metric: Literal['auto', 'euclidean', 'cosine', 'manhattan', 'kl', 'emd', 'iou'] = 'auto',
    method: Literal['kmeans', 'affinity', 'medoids'] = 'kmeans',
    preference: float | None = None,
    title: Text | None = None,
    unit: Text | None = None,
    names: Text | Iterable[Text] | Mapping[Any, Text] = (),
    show_rows: bool = False,
    shortlist: int | None = None,
    previous: Text | None = None,
    seed: int = 0,
    spark: str | None = None,
    sheet: Text | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: Literal['.', ','] | None = None,
    header: int | Literal['none'] | None = None,
) -> Analysis:
    """Find and describe the groups in a table."""

def cluster_documents(
    source: Any,
    *,
    text: str | None = None,
    metric: Literal['kl', 'cosine'] = 'kl',
    k: int | Literal['auto'] | str = 'auto',
    k_max: int | Literal['auto'] = 'auto',
    label: Text | None = None,
    title: Text | None = None,
    names: Text | Iterable[Text] | Mapping[Any, Text] = (),
    show_rows: bool = False,
    seed: int = 0,
    sheet: Text | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: Literal['.', ','] | None = None,
    header: int | Literal['none'] | None = None,
) -> DocumentClusters:
    """Cluster a folder of text files, a list of texts, or the column `text` of a table."""

def explore(
    source: Any,
    *,
    k: int | Literal['auto'] | str = 'auto',
    k_max: int | Literal['auto'] = 'auto',
    features: Text | Iterable[Text] | None = None,
    exclude: Text | Iterable[Text] = (),
    label: Text | None = None,
    weight: Text | None = None,
    per: Text | None = None,
    amount: Text | None = None,
    categories: Text | Iterable[Text] = (),
    missing: Literal['auto', 'none'] | float | Iterable[float] | Mapping[Any, float | Iterable[float]] = 'auto',
    scale: Literal['auto', 'robust', 'standard', 'none', 'rows'] = 'auto',
    metric: Literal['auto', 'euclidean', 'cosine', 'manhattan', 'kl', 'emd', 'iou'] = 'auto',
    method: Literal['kmeans', 'affinity', 'medoids'] = 'kmeans',
    preference: float | None = None,
    title: Text | None = None,
    unit: Text | None = None,
    names: Text | Iterable[Text] | Mapping[Any, Text] = (),
    show_rows: bool = False,
    shortlist: int | None = None,
    previous: Text | None = None,
    seed: int = 0,
    spark: str | None = None,
    sheet: Text | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: Literal['.', ','] | None = None,
    header: int | Literal['none'] | None = None,
) -> Explorer:
    """Open a panel in which to try settings, name the clusters and write the report."""

def read_table(
    source: Any,
    *,
    sheet: Text | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: Literal['.', ','] | None = None,
    header: int | Literal['none'] | None = None,
) -> DataFrame:
    """Read a file, a bundled name, a frame or an array as a typed DataFrame."""

def report(
    source: Any = None,
    *,
    out: str | PathLike[str] | None = None,
    config: str | PathLike[str] | None = None,
    template: str | PathLike[str] | None = None,
    progress: bool = False,
    k: int | Literal['auto'] | str = 'auto',
    k_max: int | Literal['auto'] = 'auto',
    features: Text | Iterable[Text] | None = None,
    exclude: Text | Iterable[Text] = (),
    label: Text | None = None,
    weight: Text | None = None,
    per: Text | None = None,
    amount: Text | None = None,
    categories: Text | Iterable[Text] = (),
    missing: Literal['auto', 'none'] | float | Iterable[float] | Mapping[Any, float | Iterable[float]] = 'auto',
    scale: Literal['auto', 'robust', 'standard', 'none', 'rows'] = 'auto',
    metric: Literal['auto', 'euclidean', 'cosine', 'manhattan', 'kl', 'emd', 'iou'] = 'auto',
    method: Literal['kmeans', 'affinity', 'medoids'] = 'kmeans',
    preference: float | None = None,
    title: Text | None = None,
    unit: Text | None = None,
    names: Text | Iterable[Text] | Mapping[Any, Text] = (),
    show_rows: bool = False,
    shortlist: int | None = None,
    previous: Text | None = None,
    seed: int = 0,
    spark: str | None = None,
    sheet: Text | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: Literal['.', ','] | None = None,
    header: int | Literal['none'] | None = None,
    **options: Any,
) -> Path:
    """Write a cluster report."""
