"""Score an audit's rows once, for every later stage."""

from dataclasses import dataclass

import numpy as np

from governance.data.dataset import Dataset
from governance.data.rows import Floats, Rows
from governance.errors import InputError
from governance.serving.decision import DecisionRule, decision_rule
from governance.serving.model import Scored, ServedModel
from governance.spec.audit import AuditSpec
from governance.statistics.ranking import Ranking


@dataclass(frozen=True)
class Scores:
    # None with several classes and no positive one: the likeliest class is the decision.
    rule: DecisionRule | None
    train: Scored
    test: Scored
    portfolio: Scored
    are_probabilities: bool
    # A scorecard's points, which fall as the positive class gets likelier.
    run_backwards: bool


def score_dataset(
    dataset: Dataset, model: ServedModel, spec: AuditSpec, stored_rule: DecisionRule | None = None
) -> Scores:
    """`stored_rule` comes with a registered version, and applies unless the audit file declares another."""
    train, target = dataset.train, dataset.target
    sets = (train, dataset.test, dataset.portfolio)
    predictions = [model.predict(rows.frame) for rows in sets]
    _check_shape(predictions[0], dataset, spec)
    score = model.score(predictions[0])
    are_probabilities = bool(target.classes) and all(each.min() >= 0 and each.max() <= 1 for each in predictions)
    threshold = spec.decision.threshold
    if are_probabilities and threshold is not None and not 0 < threshold <= 1:
        raise InputError("'decision.threshold': the scores are probabilities. Give a number between 0 and 1.")

    # Only a declared `adverse: low` can turn the ranking round; otherwise a backwards score has to fail.
    backwards = (
        spec.task == "binary"
        and (not are_probabilities or model.scorer is None or model.scorer.model.library == "function")
        and spec.decision.adverse == "low"
        and _ranks_backwards(score, train)
    )
    # The chance of the other class is then no more than points: it is not the positive class's probability.
    are_probabilities &= not backwards
    rule = None
    if stored_rule and threshold is None:
        declared = {"adverse": spec.decision.adverse, "adverse_assumed": False} if spec.decision.adverse else {}
        rule = stored_rule.model_copy(update=declared)
    elif spec.task == "regression":
        rule = decision_rule(spec, train, score, share_above=0.5)
    elif target.positive is not None:
        rate = float(np.average(train.outcome == target.positive, weights=train.weight))
        rule = decision_rule(spec, train, score, share_above=1 - rate if backwards else rate)
    scored = [Scored.of(rows, each, model, rule) for rows, each in zip(sets, predictions, strict=True)]
    return Scores(rule, scored[0], scored[1], scored[2], are_probabilities, backwards)


def _ranks_backwards(score: Floats, rows: Rows) -> bool:
    return Ranking.of(score, rows.weight * rows.outcome, rows.weight * (1 - rows.outcome)).auc().value < 0.5


def _check_shape(predictions: Floats, dataset: Dataset, spec: AuditSpec) -> None:
    expected = len(dataset.target.classes) if spec.task == "multiclass" else 1
    if predictions.shape[1] != expected:
        raise InputError(
            f"The model gives {predictions.shape[1]} outputs per row, but 'task: {spec.task}' on "
            f"'{spec.data.target}' needs {expected}. Correct 'task' or 'data.target'."
        )
