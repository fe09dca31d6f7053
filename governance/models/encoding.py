"""From a user's columns to what a library takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from governance.labels import label_key, label_keys

# Stands for every category that is too rare to be stored, or that training never saw.
OTHER = "(other)"


@dataclass(frozen=True)
class Input:
    name: str
    # The name as the library knows it: XGBoost and LightGBM forbid some characters.
    alias: str
    # None for a number, and for every input of a model that was trained elsewhere.
    categories: list[str] | None = None


def encode(frame: pd.DataFrame, inputs: Sequence[Input]) -> pd.DataFrame:
    """Rows for a model that the audit trained: float64 numbers, and categories in their stored order."""
    return pd.DataFrame({each.alias: _encoded(frame[each.name], each.categories) for each in inputs})


def _encoded(column: pd.Series, categories: list[str] | None) -> pd.Series:
    if categories is None:
        return column.mask(column.isna(), float("nan")).astype("float64")
    keys = label_keys(column)
    codes = keys.map({label_key(category): code for code, category in enumerate(categories)}).astype("float64")
    if OTHER in categories:
        codes = codes.mask(codes.isna() & keys.notna(), categories.index(OTHER))
    encoded = pd.Categorical.from_codes(codes.fillna(-1).astype(int), categories=pd.Index(categories))
    return pd.Series(encoded, index=column.index)
