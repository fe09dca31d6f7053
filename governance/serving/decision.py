"""The rule that turns a score into a decision."""

from typing import Literal

import numpy as np

from governance.data.rows import Floats, Mask, Rows
from governance.records import Record
from governance.spec.audit import AuditSpec
from governance.wording import number


class DecisionRule(Record):
    threshold: float
    adverse: Literal["high", "low"]
    threshold_assumed: bool
    adverse_assumed: bool

    def is_adverse(self, score: Floats) -> Mask:
        return score >= self.threshold if self.adverse == "high" else score < self.threshold

    def describe(self) -> str:
        threshold = number(self.threshold, digits=6)
        return f"A score {f'of {threshold} or more' if self.adverse == 'high' else f'below {threshold}'} is adverse."


def decision_rule(spec: AuditSpec, train: Rows, score: Floats, share_above: float) -> DecisionRule:
    """The declared rule. Without a threshold: the one that `share_above` of the training rows reach."""
    threshold = spec.decision.threshold
    if threshold is None:
        threshold = _threshold(score, train.weight, share_above)
    return DecisionRule(
        threshold=threshold,
        adverse=spec.decision.adverse or "high",
        threshold_assumed=spec.decision.threshold is None,
        adverse_assumed=spec.decision.adverse is None,
    )


def _threshold(score: Floats, weight: Floats, share_above: float) -> float:
    distinct, place = np.unique(score, return_inverse=True)
    if len(distinct) == 1:
        return float(distinct[0])
    # Never the lowest score: everyone reaches that, so every group would look equally treated.
    reaching = 1 - np.bincount(place, weight).cumsum()[:-1] / weight.sum()
    best = int(np.abs(reaching - share_above).argmin())
    exact = float(distinct[best + 1] + distinct[best]) / 2
    # The roundest number that decides nearly the same; a person's exact score must not be printed.
    for digits in range(2, 17):
        rounded = float(f"{exact:.{digits}g}")
        if abs(weight[score >= rounded].sum() / weight.sum() - reaching[best]) <= 0.002 * min(1, 10 * share_above):
            return rounded
    return exact
