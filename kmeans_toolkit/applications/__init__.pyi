from . import boxes as boxes
from . import documents as documents
from . import genes as genes
from . import images as images
from . import poker as poker
from . import starts as starts
