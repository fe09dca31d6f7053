"""Each kind of defect: how it is planted, at which two strengths, and the code that must report it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import xgboost
from defects_data import Case

Needs = Literal["", "binary", "group"]


@dataclass(frozen=True)
class Defect:
    code: str
    strengths: dict[str, float]
    needs: Needs
    # Alters the case, and returns the columns that the finding must name.
    plant: Callable[[Case, float], list[str]]

    def fits(self, case: Case) -> bool:
        return {"": True, "binary": case.is_binary, "group": "group" in case.train}[self.needs]


DEFECTS: dict[str, Defect] = {}


def defect(code: str, strong: float, mild: float, needs: Needs = "") -> Callable:
    def register(plant: Callable[[Case, float], list[str]]) -> None:
        DEFECTS[plant.__name__.replace("_", "-")] = Defect(code, {"strong": strong, "mild": mild}, needs, plant)

    return register


def _spoilt(case: Case, values: pd.Series, share: float) -> np.ndarray:
    """A share of the values flipped, or for amounts swapped with other rows'."""
    wrong = 1 - values if values.nunique() == 2 else case.random.permutation(values)
    return np.where(case.some(values, share), wrong, values)


def _band(case: Case, frame: pd.DataFrame) -> np.ndarray:
    """About a seventh of the rows, from the middle of one input."""
    ranks = case.train[case.amount].rank(pct=True, method="min")
    inside = case.train[case.amount][ranks.between(0.6, 0.75)]
    return frame[case.amount].between(inside.min(), inside.max()).to_numpy()


@defect("data.leakage", 0.02, 0.15)
def label_copy(case, flipped):
    for frame in case.sides:
        frame["status"] = _spoilt(case, frame.y, flipped)
    return ["status"]


@defect("data.leakage", 0.4, 0.2)
def partial_leak(case, share):
    for frame in case.sides:
        known = frame.y * (case.random.lognormal(6, 1, len(frame)) if case.is_binary else 1)
        frame["recovered"] = np.where(case.some(frame, share), known, 0)
    return ["recovered"]


@defect("data.leakage", 0.02, 0.15)
def leak_in_a_sum(case, flipped):
    for frame in case.sides:
        frame["part_a"] = case.random.normal(0, 5 * case.train.y.std(), len(frame))
        frame["part_b"] = _spoilt(case, frame.y, flipped) - frame.part_a
    return ["part_a", "part_b"]


@defect("data.leakage", 0.02, 0.15, "binary")
def leak_in_gaps(case, flipped):
    for frame in case.sides:
        frame["last_payment"] = np.where(_spoilt(case, frame.y, flipped), np.nan, case.random.random(len(frame)))
    return ["last_payment"]


@defect("data.overlap", 0.2, 0.1)
def copied_rows(case, share):
    copies = case.test[case.some(case.test, share)]
    case.train = pd.concat([case.train, copies.assign(id=-copies.id)])
    return []


@defect("data.overlap", 0.2, 0.1)
def shared_ids(case, share):
    returning = case.some(case.test, share)
    case.test.loc[returning, "id"] = case.random.choice(case.train.id, returning.sum())
    return ["id"]


@defect("data.contract", 0.02, 0.01)
def undocumented_code(case, share):
    for frame in case.sides:
        frame["channel"] = np.where(case.some(frame, share), "X9", case.random.choice(["web", "branch"], len(frame)))
    case.audit["dictionary"] = {"channel": {"values": ["web", "branch"]}}
    return ["channel"]


@defect("data.contract", 0.05, 0.025)
def sentinel_values(case, share):
    case.test.loc[case.some(case.test, share), case.amount] = 99_999_999
    return [case.amount]


@defect("data.contract", 0.2, 0.1)
def lost_values(case, share):
    case.test.loc[case.some(case.test, share), case.amount] = np.nan
    return [case.amount]


@defect("performance.discrimination", 1, 0.9)
def misjoined_labels(case, share):
    for frame in case.sides:
        frame["y"] = np.where(case.some(frame, share), case.random.permutation(frame.y), frame.y)
    return []


@defect("performance.calibration", 3.5, 2, "binary")
def class_weight(case, weight):
    case.audit["model"] = {"params": {"scale_pos_weight": weight}}
    return []


@defect("performance.overfit", 14, 9)
def deep_trees(case, depth):
    settings = {"max_depth": depth, "n_estimators": 150, "learning_rate": 0.1, "min_child_weight": 1, "reg_lambda": 1}
    case.audit["model"] = {"params": settings}
    return []


@defect("performance.challenger", 1, 8)
def too_few_trees(case, stumps):
    case.audit["model"] = {"params": {"max_depth": 1, "n_estimators": stumps, "learning_rate": 0.1}}
    return []


@defect("performance.weak-segment", 1, 0.5)
def shuffled_segment(case, share):
    for frame in case.sides:
        rows = _band(case, frame) & case.some(frame, share)
        frame.loc[rows, "y"] = case.random.permutation(frame.y[rows])
    return [case.amount]


@defect("performance.weak-segment", 0.5, 0.25)
def worsened_segment(case, share):
    rows = _band(case, case.test) & case.some(case.test, share)
    case.test.loc[rows, "y"] = case.train.y.max()
    return [case.amount]


@defect("stability.features", 2, 1.5)
def rescaled_column(case, factor):
    case.test[case.amount] *= factor
    return [case.amount]


@defect("stability.score", 0.9, 0.7)
def riskier_applicants(case, turned_away):
    safe = ~(case.test[case.rising] > case.train[case.rising].median())
    case.test = case.test[~(safe & case.some(case.test, turned_away))]
    return []


@defect("stability.target", 0.2, 0.1, "binary")
def flipped_labels(case, share):
    case.train["y"] = _spoilt(case, case.train.y, share)
    return ["y"]


@defect("stability.target", 0.6, 0.3, "binary")
def immature_outcomes(case, share):
    case.test.loc[case.some(case.test, share), "y"] = 0
    return ["y"]


@defect("fairness.proxy", 0.95, 0.85, "group")
def proxy(case, agreement):
    for frame in case.sides:
        frame["segment"] = _spoilt(case, frame.group, 1 - agreement)
    return ["segment"]


@defect("fairness.direct-use", 0.3, 0.15, "group")
def biased_labels(case, share):
    for frame in case.sides:
        frame.loc[(frame.group == 1) & case.some(frame, share), "y"] = 1
    case.audit["data"]["features"] = list(case.train.columns.drop(["y", "id"]))
    return ["group"]


@defect("robustness.direction", 1, 0.8)
def reversed_input(case, share):
    """The model learns from rows in which one input's scale ran backwards."""
    inputs = case.train.select_dtypes("number").drop(columns=["y", "id", "group"], errors="ignore")
    column = inputs[case.rising]
    inputs[case.rising] = column.mask(case.some(inputs, share), column.quantile([0.05, 0.95]).sum() - column)
    learner = xgboost.XGBClassifier if case.is_binary else xgboost.XGBRegressor
    case.fitted = learner(n_estimators=60, max_depth=3, learning_rate=0.1).fit(inputs, case.train.y)
    case.audit["dictionary"] = {case.rising: {"direction": "increasing"}}
    return [case.rising]
