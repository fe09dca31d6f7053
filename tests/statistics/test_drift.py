import json

import numpy as np
import pytest

from governance.statistics.drift import psi


def test_the_published_psi_is_reproduced(shared):
    published = json.loads((shared / "reference/statistics/published.json").read_text())["psi"]
    drift = psi(np.array(published["development"]), np.array(published["monitoring"]))
    assert drift.index.value == pytest.approx(published["psi"], abs=1e-7)


@pytest.mark.parametrize("shares", [np.full(10, 0.1), np.r_[0.7, 0.2, np.full(50, 0.002)]], ids=["deciles", "sparse"])
def test_without_drift_one_test_in_twenty_is_significant(shares):
    random = np.random.default_rng(0)
    p_values = [psi(random.multinomial(1500, shares), random.multinomial(500, shares)).p_value for _ in range(1000)]
    assert 0.03 < np.mean(np.array(p_values) < 0.05) < 0.075


def test_one_full_bin_is_no_drift_and_a_new_bin_is_finite():
    same = psi(np.array([300, 0]), np.array([100, 0]))
    assert (same.index.value, same.p_value) == (0, 1)
    moved = psi(np.array([300, 0]), np.array([0, 100]))
    assert 1 < moved.index.value < 20
    assert moved.p_value < 1e-9
