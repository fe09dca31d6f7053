import numpy as np

from governance.privacy import coarse_range


def test_a_coarse_range_covers_the_exact_one_without_showing_it():
    random = np.random.default_rng(0)
    for _ in range(500):
        low, high = np.sort(random.normal(random.normal(0, 100), 1, 2) * 10.0 ** random.integers(-6, 9))
        start, end = coarse_range(low, high)
        assert start < low <= high < end
        assert end - start <= 1.2 * (high - low)


def test_years_keep_their_last_digit():
    assert coarse_range(2007, 2019) == (2007, 2019)
