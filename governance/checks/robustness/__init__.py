"""Checks of how the model copes with imperfect inputs."""
