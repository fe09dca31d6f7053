"""Small boosted copies of a model, each fitted to its answers on one kind of row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from governance.data.rows import Floats
from governance.domain.bins import Column

TREES, LEAVES = 30, 12
MOST_OUTPUTS = 3
_SETTINGS = {
    "objective": "l2", "num_leaves": LEAVES, "learning_rate": 0.25, "min_data_in_leaf": 8, "max_bin": 63,
    "min_data_per_group": 8, "cat_smooth": 2, "cat_l2": 1, "deterministic": True, "force_col_wise": True,
    "feature_pre_filter": False, "num_threads": 1, "verbosity": -1,
}  # fmt: skip


@dataclass(frozen=True)
class Scale:
    """Answers as ranks among those for real rows, so that labels, probabilities and prices share one limit.

    It also keeps an honest model's wild extrapolations from counting for more than any other wrong answer.
    """

    outputs: list[int]
    steps: list[tuple[Floats, Floats]]

    @classmethod
    def of(cls, real: Floats) -> "Scale":
        spread = real.std(axis=0)
        varying = [int(at) for at in np.argsort(-spread, kind="stable") if np.ptp(real[:, at]) > 0][:MOST_OUTPUTS]
        steps = []
        for at in varying:
            values, place, counts = np.unique(real[:, at], return_inverse=True, return_counts=True)
            ranks = counts.cumsum() - counts / 2
            steps.append((values, ranks / ranks[place].std() * spread[at] / np.linalg.norm(spread[varying])))
        return cls(varying, steps)

    def __call__(self, predictions: Floats) -> Floats:
        """Over real rows, the variances of these columns add up to one."""
        return np.column_stack(
            [np.interp(predictions[:, at], *step) for at, step in zip(self.outputs, self.steps, strict=True)]
        )


class Surrogate:
    def __init__(self, columns: list[Column], frame: pd.DataFrame, answers: Floats) -> None:
        import lightgbm

        self._columns = columns
        inputs = self._encoded(frame)
        categorical = [at for at, each in enumerate(columns) if each.categories is not None]
        self._boosters: list[Any] = [
            lightgbm.train(_SETTINGS, lightgbm.Dataset(inputs, output, categorical_feature=categorical), TREES)
            for output in np.ascontiguousarray(answers.T)
        ]

    def predict(self, frame: pd.DataFrame) -> Floats:
        inputs = self._encoded(frame)
        return np.column_stack([booster.predict(inputs, num_threads=1) for booster in self._boosters])

    def reliance(self) -> Floats:
        """Each input's share of what the copy explains."""
        gains: Floats = np.sum([booster.feature_importance("gain") for booster in self._boosters], axis=0)
        return gains / (gains.sum() or 1.0)

    def _encoded(self, frame: pd.DataFrame) -> Floats:
        return np.column_stack([each.read(frame[each.name]) for each in self._columns])
