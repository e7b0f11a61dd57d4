"""How palettes and segments show themselves in a notebook."""

from kmeans_toolkit.applications.images import sections
from kmeans_toolkit.applications.images.colours import Palettes
from kmeans_toolkit.applications.images.segmentation import Segmentation
from kmeans_toolkit.sections.summaries import brief


def of_palettes(result: Palettes) -> str:
    return brief(sections.palette_answer(result), *sections.palettes(result).body)


def of_segmentation(result: Segmentation) -> str:
    return brief(sections.segment_answer(result), sections.segments(result).body[0])
