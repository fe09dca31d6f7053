"""All that starts work: Prefect flows, and the command line."""

from .auditing import audit

__all__ = ["audit"]
