"""Checks of the attributions themselves."""
