"""From a file to a frame, and back."""
