import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from governance.statistics.backtests import binomial_p, hosmer_lemeshow, jeffreys_p
from governance.statistics.chi_squared import ChiSquared


@pytest.fixture
def published(shared):
    return json.loads((shared / "reference/statistics/published.json").read_text())


def test_the_published_grades_are_reproduced(shared, published):
    grades = pd.read_csv(shared / "reference/statistics/pd_test_data.csv").groupby("ratings")
    counts = [each.to_numpy() for each in (grades.size(), grades.default_flag.sum(), grades.predicted_pd.mean())]
    expected = published["meliora"]
    assert jeffreys_p(*counts) == pytest.approx(expected["jeffreys_p"], abs=1e-8)
    assert binomial_p(*counts) == pytest.approx(expected["binomial_p"], abs=1e-8)
    assert hosmer_lemeshow(*counts).p_value == pytest.approx(expected["hosmer_lemeshow_p"], abs=1e-5)


def test_the_published_rating_scale_is_reproduced(published):
    scale = published["hosmer_lemeshow_rating_scale"]
    test = hosmer_lemeshow(*(np.array(scale[key]) for key in ("n", "defaults", "pd")))
    assert (test.p_value, test.freedom) == (pytest.approx(scale["recomputed"]["p"], abs=1e-5), scale["df"])


@pytest.mark.parametrize("events", [0, 1, 7, 40])
def test_the_binomial_test_equals_scipys(events):
    expected = stats.binomtest(events, 40, 0.1, alternative="greater").pvalue
    assert binomial_p(np.array(40), np.array(events), np.array(0.1)) == pytest.approx(expected)


@pytest.mark.parametrize("statistic", [30.0, 500.0, 50_000.0])
def test_the_bounds_of_an_excess_invert_the_noncentral_law(statistic):
    bounds = ChiSquared(statistic, 9).excess_bounds()
    assert stats.ncx2.cdf(statistic, 9, bounds) == pytest.approx([0.975, 0.025], abs=1e-3)
