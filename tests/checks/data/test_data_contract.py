import numpy as np
import pytest

from tests.checks.performance.portfolios import halves, vendor
from tests.support import analyse, loans

CODE = "data.contract"


def test_undocumented_codes_and_ranges_are_counted_exactly(tmp_path):
    frame = loans()
    dictionary = {"job": {"values": ["clerk", "trade"]}, "debt": {"range": [0, 1]}}
    finding = vendor(tmp_path, frame, dictionary=dictionary).finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["job", "debt"])
    assert finding.figure.value == pytest.approx((frame.job == "care").mean())


@pytest.mark.parametrize(("column", "value"), [("income", np.nan), ("income", 1e9), ("job", "pilot")])
def test_later_rows_that_depart_from_training_are_named(tmp_path, column, value):
    train, test = halves()
    test.loc[test.index[:300], column] = value
    finding = analyse(tmp_path, train, test=test, model={"train": "linear"}).finding(CODE)
    assert (finding.status, finding.columns) == ("warn", [column])


def test_a_new_extreme_is_no_alarm_and_is_not_printed(tmp_path):
    train, test = halves()
    test.loc[test.index[0], "income"] = 987_654
    judgement = analyse(tmp_path, train, test=test, model={"train": "linear"}).judge(CODE)
    assert judgement.findings[0].status == "pass"
    assert not judgement.checks[0].exhibits


def test_one_persons_departure_is_raised_but_not_counted(tmp_path):
    frame = loans()
    frame.loc[0, "debt"] = -1
    finding = vendor(tmp_path, frame, dictionary={"debt": {"range": [0, 9]}}).finding(CODE)
    assert (finding.status, finding.figure) == ("warn", None)
    assert "fewer than 10 rows" in finding.message


def test_the_contract_applies_even_to_a_vendors_score(tmp_path):
    assert vendor(tmp_path).finding(CODE).status == "pass"
