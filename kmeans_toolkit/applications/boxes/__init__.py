"""Anchor boxes for object detectors."""
