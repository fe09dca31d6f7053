"""Checking and normalising what a caller passes to `attribute` and `explainer`."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from governance.errors import InputError, suggest
from governance.models.base import Floats, Model


def choice(name: str, given: str, known: Collection[str]) -> None:
    """Refuse a word that is not among the known ones."""
    if given not in known:
        raise InputError(f"Unknown {name} '{given}'. Use one of: {', '.join(known)}.{suggest(str(given), known)}")


def as_frame(data: Any, name: str, model: Model, like: pd.DataFrame | None = None) -> pd.DataFrame:
    """A DataFrame from a frame, a single row or an array, whose columns are taken in the model's order."""
    if isinstance(data, pd.Series):
        data = data.to_frame().T.infer_objects()
    elif not isinstance(data, pd.DataFrame):
        array = np.atleast_2d(np.asarray(data))
        names = model.features if like is None else model.input_columns(like.columns)
        if array.ndim != 2 or (names is not None and len(names) != array.shape[1]):
            raise InputError(f"`{name}` must be a DataFrame, or an array with one column per input of the model.")
        data = pd.DataFrame(array, columns=names, copy=False)
    if len(data) == 0:
        raise InputError(f"`{name}` has no rows. Give at least one.")
    return data  # type: ignore[no-any-return]


def require_columns(frame: pd.DataFrame, name: str, columns: Collection[Any]) -> None:
    """Refuse a frame that lacks one of the columns."""
    for column in columns:
        if column not in frame.columns:
            hint = suggest(str(column), map(str, frame.columns))
            raise InputError(f"`{name}` has no column '{column}', which the model needs.{hint}")


def normalised_weights(weights: Any, n_rows: int) -> Floats:
    """Background weights that add up to one; equal if none are given."""
    if weights is None:
        return np.full(n_rows, 1 / n_rows)
    array = np.asarray(weights, dtype=np.float64)
    if array.shape != (n_rows,):
        raise InputError(f"`background_weights` needs one weight for each of the {n_rows} background rows.")
    if not np.isfinite(array).all() or (array < 0).any() or not array.any():
        raise InputError("`background_weights` must be finite, not negative, and not all zero.")
    return np.asarray(array / array.sum())
