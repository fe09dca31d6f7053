import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from governance.checks.performance.scorecard import scorecard
from tests.checks.performance.portfolios import portfolio, true_risk, vendor
from tests.support import analyse, loans

CODE = "performance.challenger"


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression", "rate"])
def test_one_stump_loses_to_the_challenger(tmp_path, task):
    frame, keys = portfolio(task)
    finding = analyse(tmp_path, frame, model={"params": {"max_depth": 1, "n_estimators": 1}}, **keys).finding(CODE)
    assert finding.status == "warn"
    assert finding.figure.high < 0


def test_the_challenger_comes_close_to_the_truth_where_that_is_additive(tmp_path):
    analysed = analyse(tmp_path, loans(), model={"params": {"n_estimators": 60}})
    test, judgement = analysed.audited.dataset.test, analysed.judge(CODE)
    theirs = roc_auc_score(test.outcome, analysed.audited.once(scorecard).on_test)
    assert theirs == pytest.approx(roc_auc_score(test.outcome, true_risk(test.frame)), abs=0.01)
    assert judgement.findings[0].status == "pass"
    assert "not significantly better" in judgement.limits_of_use[0]


def test_an_interaction_justifies_trees(tmp_path):
    frame = loans()
    frame["default"] = (frame.debt > 0.3) ^ (frame.job == "clerk") ^ (np.random.default_rng(1).random(4000) < 0.2)
    judgement = analyse(tmp_path, frame, model={"params": {"n_estimators": 40}}).judge(CODE)
    assert "supports its complexity" in judgement.findings[0].message
    assert not judgement.limits_of_use


def test_a_vendors_inputs_are_unknown(tmp_path):
    assert vendor(tmp_path).finding(CODE).status == "not_applicable"
