"""Exact Shapley values for tree ensembles.

A leaf is reached when each player on its path meets all of that player's conditions. So a leaf is a small
game of its own, and a row matters to it only through the set of players whose conditions the row fails.
"""
