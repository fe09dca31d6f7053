"""Checks measure; `judging` turns their measurements into findings under the policy."""
