"""95% intervals and p-values for means, shares, and comparisons of two shares."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from governance.exhibits import Estimate

Floats = NDArray[np.float64]
Z = float(ndtri(0.975))


@dataclass(frozen=True)
class Normal:
    """An estimate that is normal in large samples, with its standard error."""

    value: float
    error: float

    def estimate(self, lowest: float = -math.inf, highest: float = math.inf) -> Estimate:
        margin = Z * self.error
        return Estimate(value=self.value, low=max(lowest, self.value - margin), high=min(highest, self.value + margin))

    def p_below(self, limit: float) -> float:
        """Small where the true value is below the limit."""
        return float(ndtr((self.value - limit) / self.error)) if self.error else float(self.value >= limit)


def effective_rows(weight: Floats) -> float:
    """Kish's effective sample size: the number of rows, where all weigh the same."""
    return float(weight.sum() ** 2 / (weight**2).sum())


def ratio_of_sums(numerator: Floats, denominator: Floats) -> Normal:
    """Σnumerator / Σdenominator, with its error by the delta method."""
    total, rows = denominator.sum(), len(numerator)
    value = numerator.sum() / total
    variance = ((numerator - value * denominator) ** 2).sum() * rows / max(rows - 1, 1)
    return Normal(float(value), float(math.sqrt(variance) / abs(total)))


def mean(values: Floats, weight: Floats) -> Normal:
    return ratio_of_sums(values * weight, weight)


@dataclass(frozen=True)
class Share:
    """A proportion of `rows` effective rows, with Wilson's interval."""

    value: float
    rows: float

    @classmethod
    def of(cls, hits: NDArray[np.bool_], weight: Floats | None = None) -> "Share":
        weight = np.ones(len(hits)) if weight is None else weight
        return cls(min(1.0, float(weight[hits].sum() / weight.sum())), effective_rows(weight))

    @property
    def bounds(self) -> tuple[float, float]:
        pull = Z**2 / self.rows
        centre = (self.value + pull / 2) / (1 + pull)
        margin = math.sqrt(pull * self.value * (1 - self.value) + pull**2 / 4) / (1 + pull)
        return (centre - margin if self.value > 0 else 0.0), (centre + margin if self.value < 1 else 1.0)

    def estimate(self) -> Estimate:
        low, high = self.bounds
        return Estimate(value=self.value, low=low, high=high)

    def p_above(self, limit: float) -> float:
        """The score test: small where the true share is above the limit."""
        return Normal(limit, math.sqrt(limit * (1 - limit) / self.rows)).p_below(self.value)


def gap(share: Share, reference: Share) -> Estimate:
    """share − reference, with Newcombe's interval."""
    (low, high), (reference_low, reference_high) = share.bounds, reference.bounds
    value = share.value - reference.value
    return Estimate(
        value=value,
        low=value - math.hypot(share.value - low, reference_high - reference.value),
        high=value + math.hypot(high - share.value, reference.value - reference_low),
    )


def ratio(share: Share, reference: Share) -> Estimate | None:
    """share / reference, with the interval of Donner and Zou (MOVER). None where the reference is zero."""
    if reference.value == 0:
        return None
    (low, high), (reference_low, reference_high) = share.bounds, reference.bounds
    a, b = share.value, reference.value

    def root(own: float, other: float) -> float:
        return math.sqrt(max(0.0, (a * b) ** 2 - own * (2 * a - own) * other * (2 * b - other)))

    return Estimate(
        value=a / b,
        # Written so that nothing is divided by a difference that can be zero.
        low=low * (2 * a - low) / (a * b + root(low, reference_high)) if a else 0.0,
        high=(a * b + root(high, reference_low)) / (reference_low * (2 * b - reference_low)),
    )


def p_differ(share: Share, reference: Share) -> float:
    """The two-sided score test that two shares are equal."""
    pooled = (share.value * share.rows + reference.value * reference.rows) / (share.rows + reference.rows)
    error = math.sqrt(max(0.0, pooled * (1 - pooled)) * (1 / share.rows + 1 / reference.rows))
    return float(2 * ndtr(-abs(share.value - reference.value) / error)) if error else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment, which bounds the chance of any false alarm however the tests depend on each other."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(scaled))
    return [float(p) for p in adjusted]
