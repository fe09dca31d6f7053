"""Models that were trained elsewhere, from the audit file to attributions."""

import pickle

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from governance.errors import InputError
from governance.pipeline.analysis import serve
from tests.support import analyse, loans, taken_in, write_audit

FRAME = loans(1200).rename(columns={"arrears": "months late"})
FEATURES = ["job", "debt", "months late", "income"]
INPUTS = FRAME[FEATURES].astype({"job": pd.CategoricalDtype(["trade", "care", "clerk"])})
EXPLANATION = ("explanation.additivity", "explanation.reference")


def pipeline(last):
    return make_pipeline(make_column_transformer((OneHotEncoder(), ["job"]), remainder=StandardScaler()), last)


def saved(kind, path):
    """The library's own probabilities of default, from a model that it wrote to `path`."""
    if kind in ("json", "ubj"):
        model = xgboost.XGBClassifier(n_estimators=20, enable_categorical=True).fit(INPUTS, FRAME.default)
        model.save_model(path)
    elif kind == "txt":
        model = lightgbm.LGBMClassifier(n_estimators=20, verbosity=-1).fit(INPUTS, FRAME.default)
        model.booster_.save_model(path)
    elif kind == "cbm":
        model = catboost.CatBoostClassifier(
            20, cat_features=["job"], one_hot_max_size=5, verbose=0, allow_writing_files=False
        )
        model.fit(INPUTS, FRAME.default).save_model(str(path))
    else:
        model = pipeline(RandomForestClassifier(10, max_depth=5, random_state=0)).fit(INPUTS, FRAME.default)
        skops.io.dump(model, path)
    return model.predict_proba(INPUTS)[:, 1]


@pytest.mark.parametrize("kind", ["json", "ubj", "txt", "cbm", "skops"])
def test_a_model_file_is_served_and_explained_in_the_users_columns(tmp_path, kind):
    theirs = saved(kind, tmp_path / f"model.{kind}")
    analysed = analyse(tmp_path, FRAME, model={"path": f"model.{kind}"})
    assert analysed.audited.scores.portfolio.score == pytest.approx(theirs, abs=1e-6)
    assert list(analysed.audited.attributions.players) == FEATURES
    assert len(analysed.audited.attributions.values) == len(FRAME)
    assert [each.status for each in analysed.judge(*EXPLANATION).findings] == ["pass", "pass"]


@pytest.mark.parametrize("last", [LogisticRegression(), RandomForestClassifier(5, max_depth=3, random_state=0)])
def test_the_score_follows_the_positive_label_when_it_is_the_models_first_class(tmp_path, last):
    frame = FRAME.assign(default=FRAME.default.map({1: "bad", 0: "good"}))
    model = pipeline(last).fit(INPUTS, frame.default)
    analysed = analyse(tmp_path, frame, fitted=model, data={"positive": "bad"})
    assert analysed.audited.scores.portfolio.score == pytest.approx(model.predict_proba(INPUTS)[:, 0])
    assert np.corrcoef(analysed.audited.attributions.values[:, 2, 0], frame["months late"])[0, 1] > 0.5
    assert analysed.finding("explanation.additivity").status == "pass"


def test_several_classes_are_matched_by_label(tmp_path):
    frame = FRAME.assign(default=np.select([FRAME.debt > 0.5, FRAME.debt > 0.25], ["10", "9"], "2"))
    model = pipeline(LogisticRegression()).fit(INPUTS, frame.default)
    analysed = analyse(tmp_path, frame, fitted=model, task="multiclass")
    assert analysed.audited.dataset.target.classes == ("2", "9", "10")
    assert analysed.audited.scores.portfolio.predictions == pytest.approx(model.predict_proba(INPUTS)[:, [1, 2, 0]])
    assert analysed.finding("explanation.additivity").status == "pass"


def test_a_dear_function_is_explained_on_a_sample_within_the_budget(tmp_path):
    def score(rows):
        return expit(2 * rows.debt * (1 + rows["months late"]) - 2)

    analysed = analyse(tmp_path, FRAME, fitted=score, attribution={"budget": 5_000_000})
    attributions = analysed.audited.attributions
    assert 200 <= len(attributions.values) < len(FRAME)
    assert len(attributions.values) * attributions.cost_per_row <= 5_000_000
    assert np.abs(attributions.values[:, list(attributions.players).index("income")]).max() < 1e-9
    assert [each.status for each in analysed.judge(*EXPLANATION).findings] == ["pass", "pass"]


def test_xgboosts_marker_for_missing_values_can_be_declared(tmp_path):
    rows = FRAME[["debt", "months late"]]
    model = xgboost.XGBClassifier(n_estimators=10, missing=1).fit(rows, FRAME.default)
    model.save_model(tmp_path / "model.json")
    scores = analyse(tmp_path, FRAME, model={"path": "model.json", "missing": 1}).audited.scores
    assert scores.portfolio.score == pytest.approx(model.predict_proba(rows)[:, 1])


@pytest.mark.parametrize(
    "spelling",
    [
        {"clerk": " clerk", "trade": " trade", "care": " care"},
        {"clerk": "NA", "trade": "?", "care": "EU"},
        {"clerk": "01", "trade": "02", "care": "10"},
        {"clerk": "True", "trade": "False", "care": "False"},
    ],
)
@pytest.mark.parametrize("read_by_pandas", [False, True])
def test_a_model_sees_labels_as_it_did_in_training(tmp_path, spelling, read_by_pandas):
    frame = FRAME.assign(job=FRAME.job.map(spelling))
    frame.to_csv(tmp_path / "saved.csv", index=False)
    rows = (pd.read_csv(tmp_path / "saved.csv") if read_by_pandas else frame)[FEATURES]
    trees = xgboost.XGBClassifier(n_estimators=10, enable_categorical=True)
    cases = [
        (pipeline(LogisticRegression()), rows),
        (lightgbm.LGBMClassifier(verbosity=-1), rows.astype({"job": "category"})),
    ]
    for model, inputs in cases + ([] if rows.job.dtype == bool else [(trees, cases[1][1])]):
        with taken_in(
            write_audit(tmp_path, frame, data={"path": "saved.csv"}), model.fit(inputs, frame.default)
        ) as intake:
            assert serve(intake)[1].portfolio.score == pytest.approx(model.predict_proba(inputs)[:, 1], abs=1e-6)


def test_a_model_that_knows_none_of_the_labels_is_refused(tmp_path):
    model = xgboost.XGBClassifier(n_estimators=3, enable_categorical=True).fit(INPUTS, FRAME.default)
    with pytest.raises(InputError, match=r"no category for 100\.0% of the values in 'job'"):
        analyse(tmp_path, FRAME.assign(job=FRAME.job.str.upper()), fitted=model)


def test_unnamed_inputs_and_classes_have_to_be_declared(tmp_path):
    columns, frame = ["months late", "debt"], FRAME.assign(default=FRAME.default.map({1: "bad", 0: "good"}))
    model = xgboost.XGBClassifier(n_estimators=5).fit(FRAME[columns].to_numpy(), 1 - FRAME.default)
    with pytest.raises(InputError, match=r"data\.features"):
        analyse(tmp_path, frame, fitted=model)
    keys = {"data": {"features": columns, "positive": "bad"}, "model": {"classes": ["bad", "good"]}}
    scores = analyse(tmp_path, frame, fitted=model, **keys).audited.scores
    assert scores.portfolio.score == pytest.approx(model.predict_proba(FRAME[columns].to_numpy())[:, 0], abs=1e-6)


def test_a_function_gets_booleans_and_gives_the_score_of_the_positive_label(tmp_path):
    def score(rows):
        return 600 + 50 * ~rows.late

    frame = FRAME.assign(late=FRAME["months late"] > 0)
    with taken_in(write_audit(tmp_path, frame, data={"positive": 0}), score) as intake:
        assert serve(intake)[1].portfolio.score.tolist() == score(frame).tolist()


def test_a_pickle_is_opened_only_with_trust(tmp_path):
    (tmp_path / "model.json").write_bytes(pickle.dumps(pipeline(LogisticRegression()).fit(INPUTS, FRAME.default)))
    audit_file = write_audit(tmp_path, FRAME, model={"path": "model.json"})
    with pytest.raises(InputError, match="--trust-model-code"), taken_in(audit_file):
        pass
    with taken_in(audit_file, trust_code=True) as intake:
        assert intake.dataset.features == FEATURES


@pytest.mark.parametrize(
    ("frame", "keys", "message"),
    [
        (FRAME.drop(columns="debt"), {}, "has no column 'debt'"),
        (FRAME, {"task": "regression"}, "is a classifier"),
        (FRAME.assign(default=FRAME.default.map({0: "no", 1: "yes"})), {}, "predicts the classes bad and good"),
    ],
)
def test_a_model_that_does_not_fit_the_data_is_refused(tmp_path, frame, keys, message):
    model = pipeline(LogisticRegression()).fit(INPUTS, FRAME.default.map({1: "bad", 0: "good"}))
    with pytest.raises(InputError, match=message):
        analyse(tmp_path, frame, fitted=model, **keys)
