"""Tracing each column that a scikit-learn pipeline produces back to the inputs it is computed from."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn import compose, impute, pipeline, preprocessing
from sklearn.feature_selection import SelectorMixin

ONE_TO_ONE = (
    preprocessing.Binarizer,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.OrdinalEncoder,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)
ENCODERS = (preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder, preprocessing.TargetEncoder)


@dataclass(frozen=True)
class Column:
    """`verbatim` is set while the column still holds one input's own labels."""

    inputs: frozenset[int]
    verbatim: bool = False


@dataclass
class Lineage:
    """The inputs behind each output column (None if a step is unknown), and stored categories by input."""

    sources: list[frozenset[int]] | None = None
    categories: dict[int, list[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, transformer: Any, n_inputs: int) -> "Lineage":
        lineage = cls()
        columns = lineage._follow(transformer, [Column(frozenset({at}), True) for at in range(n_inputs)])
        lineage.sources = None if columns is None else [column.inputs for column in columns]
        return lineage

    def _follow(self, step: Any, columns: list[Column]) -> list[Column] | None:
        # Types are matched exactly, because a subclass may mix columns.
        kind = type(step)
        if step is None or isinstance(step, str):
            return [] if step == "drop" else columns
        if kind is pipeline.Pipeline:
            current: list[Column] | None = columns
            for _, inner in step.steps:
                current = None if current is None else self._follow(inner, current)
            return current
        if kind is compose.ColumnTransformer:
            taken = step._transformer_to_input_indices
            return self._side_by_side(
                [(inner, [columns[at] for at in taken[name]]) for name, inner, _ in step.transformers_]
            )
        if kind is pipeline.FeatureUnion:
            return self._side_by_side([(inner, columns) for _, inner in step.transformer_list])
        if isinstance(step, SelectorMixin):
            return [columns[at] for at in step.get_support(indices=True)]
        if kind is preprocessing.FunctionTransformer and step.func is None:
            return columns
        if kind is impute.SimpleImputer:
            empty = [isinstance(fill, float) and np.isnan(fill) for fill in step.statistics_.tolist()]
            kept = [c for c, drop in zip(columns, empty, strict=True) if step.keep_empty_features or not drop]
            return kept + ((self._follow(step.indicator_, columns) or []) if step.add_indicator else [])
        if kind in ENCODERS:
            for column, labels in zip(columns, step.categories_, strict=True):
                if column.verbatim:
                    self.categories[min(column.inputs)] = labels.tolist()
        return _computed(step, [replace(column, verbatim=False) for column in columns])

    def _side_by_side(self, branches: list[tuple[Any, list[Column]]]) -> list[Column] | None:
        parts = [self._follow(step, columns) for step, columns in branches if columns]
        return None if None in parts else [column for part in parts for column in part or ()]


def _computed(step: Any, columns: list[Column]) -> list[Column] | None:
    kind = type(step)
    if kind in ONE_TO_ONE or (kind is preprocessing.FunctionTransformer and isinstance(step.func, np.ufunc)):
        return columns
    if kind is impute.MissingIndicator:
        return [columns[at] for at in step.features_]
    if kind is preprocessing.PolynomialFeatures:
        return [Column(frozenset().union(*(columns[at].inputs for at in np.flatnonzero(p)))) for p in step.powers_]
    if kind is preprocessing.OneHotEncoder:
        widths = step._n_features_outs
    elif kind is preprocessing.KBinsDiscretizer:
        widths = [1] * len(columns) if step.encode == "ordinal" else step.n_bins_
    elif kind in (preprocessing.TargetEncoder, preprocessing.SplineTransformer):
        widths = [len(step.get_feature_names_out()) // len(columns)] * len(columns)
    else:
        return None
    return [column for column, width in zip(columns, widths, strict=True) for _ in range(width)]
