import numpy as np
import pytest

from tests.checks.known_models import of_function, sound, tables
from tests.support import analyse, loans

CODE = "robustness.extremes"


def test_a_unit_slip_in_real_rows(tmp_path):
    live = loans(3000, seed=1)
    live.loc[:599, "income"] *= 1000
    finding = of_function(tmp_path, loans(), portfolio=live).finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["income"])


def test_a_model_that_approves_extreme_arrears(tmp_path):
    audit = of_function(tmp_path, loans(), lambda rows: np.where(rows.arrears > 12, 0.01, sound(rows)))
    finding = audit.finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["arrears"])


def test_a_slip_that_could_happen_is_a_limit_of_use(tmp_path):
    audit = of_function(tmp_path, loans(1000))
    judgement, rows = audit.judge(CODE), audit.audited.dataset.test.frame
    (table,) = tables(judgement).values()
    assert judgement.findings[0].status == "pass"
    assert "unit slip" in judgement.limits_of_use[0]
    # A thousand times the income clears everybody.
    assert table["income"][0].value == pytest.approx((sound(rows) >= 0.3).mean())


def test_categories_have_no_extremes(tmp_path):
    audit = of_function(tmp_path, loans(400), lambda rows: np.where(rows.job == "care", 0.4, 0.2), ["job"])
    assert audit.finding(CODE).status == "not_applicable"


def test_trees_that_take_an_extreme_for_a_blank_get_a_limit_of_use(tmp_path):
    frame = loans()
    frame["arrears"] = frame.arrears.mask((frame.default == 0) & (np.arange(4000) % 2 == 0))
    judgement = analyse(tmp_path, frame).judge(CODE)
    assert judgement.findings[0].status == "pass"
    assert any("for a blank" in each for each in judgement.limits_of_use)
