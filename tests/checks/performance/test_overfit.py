import pytest
from sklearn.metrics import roc_auc_score

from tests.checks.performance.portfolios import vendor
from tests.support import analyse, loans

CODE = "performance.overfit"


def test_deep_trees_are_caught_with_scikit_learns_figures(tmp_path):
    settings = {"max_depth": 14, "n_estimators": 30, "learning_rate": 0.3, "min_child_weight": 0, "reg_lambda": 1}
    analysed = analyse(tmp_path, loans(2000), model={"params": settings})
    scores, finding = analysed.audited.scores, analysed.finding(CODE)
    train, test = (roc_auc_score(side.rows.outcome, side.score) for side in (scores.train, scores.test))
    assert (finding.status, finding.figure.value) == ("warn", pytest.approx(train - test))


def test_a_regularised_model_passes(tmp_path):
    assert analyse(tmp_path, loans(), model={"train": "linear"}).finding(CODE).status == "pass"


def test_a_vendors_training_rows_are_unknown(tmp_path):
    assert vendor(tmp_path).finding(CODE).status == "not_applicable"
