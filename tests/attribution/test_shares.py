import numpy as np

from governance.attribution.shares import shares


def test_shares_keep_signs_and_total_a_hundred():
    result = shares([[3, -1], [-2, -2]])
    np.testing.assert_allclose(result.gross, [[75, -25], [-50, -50]])
    np.testing.assert_allclose(result.net, [[150, -50], [50, 50]])


def test_cancelling_contributions_have_gross_shares_only():
    result = shares([1, -1 + 1e-9])
    np.testing.assert_allclose(result.gross, [50, -50])
    assert np.isnan(result.net).all()


def test_a_gap_within_the_noise_has_no_net_shares():
    result = shares([[3, -1], [3, -1]], standard_errors=[[0.1, 0.1], [1, 1]])
    np.testing.assert_array_equal(np.isnan(result.net), [[False, False], [True, True]])


def test_a_row_at_the_average_has_no_shares():
    result = shares(np.full((1, 3, 2), 1e-15))
    assert np.isnan(result.gross).all()
    assert np.isnan(result.net).all()
