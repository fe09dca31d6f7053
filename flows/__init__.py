"""All that starts work: Prefect flows, and the command line."""

from .auditing import audit
from .monitoring import monitor

__all__ = ["audit", "monitor"]
