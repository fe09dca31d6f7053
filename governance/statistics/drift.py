"""The population stability index (PSI) of two histograms."""

from dataclasses import dataclass

import numpy as np

from governance.exhibits import Estimate
from governance.statistics.chi_squared import ChiSquared
from governance.statistics.intervals import Floats

FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class Drift:
    index: Estimate
    p_value: float


def psi(before: Floats, after: Floats) -> Drift:
    """From two sets of counts in the same bins. Without drift, PSI / (1/n + 1/m) is chi-squared."""
    before, after = _without_sparse_bins(before, after)
    # Half a row stands in for an empty bin, whose term would be infinite.
    old, new = (np.where(counts > 0, counts, 0.5) / counts.sum() for counts in (before, after))
    index = float((new - old) @ np.log(new / old))
    noise = float(1 / before.sum() + 1 / after.sum())
    test = ChiSquared(index / noise, len(before) - 1)
    low, high = test.excess_bounds()
    return Drift(Estimate(value=index, low=min(index, low * noise), high=max(index, high * noise)), test.p_value)


def _without_sparse_bins(before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """Pool the bins that are too thin for the chi-squared law."""
    both = before + after
    expected = both / both.sum() * min(before.sum(), after.sum())
    thin = expected < FEWEST_EXPECTED
    if 0 < expected[thin].sum() < FEWEST_EXPECTED and not thin.all():
        thin[np.where(thin, np.inf, expected).argmin()] = True
    before, after = (np.r_[counts[~thin], counts[thin].sum()] for counts in (before, after))
    used = before + after > 0
    return before[used], after[used]
