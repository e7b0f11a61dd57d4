"""Time courses of gene expression."""
