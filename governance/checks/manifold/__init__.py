"""Checks of rows that cannot exist."""
