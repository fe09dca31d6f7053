import subprocess
import sys
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy.special import expit, softmax
from sklearn import linear_model, preprocessing, svm
from sklearn.pipeline import make_pipeline

from governance.errors import InputError
from governance.models import adapt
from governance.models.base import MismatchError
from tests.models.zoo import NUMERIC, RECIPES, specimen, table, target

INVERSE_LINKS = {"identity": lambda raw: raw, "logit": expit, "log": np.exp, "softmax": lambda raw: softmax(raw, 1)}
WITH_CATEGORIES = ["xgboost", "lightgbm", "catboost", "histogram boosting", "logistic pipeline"]


@pytest.mark.parametrize("name", RECIPES)
def test_scores_are_the_librarys_own_and_the_link_joins_them(name):
    case = specimen(name)
    model = adapt(case.fitted)
    shuffled = case.rows.iloc[:, ::-1].assign(unrelated="text")

    np.testing.assert_allclose(model.predict(shuffled), case.served(), rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(INVERSE_LINKS[model.link](model.raw(shuffled)), case.served(), rtol=1e-5, atol=1e-6)
    if case.solver == "tree":
        np.testing.assert_allclose(model.forest.predict(model.encode(shuffled)), model.raw(shuffled), atol=1e-5)


@pytest.mark.parametrize("name", WITH_CATEGORIES)
def test_categories_are_recoded_whatever_their_type_or_order(name):
    case = specimen(name)
    model, few = adapt(case.fitted), (case.rows["region"] != "n").to_numpy()
    assert set(model.categorical) == {"region", "grade"}
    for region, grade in [(object, float), ("string", "Int64"), ("category", str)]:
        rows = case.rows[few].astype(dict.fromkeys(["region", "grade"], object))
        rows = rows.astype({"region": region, "grade": grade, "arrears": "Int64", "income": "Float64"})
        np.testing.assert_allclose(model.predict(rows), case.served()[few], atol=1e-6)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "histogram boosting"])
def test_an_unseen_category_counts_as_missing(name):
    model, rows = adapt(specimen(name).fitted), table()
    np.testing.assert_array_equal(model.raw(rows.assign(region="new")), model.raw(rows.assign(region=None)))


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "histogram boosting", "logistic pipeline"])
def test_codes_in_place_of_text_labels_are_refused(name):
    rows = table()
    with pytest.raises(InputError, match="'region' holds numbers"):
        adapt(specimen(name).fitted).raw(rows.assign(region=rows["region"].cat.codes))


def test_lightgbm_ordered_categories_and_categorical_integers_are_told_apart():
    rows = table().assign(region=lambda t: t["region"].cat.as_ordered(), arrears=lambda t: t["arrears"].astype(int))
    rows = rows.drop(columns="grade")
    fitted = lightgbm.LGBMRegressor(n_estimators=5, verbose=-1, min_data_per_group=5)
    fitted.fit(rows, target("amount"), categorical_feature=["arrears"])
    np.testing.assert_allclose(adapt(fitted).raw(rows.astype({"region": object}))[:, 0], fitted.predict(rows))


def test_a_bare_booster_uses_only_the_trees_up_to_its_best_iteration():
    case = specimen("xgboost stopped early")
    booster = case.fitted.get_booster()
    assert np.abs(booster.inplace_predict(case.rows) - case.served()[:, 0]).max() > 0.1
    np.testing.assert_allclose(adapt(booster).predict(case.rows), case.served())


def test_what_is_known_about_a_model_is_reported():
    model = adapt(specimen("lightgbm").fitted)
    assert (model.library, model.classes, model.is_classifier) == ("lightgbm", ("current", "late"), True)
    assert model.input_columns(["id", *table().columns[::-1]]) == list(table().columns)
    assert adapt(model) is model
    assert adapt(specimen("poisson pipeline").fitted).is_classifier is False
    assert adapt(len).is_classifier is None


@pytest.mark.parametrize("kind", [xgboost.XGBRegressor, lightgbm.LGBMRegressor, linear_model.Ridge])
def test_a_model_without_names_takes_columns_by_position(kind):
    rows = table(NUMERIC).fillna(0)
    fitted = kind().fit(rows.to_numpy(), target("amount"))
    model = adapt(fitted)
    assert model.features is None
    np.testing.assert_allclose(model.raw(rows)[:, 0], fitted.predict(rows.to_numpy()))
    with pytest.raises(InputError, match="3 unnamed inputs"):
        model.raw(rows.assign(extra=1))


@pytest.mark.parametrize("name", ["xgboost numeric", "lightgbm numeric", "catboost numeric", "random forest"])
@pytest.mark.parametrize(
    "misread",
    [
        lambda forest: replace(forest, threshold=forest.threshold + 1e-6),
        lambda forest: replace(forest, missing_left=~forest.missing_left),
        lambda forest: replace(forest, intercept=forest.intercept + 1e-3),
    ],
    ids=["threshold", "missing", "intercept"],
)
def test_a_misreading_of_the_trees_is_caught_on_loading(name, misread):
    class Misreader(type(adapt(specimen(name).fitted))):
        def _read_forest(self):
            return misread(super()._read_forest())

    with pytest.raises(MismatchError, match="disagrees with the library"):
        _ = Misreader(specimen(name).fitted).forest


def test_a_function_may_return_both_classes_and_cannot_change_the_rows():
    def score(rows):
        rows["arrears"] = rows["arrears"] / 4
        return np.column_stack([1 - rows["arrears"], rows["arrears"]])

    rows = table()
    np.testing.assert_array_equal(adapt(score).predict(rows)[:, 0], table()["arrears"] / 4)
    pd.testing.assert_frame_equal(rows, table())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: adapt("model.json"), "not a model"),
        (lambda: adapt(xgboost.XGBClassifier()), "not a fitted model"),
        (lambda: adapt(lightgbm.LGBMClassifier()), "not a fitted model"),
        (lambda: adapt(linear_model.Ridge()), "not a fitted model"),
        (lambda: adapt(preprocessing.StandardScaler()), "makes no predictions"),
        (lambda: adapt(lambda rows: [1.0]).raw(table()), "returned shape"),
        (lambda: adapt(lambda rows: ["yes"] * len(rows)).raw(table()), "labels or text"),
        (lambda: adapt(specimen("xgboost").fitted).raw(table().rename(columns=str.title)), "mean 'Income'"),
        (lambda: adapt(specimen("xgboost").fitted).raw(table()[:0]), "no rows"),
        (lambda: adapt(svm.LinearSVC().fit([[0], [1]], [0, 1])).predict(table(["arrears"])), "no probabilities"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_errors_never_quote_a_cell():
    strict = make_pipeline(preprocessing.OneHotEncoder(), linear_model.Ridge())
    strict.fit(table(["region"]), target("amount"))
    for fitted, column in [(strict, "region"), (specimen("xgboost").fitted, "income")]:
        with pytest.raises(InputError) as caught:
            adapt(fitted).raw(table().assign(**{column: "Jane Doe"}))
        assert "Jane" not in str(caught.value)
        assert caught.value.__suppress_context__


def test_imports_load_only_what_is_needed():
    script = """
import sys, governance
assert "numpy" not in sys.modules
governance.attribute
assert not {"numba", "xgboost", "lightgbm", "catboost", "sklearn", "shap", "prefect", "mlflow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
