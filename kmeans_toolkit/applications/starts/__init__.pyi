from . import plots as plots
from . import sections as sections
from .comparison import compare_on_table as compare_on_table
