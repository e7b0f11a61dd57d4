from . import plots as plots
from . import sections as sections
from .reading import sample_photo as sample_photo
