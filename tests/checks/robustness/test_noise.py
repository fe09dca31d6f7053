import numpy as np
from scipy.special import expit

from tests.checks.known_models import log_odds, of_function, of_vendor, statuses
from tests.support import loans

CODE = "robustness.noise"


def test_a_jagged_input_is_named(tmp_path):
    finding = of_function(tmp_path, loans(), lambda rows: expit(log_odds(rows) + np.sin(rows.income))).finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["income"])


def test_a_smooth_model_passes(tmp_path):
    finding = of_function(tmp_path, loans()).finding(CODE)
    assert finding.status == "pass"
    assert 0 < finding.figure.value < 0.03


def test_counts_are_not_measured_with_error(tmp_path):
    audit = of_function(tmp_path, loans(400), lambda rows: expit(rows.arrears - 2), ["arrears"])
    assert audit.finding(CODE).status == "not_applicable"


def test_no_robustness_check_applies_to_a_vendors_score(tmp_path):
    codes = (f"robustness.{name}" for name in ("noise", "missing", "extremes", "direction"))
    assert statuses(of_vendor(tmp_path, loans(400)).judge(*codes)) == {"not_applicable"}


def test_values_from_a_list_stay_on_it(tmp_path):
    frame = loans().assign(debt=lambda rows: (rows.debt * 25).round() / 25)
    # As a tree does, it splits exactly at a value that occurs.
    audit = of_function(tmp_path, frame, lambda rows: np.where(rows.debt < 0.28, 0.1, 0.5))
    assert audit.finding(CODE).figure.value < 0.005
