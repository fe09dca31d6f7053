"""Every check, in the order of the card."""

from governance.checks.data import contract
from governance.checks.explanation import additivity, reference
from governance.checks.fairness import disparity
from governance.checks.manifold import sea
from governance.checks.performance import calibration, discrimination
from governance.checks.robustness import noise

CHECKS = (
    contract.CHECK,
    discrimination.CHECK,
    calibration.CHECK,
    additivity.CHECK,
    reference.CHECK,
    disparity.CHECK,
    noise.CHECK,
    sea.CHECK,
)
