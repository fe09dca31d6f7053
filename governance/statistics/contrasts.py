"""Comparisons of estimates that are normal in large samples."""

import math

from governance.statistics.intervals import Normal


def difference(one: Normal, other: Normal) -> Normal:
    """Of two estimates from different rows."""
    return Normal(one.value - other.value, math.hypot(one.error, other.error))


def p_above(estimate: Normal, limit: float) -> float:
    """Small where the true value is above the limit."""
    return Normal(-estimate.value, estimate.error).p_below(-limit)


def p_not(estimate: Normal, value: float) -> float:
    """Small where the true value is on either side of this one."""
    return min(1.0, 2 * min(estimate.p_below(value), p_above(estimate, value)))
