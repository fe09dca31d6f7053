"""The background as the samplers see it: one row of numbers per column, with categories as codes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from governance.attribution.players import Players
from governance.errors import InputError
from governance.models.base import Floats, Model
from governance.models.columns import numbers, plain_text

Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
INFLUENCE_BINS = 10


@dataclass(frozen=True)
class Background:
    """Weighted rows and their scores.

    `levels` holds the categories of each categorical column, by position and commonest first. A missing
    category is a level like any other, named None.
    """

    frame: pd.DataFrame
    weights: Floats
    scores: Floats
    players: Players
    levels: dict[int, list[str | None]]

    @classmethod
    def of(cls, model: Model, frame: pd.DataFrame, players: Players, weights: Floats, scores: Floats) -> "Background":
        declared = model.features or [str(name) for name in players.columns]
        levels = {}
        for at, (_, column) in enumerate(frame.items()):
            ordered = column.dtype.kind in "mM" or pd.api.types.infer_dtype(column) in NUMBERS
            if declared[at] in model.categorical or not ordered:
                codes, labels = _spelled(column)
                shares = np.bincount(codes, weights, len(labels))
                levels[at] = [labels[code] for code in np.argsort(-shares, kind="stable") if shares[code] > 0]
        return cls(frame, weights, scores, players, levels)

    def __len__(self) -> int:
        return len(self.frame)

    def subset(self, rows: Indices, weights: Floats | None = None) -> "Background":
        weights = self.weights[rows] if weights is None else weights
        return replace(self, frame=self.frame.iloc[rows], weights=weights / weights.sum(), scores=self.scores[rows])

    def thinned(self, most: int | None, seed: int) -> "Background":
        """At most `most` rows, spread evenly over the scores so that their mean stays close to the base."""
        if most is None or len(self) <= most:
            return self
        cumulative = np.cumsum(self.weights[self.by_score])
        points = (np.arange(most) + np.random.default_rng(seed).random(most)) / most * cumulative[-1]
        rows, counts = np.unique(self.by_score[np.searchsorted(cumulative, points)], return_counts=True)
        return self.subset(rows, counts.astype(np.float64))

    @cached_property
    def by_score(self) -> Indices:
        """The rows from the lowest score to the highest, on the output that varies most."""
        return np.argsort(self.scores[:, self.scores.std(axis=0).argmax()], kind="stable")

    @cached_property
    def matrix(self) -> Floats:
        return self.encode(self.frame)

    def encode(self, rows: pd.DataFrame) -> Floats:
        """(columns, rows). NaN is a missing number, or a category that the background lacks."""
        matrix = np.empty((len(self.players.columns), len(rows)))
        for at, name in enumerate(self.players.columns):
            column = rows[name]
            if at in self.levels:
                known = {label: code for code, label in enumerate(self.levels[at])}
                codes, labels = _spelled(column)
                matrix[at] = np.array([known.get(label, np.nan) for label in labels])[codes]
            elif column.dtype.kind in "mM":
                matrix[at] = np.where(column.isna(), np.nan, column.dt.as_unit("us").astype("int64"))
            else:
                matrix[at] = numbers(column, np.float64)
        return matrix

    def require_numbers(self, method: str, matrix: Floats) -> None:
        """Refuse categories, dates and gaps in the encoded rows, which `method` has no way to represent."""
        dated = [at for at, kind in enumerate(self.frame.dtypes) if kind.kind in "mM"]
        gapped = np.flatnonzero(~np.isfinite(matrix).all(axis=1))
        faults: dict[str, Iterable[Any]] = {
            "categories": self.levels,
            "dates": dated,
            "missing or infinite values": gapped,
        }
        for fault, columns in faults.items():
            for at in columns:
                raise InputError(
                    f"The {method} method needs complete numeric columns, but '{self.players.columns[at]}' "
                    f"holds {fault}. Use ctree, which handles them."
                )

    def influential_columns(self, most: int | None) -> Mask:
        """The `most` columns that each best predict the score. Members of a group share one column's claim."""
        n_columns = len(self.matrix)
        if most is None or n_columns <= most:
            return np.ones(n_columns, dtype=np.bool_)
        deviations = (self.scores - self.weights @ self.scores).T * self.weights
        explained = np.zeros(n_columns)
        for at, values in enumerate(self.matrix):
            edges = np.sort(values)[np.arange(1, INFLUENCE_BINS) * len(values) // INFLUENCE_BINS]
            bins = np.searchsorted(np.arange(INFLUENCE_BINS) if at in self.levels else edges, values)
            bins[np.isnan(values)] = INFLUENCE_BINS + 1
            mass = np.maximum(np.bincount(bins, self.weights), 1e-300)
            explained[at] = sum((np.bincount(bins, output) ** 2 / mass).sum() for output in deviations)
        owners = self.players.of_column
        ranking = np.argsort(-explained / np.bincount(owners)[owners], kind="stable")
        return np.isin(np.arange(n_columns), ranking[:most])


def _spelled(column: "pd.Series[Any]") -> tuple[Indices, list[str | None]]:
    """Each value's position in a list of distinct spellings, whose last entry stands for a missing value."""
    found, labels = pd.factorize(column)
    merged, spellings = pd.factorize(np.array([plain_text(label) for label in labels], dtype=object))
    return np.append(merged, len(spellings))[found], [*spellings, None]
