"""Shapley values. Games say what it means for a player to be absent; solvers turn games into values."""

from governance.attribution.api import attribute, explainer
from governance.attribution.base import Attribution, Explainer
from governance.attribution.players import Players

__all__ = ["Attribution", "Explainer", "Players", "attribute", "explainer"]
