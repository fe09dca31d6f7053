"""One interface to fitted models, whichever library made them."""

from governance.models.adapters import adapt
from governance.models.base import Model
from governance.models.files import load_model, save_model

__all__ = ["Model", "adapt", "load_model", "save_model"]
