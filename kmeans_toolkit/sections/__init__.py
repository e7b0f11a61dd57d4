"""Word a result as HTML. Each function takes an analysis, and a notebook shows what it returns."""

from kmeans_toolkit.analysis.headline import headline
from kmeans_toolkit.sections.evidence import confusion, separation
from kmeans_toolkit.sections.figures import images, maps, pairs
from kmeans_toolkit.sections.groups import cards, overview
from kmeans_toolkit.sections.header import answer, summary, warnings
from kmeans_toolkit.sections.layout import Header, Section
from kmeans_toolkit.sections.provenance import appendix, preparation
from kmeans_toolkit.sections.reasons import choice

__all__ = [
    "Header",
    "Section",
    "answer",
    "appendix",
    "cards",
    "choice",
    "confusion",
    "headline",
    "images",
    "maps",
    "overview",
    "pairs",
    "preparation",
    "separation",
    "summary",
    "warnings",
]
