from tests.checks.performance.portfolios import vendor
from tests.support import analyse, loans

CODE = "stability.refit"


def test_an_erratic_model_is_caught(tmp_path):
    settings = {"max_depth": 12, "n_estimators": 3, "learning_rate": 1, "min_child_weight": 0, "reg_lambda": 0}
    assert analyse(tmp_path, loans(), model={"params": settings}).finding(CODE).status == "warn"


def test_a_few_changed_decisions_are_a_limit_of_use(tmp_path):
    judgement = analyse(tmp_path, loans(), model={"train": "linear"}).judge(CODE)
    assert judgement.findings[0].status == "pass"
    assert 0 < judgement.findings[0].figure.value < 0.05
    assert "partly luck" in judgement.limits_of_use[0]


def test_a_vendors_model_cannot_be_trained_again(tmp_path):
    assert vendor(tmp_path).finding(CODE).status == "not_applicable"
