"""How anchors show themselves in a notebook."""

from kmeans_toolkit.applications.boxes import sections
from kmeans_toolkit.applications.boxes.anchors import Anchors
from kmeans_toolkit.sections.summaries import brief


def of_anchors(anchors: Anchors) -> str:
    return brief(sections.answer(anchors), sections.shapes(anchors).body[0])
