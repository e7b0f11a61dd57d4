from . import plots as plots
from . import sections as sections
from .hands import example as example
from .names import hand_names as hand_names
