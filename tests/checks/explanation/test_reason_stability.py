import numpy as np

from tests.checks.explanation.planted import normals, regression
from tests.checks.known_models import of_vendor, statuses
from tests.support import loans

CODE = "explanation.stability"


def test_reasons_learnt_from_noise_do_not_survive_a_refit(tmp_path):
    frame = normals().assign(default=np.random.default_rng(1).standard_normal(600))
    params = {"n_estimators": 20, "max_depth": 8, "learning_rate": 1, "reg_lambda": 0}
    finding = regression(tmp_path, frame, model={"train": "xgboost", "params": params}).finding(CODE)
    assert finding.status == "warn"
    assert finding.message.startswith("Training again")
    assert finding.figure.low > finding.limit.value


def test_a_jagged_function_loses_its_reasons_to_small_errors(tmp_path):
    judgement = regression(tmp_path, normals(), lambda rows: 3 * np.sin(300 * rows.a) + rows.c).judge(CODE)
    assert [(each.status, each.columns) for each in judgement.findings] == [("warn", ["a"])]
    assert "no refit was tried" in judgement.checks[0].method


def test_a_sound_model_keeps_its_reasons(tmp_path):
    judgement = regression(tmp_path, normals()).judge(CODE)
    assert (statuses(judgement), len(judgement.findings)) == ({"pass"}, 2)
    assert "200 seeded rows" in judgement.checks[0].method


def test_it_needs_a_model_to_refit_or_an_input_to_change(tmp_path):
    assert of_vendor(tmp_path, loans(200)).finding(CODE).status == "not_applicable"
    counts = regression(tmp_path, normals().round(), lambda rows: rows.a + rows.c)
    assert counts.finding(CODE).status == "not_applicable"
