"""Estimates and tests on weighted rows. Weights are sampling weights: each row is one observation."""
