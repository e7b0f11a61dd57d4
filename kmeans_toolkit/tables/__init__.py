"""Files and columns."""
