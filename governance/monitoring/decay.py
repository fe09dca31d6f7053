"""monitoring.decay: does the model predict as well as it did on the audit's test rows?"""

from governance.checks.measurement import Limits, Measurement, NotApplicable, Observation, Topic
from governance.checks.performance.metrics import classifier_metrics, regression_metrics
from governance.exhibits import Estimate
from governance.monitoring.monitored import Monitored
from governance.spec.policy import Limit, Rule
from governance.statistics.contrasts import difference, p_above
from governance.statistics.intervals import Normal, Z
from governance.wording import styled

CODE, TITLE = "monitoring.decay", "Decay since the audit"
RULE = Rule(alarm="warn", limits={"fall": Limit(value=0.05, style="ratio", meaning="Largest fall in AUC, R² or Gini")})


def measure(labelled: Monitored, limits: Limits) -> Measurement:
    headline, scores = labelled.reference.headline, labelled.scores
    if headline is None:
        raise NotApplicable("The audit measured no performance to compare with.")
    if labelled.spec.task == "regression":
        now = regression_metrics(scores.test, with_exposure=bool(labelled.spec.data.exposure))[headline.name]
    else:
        now = classifier_metrics(scores.test, scores)[headline.name]
    fall = difference(_normal(headline.figure), _normal(now))
    observation = Observation(
        f"{headline.label} is {now.worded(headline.style)}, against {styled(headline.figure.value, headline.style)} "
        f"in the audit; the largest accepted fall is {limits['fall']:.2f}.",
        material=fall.value > limits["fall"],
        p_value=p_above(fall, 0),
        figure=fall.estimate(),
        limit="fall",
    )
    return Measurement(
        [Topic([observation], "Check that these outcomes have had time to mature. If so, revalidate the model.")],
        f"{headline.label} on {len(scores.test.rows):,} rows with an outcome, against the audit card's figure. "
        "The test allows for the sampling error of both.",
    )


def _normal(figure: Estimate) -> Normal:
    """From the wider half of the interval, because the other may have been cut off at the metric's bound."""
    margin = max((abs(end - figure.value) for end in (figure.low, figure.high) if end is not None), default=0.0)
    return Normal(figure.value, margin / Z)
