"""A column cut into bins that can be named in a sentence. Missing values are the last bin."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from governance.checks.measurement import Audited
from governance.data.features import common_categories, is_categorical
from governance.data.rows import Floats, Integers, Rows
from governance.data.tables import is_numeric, is_text
from governance.labels import commonest_spellings, label_key, label_keys
from governance.privacy import SMALLEST_GROUP
from governance.statistics.binning import round_edges
from governance.wording import number


@dataclass(frozen=True)
class Bins:
    column: str
    # A number has edges. A category has the keys of its common values, and one more bin for all the others.
    edges: Floats
    categories: list[str] | None

    @classmethod
    def of(cls, audited: Audited, name: str, rows: Rows, most: int) -> "Bins":
        column = rows.frame[name]
        if is_categorical(column, audited.spec) or name in audited.model.categorical:
            return cls(name, np.empty(0), common_categories(column, rows))
        return cls.of_numbers(name, column.to_numpy(dtype=float), most)

    @classmethod
    def of_numbers(cls, name: str, values: Floats, most: int) -> "Bins":
        return cls(name, round_edges(values[~np.isnan(values)], most, SMALLEST_GROUP), None)

    @property
    def missing(self) -> int:
        return len(self.edges if self.categories is None else self.categories) + 1

    @property
    def size(self) -> int:
        return self.missing + 1

    def assign(self, frame: pd.DataFrame) -> Integers:
        column = frame[self.column]
        if self.categories is None:
            return self.assign_numbers(column.to_numpy(dtype=float))
        codes, distinct = pd.factorize(column)
        place = {key: position for position, key in enumerate(self.categories)} | {None: self.missing}
        places = [place.get(key, len(self.categories)) for key in label_keys(pd.Series(distinct))]
        return np.array([*places, self.missing], dtype=np.intp)[codes]

    def assign_numbers(self, values: Floats) -> Integers:
        return np.where(np.isnan(values), self.missing, np.searchsorted(self.edges, values, side="right"))

    def describe(self, audited: Audited, first: int, last: int) -> str:
        """A run of bins as a condition, such as "Income is under 20,000"."""
        return f"{audited.spec.label(self.column)} is {self._values(audited, first, last)}"

    def _values(self, audited: Audited, first: int, last: int) -> str:
        if first == self.missing:
            return "missing"
        if self.categories is not None:
            if first == len(self.categories):
                return "a rare category"
            declared = {label_key(code): text for code, text in (audited.spec.entry(self.column).values or {}).items()}
            names = commonest_spellings(audited.dataset.train.frame[self.column]) | declared
            return f"“{names.get(self.categories[first], self.categories[first])}”"
        ends = [None, *(number(edge, digits=9) for edge in self.edges), None]
        low, high = ends[first], ends[last + 1]
        if low and high:
            return f"from {low} to under {high}"
        return f"{low} or more" if low else f"under {high}" if high else "present"


def comparable_columns(audited: Audited) -> list[str]:
    """The inputs that hold numbers or categories. For a vendor's score: the columns that have no other role."""
    frame = audited.dataset.train.frame
    return [name for name in audited.dataset.features if is_numeric(frame[name]) or is_text(frame[name])]
