"""Word a result as HTML."""
