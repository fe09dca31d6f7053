"""When two spellings of a label or a column name mean the same thing."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

MISSING_MARKERS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null"})
_WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")
_BOOLEANS = {"true": "1", "false": "0"}


def label_text(value: object) -> str:
    """A label as people write it: a code that became a float beside missing values is 1, not 1.0."""
    return _WHOLE_NUMBER.sub(r"\1", " ".join(str(value).split()))


def label_key(value: object) -> str:
    """What is left of a label without letter case, spacing and a closing full stop."""
    key = _folded(label_text(value))
    key = key.removesuffix(".") or key
    return _BOOLEANS.get(key, key)


def name_key(name: object) -> str:
    """What is left of a column name without letter case and the choice of space or underscore."""
    return _folded(str(name).replace("_", " "))


def _folded(text: str) -> str:
    """One form for text that looks the same: accents composed, and full-width and invisible characters undone."""
    visible = "".join(char for char in text if char.isspace() or unicodedata.category(char) not in ("Cc", "Cf"))
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def map_distinct(column: pd.Series, convert: Callable[[object], object]) -> pd.Series:
    """Convert each distinct value once, which is far cheaper than once per row. Missing stays missing."""
    codes, distinct = pd.factorize(column)
    converted = np.array([*(convert(value) for value in distinct), None], dtype=object)
    return pd.Series(converted[codes], index=column.index, dtype=object)


def label_keys(column: pd.Series) -> pd.Series:
    """The key of each cell, or None where it is missing."""
    return map_distinct(column, label_key)


def commonest_spellings(column: pd.Series) -> dict[str, str]:
    """For each key in the column, its most frequent spelling; sorted as numbers where they are numbers."""
    spellings: dict[str, str] = {}
    for value in column.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
        spellings.setdefault(label_key(value), label_text(value))
    numbers = pd.to_numeric(pd.Series(list(spellings), dtype=object), errors="coerce").fillna(np.inf)
    return {key: spellings[key] for _, key in sorted(zip(numbers, spellings, strict=True))}
