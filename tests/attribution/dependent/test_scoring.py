"""Running a model's trees directly must give what its own library gives."""

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from governance.attribution import Players, explainer
from governance.attribution.dependent.forest_program import ForestProgram
from governance.attribution.dependent.scoring import ForestScoring, LinearScoring, scoring_for
from governance.models import adapt
from governance.models.forest import Forest
from tests.attribution.dependent.cases import explain, mixed_frame

FRAME, SCORE = mixed_frame()
BINARY, THREE = (SCORE > 0) * 1, np.digitize(SCORE, [-1, 1])
XGBOOST = {"n_estimators": 15, "max_depth": 4, "enable_categorical": True}
LIGHTGBM = {"n_estimators": 15, "verbose": -1, "min_data_per_group": 5}


def pipeline():
    steps = make_column_transformer((OneHotEncoder(), ["job"]), (StandardScaler(), ["late", "debt", "pay"]))
    return make_pipeline(steps, RandomForestClassifier(10, max_depth=4, random_state=0)).fit(FRAME, BINARY)


MODELS = {
    "binary": lambda: xgboost.XGBClassifier(**XGBOOST).fit(FRAME, BINARY),
    "classes": lambda: xgboost.XGBClassifier(**XGBOOST).fit(FRAME, THREE),
    "counts": lambda: xgboost.XGBRegressor(objective="count:poisson", **XGBOOST).fit(FRAME, THREE),
    "lightgbm": lambda: lightgbm.LGBMClassifier(**LIGHTGBM).fit(FRAME, BINARY),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=10).fit(FRAME, SCORE),
    "pipeline": pipeline,
}


@pytest.mark.parametrize("scale", ["raw", "probability"])
@pytest.mark.parametrize("name", MODELS)
def test_trees_and_their_library_give_the_same_values(name, scale):
    model = adapt(MODELS[name]())
    assert isinstance(scoring_for(model, Players.of(model, list(FRAME)), scale, FRAME), ForestScoring)
    score = model.raw if scale == "raw" else model.predict
    options = {"groups": {"money": ["debt", "pay"]}, "ordering": [["job"], ["money"]], "samples": 32}
    direct = explain(model, FRAME[:6], FRAME, "causal", scale=scale, **options)
    asked = explain(score, FRAME[:6], FRAME, "causal", **options)
    np.testing.assert_allclose(direct.values, asked.values, atol=1e-5)
    np.testing.assert_allclose(direct.extras["direct"], asked.extras["direct"], atol=1e-5)
    np.testing.assert_allclose(direct.base + direct.values.sum(axis=1), score(FRAME[:6]), atol=1e-12)


def test_an_unusual_link_is_left_to_the_library():
    model = adapt(lightgbm.LGBMRegressor(reg_sqrt=True, **LIGHTGBM).fit(FRAME, SCORE))
    scoring = scoring_for(model, Players.of(model, list(FRAME)), "probability", FRAME)
    np.testing.assert_allclose(scoring.score(FRAME)[:, 0], model.fitted.predict(FRAME))


def test_a_rescaled_sigmoid_is_never_taken_for_the_standard_one():
    model = adapt(lightgbm.LGBMClassifier(sigmoid=0.4, **LIGHTGBM).fit(FRAME, BINARY))
    scoring = scoring_for(model, Players.of(model, list(FRAME)), "probability", FRAME)
    np.testing.assert_allclose(scoring.score(FRAME)[:, 0], model.fitted.predict_proba(FRAME)[:, 1])


def random_forest(random):
    """Ragged trees, some with no split, that test two numbers and one category of 70 codes."""
    sizes, left = [], []
    for _ in range(12):
        children = [-1]
        for _ in range(random.integers(15)):
            children[random.choice(np.flatnonzero(np.array(children) < 0))] = len(children)
            children += [-1, -1]
        sizes.append(len(children))
        left += children
    left, feature = np.array(left), random.integers(3, size=len(left))
    categories = {at: np.flatnonzero(random.random(70) < 0.5) for at in np.flatnonzero((feature == 2) & (left > 0))}
    return Forest.from_trees(
        sizes=sizes,
        outputs=np.arange(12) % 2,
        intercept=[1, -1],
        left=left,
        right=left + 1,
        feature=feature,
        threshold=random.choice([-np.inf, -0.1, 0, 0.1, 1 / 3, 1e300, np.inf], len(left)),
        missing_left=random.random(len(left)) < 0.5,
        value=random.normal(size=len(left)),
        cover=np.ones(len(left)),
        categories=categories,
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(10))
def test_the_program_follows_every_edge_of_a_split(seed, dtype):
    random = np.random.default_rng(seed)
    forest = random_forest(random)
    matrix = forest.probe(600, 3, dtype)
    matrix[:50, :2] = random.choice([-np.inf, np.inf, -0.0], (50, 2))
    matrix[:200, 2] = random.integers(-2, 130, 200)
    program = ForestProgram(forest, matrix.dtype)
    ours = program.run(program.lanes(matrix), np.arange(600)[None], np.zeros_like(program.columns))
    np.testing.assert_allclose(ours, forest.predict(matrix), atol=1e-5)


@pytest.mark.parametrize("scale", ["raw", "probability"])
@pytest.mark.parametrize("target", [BINARY, THREE], ids=["binary", "classes"])
def test_linear_terms_and_their_pipeline_give_the_same_values(target, scale):
    steps = make_column_transformer((OneHotEncoder(), ["job"]), (SimpleImputer(), ["late", "debt", "pay"]))
    model = adapt(make_pipeline(steps, StandardScaler(), LogisticRegression()).fit(FRAME, target))
    assert isinstance(scoring_for(model, Players.of(model, list(FRAME)), scale, FRAME), LinearScoring)
    score = model.raw if scale == "raw" else model.predict
    ours = explainer(model, FRAME, "ctree", scale, samples=16).explain(FRAME[:20])
    theirs = explainer(lambda rows: score(rows), FRAME, "ctree", samples=16).explain(FRAME[:20])
    assert ours.values == pytest.approx(theirs.values, abs=1e-9)
