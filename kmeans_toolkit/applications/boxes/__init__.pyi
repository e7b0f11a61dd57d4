from . import plots as plots
from . import sections as sections
from .reading import generated_boxes as generated_boxes
