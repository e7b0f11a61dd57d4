"""Choosing k, and how far to trust it."""
