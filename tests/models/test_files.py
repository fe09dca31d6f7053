import json
import pickle
from functools import partial
from pathlib import Path

import joblib
import lightgbm
import numpy as np
import pytest
from sklearn import linear_model, preprocessing
from sklearn.pipeline import make_pipeline

from governance.errors import InputError
from governance.models import adapt, load_model, save_model
from tests.models.zoo import specimen, table, target

SAVED = {
    "xgboost": "ubj",
    "xgboost zero is missing": "ubj",
    "xgboost stopped early": "ubj",
    "lightgbm": "txt",
    "lightgbm stopped early": "txt",
    "catboost": "cbm",
    "random forest": "skops",
    "gradient boosting": "skops",
    "histogram boosting": "skops",
    "tweedie pipeline": "skops",
    "sparse xgboost pipeline": "skops",
    "lightgbm pipeline": "skops",
}


class LeavesAMark:
    """Creates a file when it is unpickled."""

    def __init__(self, mark):
        self.mark = mark

    def __reduce__(self):
        return Path.touch, (self.mark,)


@pytest.mark.parametrize(("name", "extension"), SAVED.items())
def test_a_saved_model_loads_without_trust_and_scores_the_same(name, extension, tmp_path):
    case = specimen(name)
    path = save_model(case.fitted, tmp_path)
    loaded = load_model(path)
    assert path.suffix == f".{extension}"
    np.testing.assert_allclose(loaded.predict(case.rows), case.served(), atol=1e-6)
    if extension != "ubj":
        assert loaded.classes == adapt(case.fitted).classes


def test_a_saved_lightgbm_file_is_still_the_librarys_own_format(tmp_path):
    case = specimen("lightgbm")
    booster = lightgbm.Booster(model_file=save_model(case.fitted, tmp_path))
    np.testing.assert_allclose(booster.predict(case.rows), case.served()[:, 0])


def _as_version_2(fitted, path):
    document = json.loads(fitted.get_booster().save_raw("json"))
    parameters = document["learner"]["learner_model_param"]
    parameters["base_score"] = parameters["base_score"].strip("[]")
    document["learner"]["gradient_booster"]["model"].pop("cats")
    path.write_text(json.dumps({**document, "version": [2, 1, 4]}))
    return path


def test_xgboost_2_files_load_and_ask_for_codes_where_they_store_no_categories(tmp_path):
    case = specimen("xgboost")
    model = load_model(_as_version_2(case.fitted, tmp_path / "model.json"))
    codes = {name: case.rows[name].cat.codes.replace(-1, np.nan) for name in ("region", "grade")}
    np.testing.assert_allclose(model.predict(case.rows.assign(**codes)), case.served(), atol=1e-6)
    with pytest.raises(InputError, match="does not store the categories of 'region'"):
        model.predict(case.rows)


@pytest.mark.parametrize("name", ["model.pkl", "model.json", "model.ubj", "model.txt", "model.skops", "model.cbm"])
@pytest.mark.parametrize("protocol", [0, 5, "compressed"])
def test_a_pickle_is_never_opened_without_trust(name, protocol, tmp_path):
    path, mark = tmp_path / name, tmp_path / "mark"
    if protocol == "compressed":
        joblib.dump(LeavesAMark(mark), path, compress=3)
    else:
        path.write_bytes(pickle.dumps(LeavesAMark(mark), protocol))
    with pytest.raises(InputError, match="--trust-model-code"):
        load_model(path)
    assert not mark.exists()


def test_a_trusted_pickle_loads(tmp_path):
    case = specimen("xgboost zero is missing")
    joblib.dump(case.fitted, tmp_path / "model.joblib", compress=3)
    model = load_model(tmp_path / "model.joblib", trust_code=True)
    np.testing.assert_allclose(model.predict(case.rows), case.served())


@pytest.mark.parametrize("step", [np.nan_to_num, partial(np.add, 1)], ids=["function", "partial"])
def test_a_skops_file_with_unreviewed_code_needs_trust(step, tmp_path):
    rows = table(["arrears"])
    fitted = make_pipeline(preprocessing.FunctionTransformer(step), linear_model.Ridge())
    path = save_model(fitted.fit(rows, target("amount")), tmp_path)
    with pytest.raises(InputError, match="--trust-model-code"):
        load_model(path)
    np.testing.assert_allclose(load_model(path, trust_code=True).raw(rows)[:, 0], fitted.predict(rows))


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost", "random forest"])
def test_a_file_that_is_cut_short_is_refused(name, tmp_path):
    path = save_model(specimen(name).fitted, tmp_path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=path.name):
        load_model(path)


def test_other_files_and_functions_are_refused(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="no known model format"):
        load_model(tmp_path / "data.csv")
    with pytest.raises(InputError, match="no model file"):
        load_model(tmp_path / "absent.json")
    with pytest.raises(InputError, match="cannot be saved"):
        save_model(len, tmp_path)
