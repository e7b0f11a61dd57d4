"""Colour quantization and segmentation of pictures."""
