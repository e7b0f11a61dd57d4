"""Draw a result; never fit."""
