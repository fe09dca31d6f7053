import pandas as pd
import pytest

from tests.checks.performance.portfolios import halves, vendor
from tests.support import analyse, loans

CODE = "data.overlap"
LINEAR = {"train": "linear"}


def test_copied_rows_are_counted_though_their_ids_differ(tmp_path):
    train, test = halves()
    copies = test[:300].assign(id=test.id[:300] + "c")
    finding = analyse(tmp_path, pd.concat([train, copies]), test=test, model=LINEAR).finding(CODE)
    assert (finding.status, finding.figure.value) == ("fail", pytest.approx(0.1))


def test_rows_copied_before_the_split_are_found(tmp_path):
    frame = loans().drop(columns="id")
    finding = analyse(tmp_path, pd.concat([frame, frame[:600]]), model=LINEAR).finding(CODE)
    assert finding.status == "fail"
    assert "they are copies" in finding.message


def test_shared_ids_are_named(tmp_path):
    train, test = halves()
    test["id"] = [*train.id[:150], *test.id[150:]]
    finding = analyse(tmp_path, train, test=test, model=LINEAR).finding(CODE)
    assert (finding.status, finding.columns, finding.figure.value) == ("fail", ["id"], pytest.approx(0.05))


def test_natural_duplication_is_no_alarm(tmp_path):
    frame = loans().round({"income": -3, "debt": 1})
    assert frame.duplicated(["income", "debt", "arrears", "job"]).mean() > 0.3
    assert analyse(tmp_path, frame, model=LINEAR).finding(CODE).status == "pass"


def test_twins_may_agree_where_the_inputs_settle_the_outcome(tmp_path):
    frame = loans().round({"income": -3, "debt": 2})
    frame["default"] = frame.arrears > 0
    assert analyse(tmp_path, frame, model=LINEAR).finding(CODE).status == "pass"


def test_a_vendors_training_rows_are_unknown(tmp_path):
    assert vendor(tmp_path).finding(CODE).status == "not_applicable"
