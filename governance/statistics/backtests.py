"""The supervisors' tests of predicted probabilities against counted events, grade by grade."""

import numpy as np
from scipy.special import betainc

from governance.statistics.chi_squared import ChiSquared
from governance.statistics.intervals import Floats


def jeffreys_p(rows: Floats, events: Floats, probability: Floats) -> Floats:
    """Small where the probability is too low (the ECB's validation instructions, section 2.5.3.1)."""
    return np.asarray(betainc(events + 0.5, rows - events + 0.5, probability))


def binomial_p(rows: Floats, events: Floats, probability: Floats) -> Floats:
    """The chance of this many events or more. The beta form also takes the fractional counts that weights give."""
    return np.where(events > 0, betainc(np.maximum(events, 1e-9), rows - events + 1, probability), 1.0)


def binomial_variance(rows: Floats, probability: Floats) -> Floats:
    """At least one event's worth, or a single event among tiny probabilities would look decisive."""
    return np.maximum(rows * probability * (1 - probability), 1.0)


def hosmer_lemeshow(rows: Floats, events: Floats, probability: Floats) -> ChiSquared:
    """With one degree of freedom per grade, because the probabilities were not fitted to these rows."""
    gaps = events - rows * probability
    return ChiSquared(float((gaps**2 / binomial_variance(rows, probability)).sum()), len(rows))
