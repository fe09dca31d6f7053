"""Checks of whether the data, the scores and the model itself stay the same."""
