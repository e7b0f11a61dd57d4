"""Whole jobs other than a table's report. Each folder can be deleted without touching the core."""
