"""monitoring.domain: is the model asked about more rows outside its domain of use than it was built with?"""

from governance.checks.fairness.partition import count_people, is_small
from governance.checks.measurement import Limits, Measurement, Observation, Topic
from governance.exhibits import Cell, Table
from governance.monitoring.monitored import Monitored
from governance.privacy import SMALLEST_GROUP
from governance.spec.policy import Limit, Rule
from governance.statistics.intervals import Share, p_differ
from governance.wording import percent

CODE, TITLE = "monitoring.domain", "Domain of use"
RULE = Rule(alarm="warn", limits={"rise": Limit(value=0.02, meaning="Largest rise in the share of rows outside")})


def measure(monitored: Monitored, limits: Limits) -> Measurement:
    rows, domain = monitored.dataset.test, monitored.domain
    assessment = domain.assess(rows.frame)
    outside = ~assessment.inside
    share, usual = Share.of(outside), Share(domain.usual_share, monitored.validation.contract.training_rows)
    few = 0 < rows.take(outside).people < SMALLEST_GROUP
    people = count_people(assessment.cause + 1, rows.person, len(assessment.causes) + 1)[1:]
    causes = sorted(
        (
            (int((assessment.cause == at).sum()), cause)
            for at, cause in enumerate(assessment.causes)
            if people[at] and not is_small(people[at])
        ),
        key=lambda each: -each[0],
    )
    amount = f"Fewer than {SMALLEST_GROUP} people" if few else f"{outside.sum():,} rows ({percent(share.value)})"
    statement = f"{amount} are outside the domain of use, against {percent(usual.value)} of the training rows."
    observation = Observation(
        statement + (f" The commonest cause is “{causes[0][1].describe()}”." if causes else ""),
        material=share.value - usual.value > limits["rise"],
        p_value=p_differ(share, usual),
        columns=list(causes[0][1].columns) if causes else [],
        figure=None if few else share.estimate(),
        limit="rise",
    )
    lines: list[list[Cell]] = [[cause.describe(), count, count / len(rows)] for count, cause in causes]
    table = Table(
        title="Rows outside the domain of use",
        caption=f"Each row counts under its first cause. Causes of fewer than {SMALLEST_GROUP} people are left out.",
        columns=[("Cause", "text"), ("Rows", "count"), ("Share", "percent")],
        rows=lines,
    )
    return Measurement(
        [Topic([observation], "Have a person review these rows, which `governance score` marks.")],
        "Every row, unweighted, against the domain stored with the version, by a test of two proportions.",
        [table] if lines else [],
        {"outside": observation.figure} if observation.figure else {},
    )
