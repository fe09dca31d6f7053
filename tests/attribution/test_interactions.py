import numpy as np
import pytest
import xgboost

from governance.attribution.interactions import interaction_strengths
from governance.errors import InputError
from tests.attribution.oracles import descend, random_model, random_rows, shapley
from tests.models.zoo import specimen


def test_strengths_match_xgboosts_interaction_values():
    case = specimen("xgboost")
    matrix = xgboost.DMatrix(case.rows, enable_categorical=True)
    theirs = case.fitted.get_booster().predict(matrix, pred_interactions=True)[:, :-1, :-1]
    ours = interaction_strengths(case.fitted, case.rows)
    assert list(ours.index) == list(ours.columns) == list(case.rows.columns)
    np.testing.assert_allclose(ours, np.abs(theirs).mean(axis=0), atol=1e-5)


def test_a_groups_interactions_are_half_of_what_its_presence_changes():
    random = np.random.default_rng(3)
    model, rows = random_model(random, 5, 6, n_trees=4, n_outputs=2), random_rows(random, 9, 5)

    def others_given(fixed):
        return shapley(lambda s: descend(model.forest, rows.to_numpy(), [*fixed, *(p + 2 for p in s)]), 3)

    expected = np.abs(others_given([0, 1]) - others_given([])).mean(axis=(0, 2)) / 2
    ours = interaction_strengths(model, rows, groups={"pair": ["x0", "x1"]})
    np.testing.assert_allclose(ours.loc["pair", ["x2", "x3", "x4"]], expected, atol=1e-12)


def test_other_models_are_refused():
    case = specimen("ridge pipeline")
    with pytest.raises(InputError, match="need a tree model"):
        interaction_strengths(case.fitted, case.rows)
