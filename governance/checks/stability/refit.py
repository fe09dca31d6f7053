"""stability.refit: would the same people get the same decisions, had the model been trained a little differently?"""

import numpy as np

from governance.checks.measurement import Audited, Check, Limits, Measurement, Observation, Topic
from governance.checks.performance.metrics import GLOSSARY
from governance.checks.performance.responses import FEWEST_EVENTS, FEWEST_ROWS, Power, responses
from governance.checks.refitting import REFIT_SHARE, twin
from governance.exhibits import Cell, Exhibit, Table
from governance.serving.model import Scored
from governance.spec.policy import Limit, Rule
from governance.statistics.intervals import Share
from governance.wording import percent


def measure(audited: Audited, limits: Limits) -> Measurement:
    other, test = audited.once(twin), audited.scores.test
    again = Scored.of(test.rows, other.predict(test.rows.frame), other, audited.scores.rule)
    weight = test.rows.weight
    changed = Share.of(test.decision != again.decision, weight)
    # Few decisions can change where nearly all are alike, so changes are set against those of an unrelated model.
    shares = [
        np.bincount(each.decision, weight, test.predictions.shape[1] + 1) / weight.sum() for each in (test, again)
    ]
    unrelated = max(0.0, 1 - float(shares[0] @ shares[1]))
    limit = limits["changed"] * unrelated
    statement = f"Training again changes {changed.estimate().worded('percent')} of the decisions"
    enough = len(weight) >= FEWEST_ROWS and unrelated * len(weight) >= FEWEST_EVENTS
    observation = Observation(
        f"{statement}; the limit is {percent(limit)}, which is {limits['changed']:.0%} of what an unrelated model "
        "would change."
        if enough
        else f"{statement}, but too few test rows get the rarer decision to judge that.",
        material=changed.value > limit,
        p_value=changed.p_above(limit),
        enough_data=enough,
        figure=changed.estimate(),
        limit="changed",
    )
    method = (
        f"The model was trained once more with the same settings, another seed and {REFIT_SHARE:.0%} of the training "
        f"rows. The two were compared on all {len(weight):,} test rows, under the same decision rule."
    )
    advice = "Decisions depend on the luck of training. Regularise the model, average several, or train on more rows."
    noted = [f"Decisions near the threshold are partly luck: training again changes {percent(changed.value)} of all."]
    return Measurement(
        [Topic([observation], advice)],
        method,
        [_table(audited, test, again)] if observation.material and enough else [],
        limits_of_use=noted if enough and changed.value else [],
    )


def _table(audited: Audited, test: Scored, again: Scored) -> Exhibit:
    targets = [target for target in responses(audited, test.rows) if target.events]
    powers = [Power.of(targets, each.predictions) for each in (test, again)]
    rows: list[list[Cell]] = [
        [name, power.normal.estimate(highest=1), Share.of(each.decision != test.decision, test.rows.weight).value]
        for name, power, each in zip(("Audited", "Trained again"), powers, (test, again), strict=True)
    ]
    return Table(
        title="Two trainings",
        caption="Two models can be equally accurate and still decide differently about the same people.",
        columns=[("Model", "text"), (GLOSSARY[powers[0].metric][0], "index"), ("Decisions changed", "percent")],
        rows=rows,
    )


CHECK = Check(
    "stability.refit",
    "Sensitivity to refitting",
    Rule(
        alarm="warn",
        limits={"changed": Limit(value=0.4, meaning="Most decisions changed, as a share of an unrelated model's")},
    ),
    measure,
)
