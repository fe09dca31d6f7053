"""Attributions for a whole portfolio: computing them, storing them, and summing them up for the card."""
