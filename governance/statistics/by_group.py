"""Shares and means of many groups in one pass, and comparisons between two groups."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, rel_entr

from governance.exhibits import Estimate
from governance.statistics.intervals import Floats, Normal, Share, Z, gap, p_differ, ratio

Groups = NDArray[np.intp]


@dataclass(frozen=True)
class Mean(Normal):
    """A mean of `rows` effective rows."""

    rows: float


Figure = Share | Mean


def shares_by_group(group: Groups, count: int, hits: Floats, weight: Floats) -> list[Share | None]:
    """None for a group with no weight."""
    total, squares, hit = (np.bincount(group, each, count) for each in (weight, weight**2, weight * hits))
    return [
        Share(min(1.0, float(hit[each] / total[each])), float(total[each] ** 2 / squares[each]))
        if total[each]
        else None
        for each in range(count)
    ]


def means_by_group(
    group: Groups, count: int, amounts: Floats, volume: Floats, least_variance: Floats | None = None
) -> list[Mean | None]:
    """Σamounts / Σvolume in each group, with its error by the delta method.

    `least_variance` is each amount's variance in theory. It is a floor, because a group that happens to have
    no events shows no spread.
    """
    total, squares, rows = (np.bincount(group, each, count) for each in (volume, volume**2, volume > 0))
    value = np.bincount(group, amounts, count) / np.where(total > 0, total, 1)
    variance = np.bincount(group, (amounts - value[group] * volume) ** 2, count) * rows / np.maximum(rows - 1, 1)
    if least_variance is not None:
        variance = np.maximum(variance, np.bincount(group, least_variance, count))
    return [
        Mean(
            float(value[each]), math.sqrt(variance[each]) / float(total[each]), float(total[each] ** 2 / squares[each])
        )
        if total[each]
        else None
        for each in range(count)
    ]


def difference(figure: Figure, reference: Figure) -> Estimate:
    if isinstance(figure, Share) and isinstance(reference, Share):
        return gap(figure, reference)
    return Normal(figure.value - reference.value, math.hypot(_error(figure), _error(reference))).estimate()


def quotient(figure: Figure, reference: Figure) -> Estimate | None:
    """None where it has no meaning: the reference is zero, or a mean is not positive."""
    if isinstance(figure, Share) and isinstance(reference, Share):
        return ratio(figure, reference)
    if min(figure.value, reference.value) <= 0:
        return None
    error = math.hypot(_error(figure) / figure.value, _error(reference) / reference.value)
    return _around_ratio(figure.value / reference.value, error)


def p_unequal(figure: Figure, reference: Figure) -> float:
    """A two-sided test, as the more cautious of two, since each overstates a small, skewed group's evidence."""
    if isinstance(figure, Share) and isinstance(reference, Share):
        return max(p_differ(figure, reference), _p_likelihood_ratio(figure, reference))
    small, large = sorted((figure, reference), key=lambda each: each.rows)
    error = math.hypot(max(_error(small), _error(large) * math.sqrt(large.rows / small.rows)), _error(large))
    distance = abs(figure.value - reference.value)
    return float(chdtrc(1, (distance / error) ** 2)) if error else float(distance == 0)


@dataclass(frozen=True)
class Pooled:
    """Two groups compared within strata, and the comparisons combined."""

    gap: Estimate
    # None where either group has no hits.
    ratio: Estimate | None
    p_value: float


def mantel_haenszel(pairs: list[tuple[Share, Share]]) -> Pooled:
    """The gap with Sato's variance, the ratio with Greenland and Robins's, and the Cochran-Mantel-Haenszel test."""
    p, n, q, m = np.array([(own.value, own.rows, other.value, other.rows) for own, other in pairs]).T
    a, b, rows = p * n, q * m, n + m
    weight = n * m / rows
    value = float(weight @ (p - q) / weight.sum())
    slope = ((n**2 * b - m**2 * a + n * m * (m - n) / 2) / rows**2).sum()
    level = ((a * (m - b) + b * (n - a)) / (2 * rows)).sum()
    error = math.sqrt(max(0.0, value * slope + level)) / float(weight.sum())

    own, other, in_ratio = float(weight @ p), float(weight @ q), None
    if own and other:
        variance = ((n * m * (a + b) - a * b * rows) / rows**2).sum() / (own * other)
        in_ratio = _around_ratio(own / other, math.sqrt(max(0.0, variance)))
    under_null = float((weight * (a + b) * (rows - a - b) / (rows * (rows - 1))).sum())
    p_value = float(chdtrc(1, (own - other) ** 2 / under_null)) if under_null > 0 else 1.0
    return Pooled(Normal(value, error).estimate(-1, 1), in_ratio, p_value)


def _error(figure: Figure) -> float:
    return figure.error if isinstance(figure, Mean) else math.sqrt(figure.value * (1 - figure.value) / figure.rows)


def _around_ratio(value: float, log_error: float) -> Estimate:
    # A mean next to zero has a boundless relative error, which would overflow.
    factor = math.exp(min(Z * log_error, 20))
    return Estimate(value=value, low=value / factor, high=value * factor)


def _p_likelihood_ratio(*shares: Share) -> float:
    pooled = sum(each.value * each.rows for each in shares) / sum(each.rows for each in shares)
    deviance = 2 * sum(
        each.rows * (rel_entr(each.value, pooled) + rel_entr(1 - each.value, 1 - pooled)) for each in shares
    )
    return float(chdtrc(1, max(0.0, deviance))) if 0 < pooled < 1 else 1.0
