"""Audit a model on a whole portfolio and issue a versioned PDF model card."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from governance.attribution.api import attribute

__all__ = ["attribute"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without NumPy, pandas or Numba.
    if name == "attribute":
        from governance.attribution.api import attribute

        return attribute
    raise AttributeError(f"module 'governance' has no attribute '{name}'")
