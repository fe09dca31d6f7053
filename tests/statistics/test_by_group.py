import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from governance.statistics.by_group import (
    difference,
    mantel_haenszel,
    means_by_group,
    p_unequal,
    quotient,
    shares_by_group,
)
from governance.statistics.intervals import Share


def test_shares_and_their_gaps_equal_statsmodels():
    random = np.random.default_rng(0)
    group, hits = random.integers(0, 2, 300), random.random(300) < 0.3
    first, second, absent = shares_by_group(group, 3, hits.astype(float), np.ones(300))
    counts = [(hits[group == each].sum(), (group == each).sum()) for each in (0, 1)]
    gap = difference(first, second)
    assert absent is None
    assert first.bounds == pytest.approx(proportion_confint(*counts[0], method="wilson"))
    assert (gap.low, gap.high) == pytest.approx(confint_proportions_2indep(*counts[0], *counts[1], method="newcomb"))


def test_means_have_the_textbook_standard_error():
    random = np.random.default_rng(1)
    group, values = random.integers(0, 3, 200), random.gamma(2, size=200)
    for each, mean in enumerate(means_by_group(group, 3, values, np.ones(200))):
        own = values[group == each]
        assert (mean.value, mean.error) == pytest.approx((own.mean(), stats.sem(own)))


def test_mantel_haenszel_equals_statsmodels():
    counts = [(89, 108, 512, 825), (17, 25, 353, 560), (202, 593, 120, 325), (24, 341, 22, 373)]
    theirs = StratifiedTable([[[a, n - a], [b, m - b]] for a, n, b, m in counts])
    ours = mantel_haenszel([(Share(a / n, n), Share(b / m, m)) for a, n, b, m in counts])
    assert ours.ratio.value == pytest.approx(theirs.riskratio_pooled)
    assert ours.p_value == pytest.approx(theirs.test_null_odds().pvalue)


def test_weighted_intervals_cover_the_truth():
    random, covered = np.random.default_rng(2), []
    group = np.repeat([0, 1], [300, 600])
    for _ in range(1000):
        weight = random.uniform(0.5, 3, 900)
        shares = shares_by_group(group, 2, 1.0 * (random.random(900) < np.where(group, 0.4, 0.3)), weight)
        means = means_by_group(group, 2, weight * random.gamma(4, np.where(group, 0.5, 0.25)), weight)
        levels = [(80, 0.2), (150, 0.4), (60, 0.6)]
        pooled = mantel_haenszel(
            [
                (Share(random.binomial(n, p + 0.1) / n, n), Share(random.binomial(200 - n, p) / (200 - n), 200 - n))
                for n, p in levels
            ]
        )
        estimates = (difference(*shares), quotient(*shares), difference(*means), quotient(*means), pooled.gap)
        covered.append([e.low <= true <= e.high for e, true in zip(estimates, (-0.1, 0.75, -1, 0.5, 0.1), strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.02)


def test_a_small_group_with_a_rare_outcome_is_not_overstated():
    exact = stats.fisher_exact([[9, 21], [500, 4500]]).pvalue
    assert p_unequal(Share(9 / 30, 30), Share(0.1, 5000)) == pytest.approx(exact, rel=0.5)
