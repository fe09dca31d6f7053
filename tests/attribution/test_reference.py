from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from governance.attribution.black_box import BlackBoxExplainer
from governance.attribution.linear import LinearExplainer
from governance.attribution.reference import compare
from governance.attribution.trees.explainer import TreeExplainer
from tests.attribution.oracles import random_model, random_rows
from tests.models.zoo import specimen


def from_zoo(name, **options):
    return lambda: compare(specimen(name).fitted, specimen(name).rows[:12], specimen(name).rows, **options)


def many_players():
    random = np.random.default_rng(0)
    rows = random_rows(random, 150, 11)
    return compare(random_model(random, 11, 4, n_trees=12), rows[:12], rows, groups={"g": ["x1", "x2"]})


def black_box():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 14)))
    return compare(lambda t: np.tanh(t.to_numpy().sum(axis=1) / 8), rows[:10], rows)


CASES = {
    "trees": (from_zoo("xgboost numeric"), "shap.TreeExplainer"),
    "zero is missing": (from_zoo("xgboost zero is missing"), "shap.TreeExplainer"),
    "stopped early": (from_zoo("xgboost stopped early"), "shap.TreeExplainer"),
    "forest": (from_zoo("random forest"), "shap.TreeExplainer"),
    "classes": (from_zoo("catboost classes"), "brute force"),
    "misread by shap": (from_zoo("lightgbm steep sigmoid"), "brute force"),
    "categories": (from_zoo("xgboost classes"), "brute force"),
    "groups": (from_zoo("xgboost numeric", groups={"g": ["income", "arrears"]}), "brute force"),
    "probability": (from_zoo("xgboost numeric", scale="probability"), "brute force"),
    "one-hot trees": (from_zoo("forest pipeline", groups={"g": ["region", "grade", "income"]}), "brute force"),
    "linear": (from_zoo("multinomial pipeline"), "shap.LinearExplainer"),
    "many players": (many_players, "10 players merged into 4"),
    "black box": (black_box, "14 players merged into 4"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_engine_agrees_with_shap(name):
    run, reference = CASES[name]
    comparison = run()
    assert reference in comparison.compared_with
    assert comparison.agrees
    assert comparison.background_rows == 100
    assert comparison.sampled == (name == "black box")
    assert comparison.tolerance < (0.005 if comparison.sampled else 2e-5) * comparison.output_range


@pytest.mark.parametrize("name", ["trees", "groups", "probability", "linear", "many players", "black box"])
def test_credit_given_to_the_wrong_player_is_caught_although_it_adds_up(name, monkeypatch):
    for kind in (TreeExplainer, LinearExplainer, BlackBoxExplainer):

        def faulty(self, rows, explain=kind.explain):
            result = explain(self, rows)
            return replace(result, values=0.9 * result.values + 0.1 * np.roll(result.values, 1, axis=1))

        monkeypatch.setattr(kind, "explain", faulty)
    assert not CASES[name][0]().agrees
