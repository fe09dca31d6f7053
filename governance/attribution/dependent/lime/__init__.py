"""LIME: a linear surrogate and a small tree of rules, each fitted to the model around one row."""

from governance.attribution.dependent.lime.explainer import LimeExplainer, LimeOptions
from governance.attribution.dependent.lime.rules import Condition, Rule, RuleTree

__all__ = ["Condition", "LimeExplainer", "LimeOptions", "Rule", "RuleTree"]
