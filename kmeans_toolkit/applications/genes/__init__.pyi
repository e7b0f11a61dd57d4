from . import plots as plots
from . import sections as sections
from .synthetic import example as example
