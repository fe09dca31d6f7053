import numpy as np
import pytest

from governance.statistics.binning import quantile_bins, round_edges


@pytest.mark.parametrize("seed", range(20))
def test_no_bin_is_small_whatever_the_scale_and_the_ties(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=random.integers(20, 3000)).round(random.integers(0, 9)) * 10.0 ** random.integers(-9, 9)
    values[random.random(len(values)) < random.random() * 0.9] = 0
    assert np.bincount(np.searchsorted(round_edges(values, 10, 10), values, side="right")).min() >= 10
    bins = quantile_bins(values, 10, 10)
    assert np.bincount(bins).min() >= 10
    assert len(set(bins[values == 0])) <= 1


def test_an_edge_is_nobodys_value_and_bins_are_about_equal():
    values = np.random.default_rng(0).lognormal(10, 1, 2000).round(2)
    edges = round_edges(values, 10, 10)
    assert not np.isin(edges, values).any()
    assert np.abs(np.bincount(np.searchsorted(edges, values)) - 200).max() <= 10


def test_a_common_value_is_alone_in_its_bin():
    values = np.r_[np.arange(-500, 0), np.zeros(400), np.arange(1, 500)]
    bins = np.searchsorted(round_edges(values, 4, 10), values, side="right")
    assert (bins == bins[500]).sum() <= 410
