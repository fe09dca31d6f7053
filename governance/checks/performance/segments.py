"""Find the ranges and categories of rows in which predictions and outcomes part, from sums over bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from governance.checks.data.bins import Bins
from governance.checks.performance.bands import event_size
from governance.checks.performance.responses import Response
from governance.data.rows import Floats, Integers, Mask
from governance.statistics.glm import fit_glm, to_link, variance_at
from governance.statistics.ranking import mid_ranks

Fault = Literal["ranking", "calibration"]
SMALLEST_SHARE, LARGEST_SHARE = 0.03, 0.6
FEWEST_ROWS = 40
# In standard errors: what a segment needs to be worth confirming, and a second condition to be worth adding.
PROMISING, WORTH_NARROWING = 2.5, 2.0


@dataclass(frozen=True)
class Condition:
    """A run of bins of one input."""

    position: int
    first: int
    last: int


@dataclass(frozen=True)
class Segment:
    conditions: tuple[Condition, ...]
    strength: float

    def members(self, codes: Sequence[Integers]) -> Mask:
        inside = [(codes[c.position] >= c.first) & (codes[c.position] <= c.last) for c in self.conditions]
        return np.asarray(np.logical_and.reduce(inside))


def as_ranks(target: Response) -> Response:
    """An amount as a share between 0 and 1, which can then be ranked like a class."""
    if target.link != "identity":
        return target
    return replace(target, value=mid_ranks(target.value, target.weight), link="logit")


def recalibrated(target: Response, score: Floats, *, in_units: bool) -> Floats:
    """The outcome to expect of each score on these rows, so that a fault of the whole model is not a segment's."""
    linear = to_link(score, target.link) if in_units else to_link(mid_ranks(score, target.weight), "logit")
    terms = ((linear - linear.mean()) / (linear.std() or 1))[:, None]
    return fit_glm(terms, target.value, target.weight, target.link).predict(terms)


@dataclass(frozen=True)
class Scan:
    """Per-row terms whose sums over any set of rows give a score test of one fault in that set."""

    fault: Fault
    terms: Floats

    @classmethod
    def of(cls, fault: Fault, target: Response, expected: Floats) -> "Scan":
        weight = target.weight / target.weight.mean()
        residual, information = weight * (target.value - expected), weight * variance_at(expected, target.link)
        variance = information * event_size(target) / target.weight.mean()
        if target.link != "log":
            variance = weight * information
            variance *= (residual @ residual) / max(variance.sum(), 1e-300)
        terms = [np.ones(len(weight)), residual, variance]
        if fault == "ranking":
            linear = to_link(expected, target.link)
            linear = linear - linear.mean()
            terms += [residual * linear, variance * linear, variance * linear**2]
        return cls(fault, np.array(terms))

    def _strength(self, sums: Floats) -> Floats:
        residual, variance = sums[1], np.maximum(sums[2], 1e-300)
        if self.fault == "calibration":
            return np.asarray(np.abs(residual) / np.sqrt(variance))
        # How far the outcome's slope along the expectation, inside the set, falls short of one.
        centre = sums[4] / variance
        spread = np.maximum(sums[5] - centre * sums[4], 1e-6 * variance)
        return np.asarray((centre * residual - sums[3]) / np.sqrt(spread))

    def best(self, bins: Sequence[Bins], codes: Sequence[Integers], among: Mask) -> Segment | None:
        """The most striking range or category of one input, narrowed by a second if that makes it more so."""
        smallest, largest = max(FEWEST_ROWS, SMALLEST_SHARE * among.sum()), LARGEST_SHARE * among.sum()
        wide = self._best_condition(bins, codes, among, smallest, largest)
        if wide is None or wide.strength < PROMISING:
            return None
        narrow = self._best_condition(bins, codes, among & wide.members(codes), smallest, largest)
        if narrow is None or narrow.strength < wide.strength + WORTH_NARROWING:
            return wide
        return Segment(wide.conditions + narrow.conditions, narrow.strength)

    def _best_condition(
        self, bins: Sequence[Bins], codes: Sequence[Integers], among: Mask, smallest: float, largest: float
    ) -> Segment | None:
        best, rows = None, np.flatnonzero(among)
        terms = self.terms.take(rows, axis=1)
        for position, each in enumerate(bins):
            own = codes[position][rows]
            running = np.array([np.bincount(own + 1, term, each.size + 1) for term in terms]).cumsum(axis=1)
            first = last = np.arange(each.size)
            if each.categories is None:
                first, last = (np.append(ends, each.missing) for ends in np.triu_indices(each.missing))
            sums = running[:, last + 1] - running[:, first]
            strength = np.where((sums[0] >= smallest) & (sums[0] <= largest), self._strength(sums), 0)
            top = int(strength.argmax())
            if strength[top] > (best.strength if best else 0):
                best = Segment((Condition(position, int(first[top]), int(last[top])),), float(strength[top]))
        return best
