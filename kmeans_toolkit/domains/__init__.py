"""Whole jobs on data other than an ordinary table."""
