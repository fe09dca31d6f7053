"""The three checks that share a sample, on data of every shape."""

import numpy as np
import pandas as pd
import pytest

from tests.checks.explanation.planted import normals, regression
from tests.checks.known_models import statuses, tables
from tests.support import analyse, loans

CODES = ["explanation.dependence", "explanation.agreement", "explanation.stability"]


@pytest.mark.parametrize("trainer", [pytest.param("lightgbm", marks=pytest.mark.slow), "linear"])
def test_classes_weights_gaps_categories_and_groups(tmp_path, trainer):
    frame = loans(1500).rename(columns={"arrears": "late [months]"})
    frame = frame.assign(default=pd.qcut(frame.risk, 3, labels=False), weight=frame.index % 3)
    frame.loc[::7, ["debt", "job"]] = None
    keys = {"attribution": {"groups": {"means": ["income", "job"]}}, "causal": {"ordering": ["late [months]", "job"]}}
    audit = analyse(tmp_path, frame, task="multiclass", data={"weight": "weight"}, model={"train": trainer}, **keys)
    judgement = audit.judge(*CODES)
    assert statuses(judgement) == {"pass"}
    assert np.sum(list(tables(judgement)["Who gets the credit"].values()), axis=0) == pytest.approx([1] * 4)


def test_a_few_rows_are_inconclusive_and_a_hundred_are_all_used(tmp_path):
    assert statuses(regression(tmp_path, normals(30), lambda rows: rows.a).judge(*CODES)) == {"inconclusive"}
    judgement = regression(tmp_path, normals(100).assign(b=1.0), lambda rows: rows.a + rows.b).judge(*CODES)
    assert statuses(judgement) == {"pass"}
    assert all("all 100 portfolio rows" in check.method for check in judgement.checks)


def test_a_single_input_and_a_constant_model(tmp_path):
    assert statuses(regression(tmp_path, normals(300), data={"features": ["a"]}).judge(*CODES)) == {"pass"}
    assert statuses(regression(tmp_path, normals(100), lambda rows: 0 * rows.a + 3).judge(*CODES)) == {"not_applicable"}


@pytest.mark.slow
def test_five_hundred_inputs_are_capped_and_the_card_says_so(tmp_path):
    frame = normals().join(pd.DataFrame(np.random.default_rng(1).standard_normal((600, 497))).add_prefix("x"))
    judgement = regression(tmp_path, frame, model={"train": "xgboost", "params": {"n_estimators": 30}}).judge(*CODES)
    assert statuses(judgement) == {"pass"}
    assert all("the others acted as one" in check.method for check in judgement.checks)
