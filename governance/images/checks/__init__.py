"""The checks of an image audit. Each keeps its code and its rule, so that one policy serves tables and pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from governance.checks.catalogue import built_in_checks
from governance.checks.measurement import Audited, Check, Limits, Measurement, NotApplicable
from governance.images.checks import accuracy, additivity, background, contract, quality

# These read nothing but the table and the scores.
_UNCHANGED = ("performance.calibration", "fairness.disparity", "fairness.error-rates", "fairness.calibration")
_FOR_PICTURES: dict[str, Callable[[Audited, Limits], Measurement]] = {
    "data.contract": contract.measure,
    "performance.discrimination": accuracy.measure,
    "explanation.additivity": additivity.measure,
    "explanation.background": background.measure,
    "robustness.noise": quality.measure,
}


def for_pictures(checks: Sequence[Check]) -> list[Check]:
    """A user's own checks are left as they are."""
    changed = {check.code for check in built_in_checks()}.difference(_UNCHANGED)
    return [
        replace(check, measure=_FOR_PICTURES.get(check.code, _not_applicable)) if check.code in changed else check
        for check in checks
    ]


def _not_applicable(audited: Audited, limits: Limits) -> Measurement:
    raise NotApplicable("This check needs columns as inputs, or the training rows. An image audit has neither.")
