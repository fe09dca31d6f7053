"""Audits of image classifiers. Only an audit with `task: image` imports this package."""
