"""From a table to a cluster report."""
