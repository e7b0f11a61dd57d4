"""Ways of starting Lloyd's algorithm, compared and traced."""
