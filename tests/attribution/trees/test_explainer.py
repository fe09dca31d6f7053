from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import DecisionTreeRegressor

from governance import attribute
from governance.attribution import explainer
from governance.attribution.trees import costs, tables
from governance.attribution.trees import explainer as tree_explainer
from governance.models.base import MismatchError
from tests.attribution.oracles import HandMadeModel, descend, interventional, random_model, random_rows, shapley


@pytest.fixture(params=["tables", "walk", "both"])
def kernels(request, monkeypatch):
    """Small trees would always be tabulated, so the choice is forced."""
    widest = {"tables": 16, "walk": -1, "both": 2}[request.param]
    monkeypatch.setattr(costs.Costs, "widest_table", lambda self, n_rows: widest)


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_match_brute_force_in_both_games(seed, kernels):
    random = np.random.default_rng(seed)
    model = random_model(random, n_columns=5, depth=1 + seed % 7, n_outputs=1 + seed % 2)
    rows, background, weights = random_rows(random, 11, 5), random_rows(random, 9, 5), random.random(9)
    members = [[0, 3], [1], [2], [4]] if seed % 3 else [[0], [1], [2], [3], [4]]
    named = [[f"x{column}" for column in columns] for columns in members]
    groups = {"+".join(columns): columns for columns in named}

    result = explainer(model, background, groups=groups, background_weights=weights).explain(rows)
    np.testing.assert_allclose(result.values, interventional(model.raw, rows, background, named, weights), atol=1e-12)
    np.testing.assert_allclose(result.base, np.average(model.raw(background), axis=0, weights=weights))

    def worth(coalition):
        return descend(model.forest, rows.to_numpy(), [c for player in coalition for c in members[player]])

    result = explainer(model, background, "path", groups=groups).explain(rows)
    np.testing.assert_allclose(result.values, shapley(worth, len(members)), atol=1e-12)
    np.testing.assert_allclose(result.base, worth([])[0])


@pytest.mark.parametrize("width", [16, 17, 40, 63])
def test_a_leaf_with_many_players_matches_its_closed_form(width, kernels):
    """Only the deepest leaf has a value. The row alone passes `a` of its tests, and the background the rest."""
    forest = random_model(np.random.default_rng(0), width, width, n_trees=1, chain=True).forest
    value = np.zeros_like(forest.value)
    value[width] = 1
    model = HandMadeModel(replace(forest, value=value, categories={}, cover=np.ones_like(value)))
    a, b = width - 3, 3
    row, donor = pd.DataFrame([[0] * a + [9] * b]), pd.DataFrame([[9] * a + [0] * b])

    expected = [1 / (a * comb(width, a))] * a + [-1 / (b * comb(width, b))] * b
    np.testing.assert_allclose(attribute(model, row, donor).values[0], expected, rtol=1e-8)
    # A row that passes every test shares the leaf's gain equally, by symmetry.
    np.testing.assert_allclose(attribute(model, 0 * row, method="path").values, (1 - 0.5**width) / width)


def test_a_path_with_too_many_players_for_the_kernels_is_estimated_instead():
    random = np.random.default_rng(0)
    model, rows = random_model(random, 70, 70, n_trees=1, chain=True), random_rows(random, 3, 70)
    assert not explainer(model, rows).exact
    assert attribute(model, rows, method="path").exact


def test_more_thresholds_than_sixteen_bits_can_rank():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": random.permutation(70_000) * 1.0})
    model = DecisionTreeRegressor().fit(rows, rows["x"])
    np.testing.assert_allclose(attribute(model, rows[:300]).values, rows[:300] - rows[:300].mean(), atol=1e-6)


@pytest.fixture(scope="module")
def large():
    random = np.random.default_rng(1)
    return random_model(random, 30, 9, n_trees=12), random_rows(random, 4500, 30)


@pytest.mark.parametrize("method", ["interventional", "path"])
def test_threads_chunks_and_order_change_no_bit(large, method, kernels):
    model, rows = large
    order = np.random.default_rng(0).permutation(len(rows))
    one, three = (explainer(model, rows[:20], method, threads=threads) for threads in (1, 3))
    whole = one.explain(rows).values
    np.testing.assert_array_equal(three.explain(rows.iloc[order]).values, whole[order])
    for part in (slice(0, 1), slice(5, 74)):
        np.testing.assert_array_equal(one.explain(rows[part]).values, whole[part])


def test_memory_limits_change_no_bit(large, monkeypatch):
    model, rows = large
    whole = attribute(model, rows).values
    for name in ("ENCODED_CELLS", "CHUNK_CELLS", "KEPT_CODES"):
        monkeypatch.setattr(tree_explainer, name, 40_000)
    monkeypatch.setattr(tables, "BATCH_CODES", 1000)
    np.testing.assert_array_equal(attribute(model, rows).values, whole)


def test_a_background_of_several_blocks_is_used_in_full(large, kernels):
    model, rows = large
    halves = [attribute(model, rows[:3], half).values for half in (rows[:2250], rows[2250:])]
    np.testing.assert_allclose(attribute(model, rows[:3], rows).values, np.mean(halves, axis=0), atol=1e-12)


def test_deep_forests_state_a_cost_and_give_the_same_values_by_either_route():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 24)))
    model = ExtraTreesRegressor(2, max_features=1, random_state=0).fit(rows, rows[0])
    built = explainer(model, rows[:300])
    np.testing.assert_allclose(built.explain(rows[:1]).values, built.explain(rows).values[:1], atol=1e-12)
    assert built.cost_per_row > 0
    assert explainer(model.set_params(max_depth=10).fit(rows, rows[0]), rows).cost_per_row == 0


def test_one_row_that_the_library_scores_differently_stops_the_explanation(large):
    class Disagrees(HandMadeModel):
        def _raw(self, inputs):
            return super()._raw(inputs) + 1e-3 * (inputs.index == 4321)[:, None]

    model, rows = large
    with pytest.raises(MismatchError, match="1 of 4500 rows"):
        explainer(Disagrees(model.forest), rows[:10]).explain(rows)
