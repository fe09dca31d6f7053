"""Checks of how the model treats protected groups."""
