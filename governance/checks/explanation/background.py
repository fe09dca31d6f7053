"""explanation.background: its rule, which every policy may name. An image audit brings the measurement."""

from governance.checks.measurement import Audited, Check, Limits, Measurement, NotApplicable
from governance.spec.policy import Limit, Rule


def measure(audited: Audited, limits: Limits) -> Measurement:
    raise NotApplicable("The model's inputs are not pictures.")


CHECK = Check(
    "explanation.background",
    "Object or background",
    Rule(
        alarm="warn",
        limits={
            "swap": Limit(value=0.1, meaning="Largest loss of accuracy on another class's background"),
            "game": Limit(value=0.5, meaning="Largest share of the credit that the background may earn"),
            "excess": Limit(value=0.05, meaning="Largest excess of the background's share of evidence over its area"),
            "contribution": Limit(value=0.05, meaning="Mean contribution below which the background is negligible"),
        },
    ),
    measure,
)
