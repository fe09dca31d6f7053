import pytest

from tests.checks.known_models import of_function, sound
from tests.support import loans

CODE = "robustness.direction"
DIRECTIONS = {"arrears": {"direction": "increasing"}, "income": {"direction": "decreasing"}}


def test_a_second_month_of_arrears_that_lowers_the_risk(tmp_path):
    def dented(rows):
        return sound(rows.assign(arrears=rows.arrears.replace(2, 0)))

    audit = of_function(tmp_path, loans(), dented, dictionary=DIRECTIONS)
    finding = audit.finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["arrears"])
    assert finding.figure.value == pytest.approx((audit.audited.dataset.test.frame.arrears == 1).mean())


def test_a_measured_input_that_runs_backwards(tmp_path):
    finding = of_function(tmp_path, loans(), dictionary={"income": {"direction": "increasing"}}).finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["income"])


def test_a_monotone_model_passes_without_remark(tmp_path):
    judgement = of_function(tmp_path, loans(), dictionary=DIRECTIONS).judge(CODE)
    assert (judgement.findings[0].status, judgement.limits_of_use, judgement.checks[0].exhibits) == ("pass", [], [])


def test_nothing_declared(tmp_path):
    assert of_function(tmp_path, loans(400)).finding(CODE).status == "not_applicable"
