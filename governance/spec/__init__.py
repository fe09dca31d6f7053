"""The audit file and the policy."""
