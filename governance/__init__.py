"""Audit a model on a whole portfolio and issue a versioned PDF model card."""
