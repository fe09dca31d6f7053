"""Asymmetric and causal values against brute force and structural equations."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest

from governance import attribute
from tests.attribution.dependent.cases import (
    conditional_means,
    linear,
    mean_over_orders,
    normal_frame,
    random_covariance,
)


def named(stages):
    return [[f"x{at}" for at in stage] for stage in stages]


@pytest.mark.parametrize("stages", [[[2], [0, 5], [1, 3, 4]], [[3], [1], [0], [2]], [[0, 1, 2], [3]], [[0, 1, 2]]])
def test_asymmetric_is_the_mean_over_admissible_orders(stages):
    stage_of = {player: at for at, stage in enumerate(stages) for player in stage}
    covariance, slopes = random_covariance(len(stage_of), 3), np.arange(len(stage_of)) - 1.5
    background = normal_frame(covariance)
    rows = background[:6]
    expected = mean_over_orders(
        lambda present: conditional_means(covariance, rows, present) @ slopes,
        len(slopes),
        lambda order: all(stage_of[a] <= stage_of[b] for a, b in pairwise(order)),
    )
    ours = attribute(linear(slopes), rows, background, "asymmetric", ordering=named(stages), sampler="gaussian")
    np.testing.assert_allclose(ours.values, expected, atol=1e-7)


def test_causal_values_and_their_split_follow_the_structural_equations():
    effects = np.tril(np.random.default_rng(0).normal(size=(4, 4)), -1)
    mixing = np.linalg.inv(np.eye(4) - effects)
    background, slopes = normal_frame(mixing @ mixing.T), np.array([0.0, 1, -2, 0.5])
    rows = background[:5].to_numpy()

    def intervened(present):
        means = np.zeros_like(rows)
        for at in range(4):
            means[:, at] = rows[:, at] if at in present else means @ effects[at]
        return means

    def direct(player):
        # In a game that pays only when the player is in, its Shapley value is the weighted mean of that pay.
        def pay(present):
            return (player in present) * slopes[player] * (rows - intervened(present - {player}))[:, player]

        return mean_over_orders(pay, 4)[:, player]

    ordering = named([[0], [1], [2], [3]])
    ours = attribute(linear(slopes), background[:5], background, "causal", ordering=ordering, sampler="gaussian")
    np.testing.assert_allclose(ours.values, mean_over_orders(lambda s: intervened(s) @ slopes, 4), atol=1e-7)
    np.testing.assert_allclose(ours.direct, np.column_stack([direct(at) for at in range(4)]), atol=1e-7)
    np.testing.assert_allclose(ours.direct + ours.indirect, ours.values, atol=1e-12)
    assert not ours.direct[:, 0].any()
    assert np.abs(ours.indirect[:, 0]).min() > 1e-3
    np.testing.assert_allclose(ours.indirect[:, 3], 0, atol=1e-7)


def test_one_stage_gives_interventional_or_conditional_values():
    background = normal_frame(random_covariance(3, 0), 200)

    def model(rows):
        return rows.x0 * rows.x1 + np.sin(rows.x2)

    for confounded, method in ((True, "interventional"), (False, "ctree")):
        declared = {"ordering": [list(background)], "confounding": [confounded]}
        ours = attribute(model, background[:5], background, "causal", **declared)
        np.testing.assert_allclose(ours.values, attribute(model, background[:5], background, method).values)


@pytest.mark.parametrize("sampler", ["ctree", "empirical", "copula", "gaussian"])
@pytest.mark.parametrize(("method", "moved"), [("asymmetric", 1.0), ("causal", 0.5)])
def test_credit_moves_from_salary_to_seniority(sampler, method, moved):
    seniority, luck, savings = normal_frame(np.eye(3), 1500).to_numpy().T
    people = pd.DataFrame({"savings": savings, "salary": 2 * seniority + luck, "seniority": seniority})
    declared = {"ordering": [["seniority"], ["salary"]], "sampler": sampler, "samples": 128}
    ours = attribute(lambda rows: rows.salary + rows.savings, people[:25], people, method, **declared)
    credit = moved * 2 * seniority[:25]
    expected = np.column_stack([savings[:25], people.salary[:25] - credit, credit])
    # Donors from 1,500 rows estimate a conditional mean less well than a normal distribution fitted to them.
    assert np.abs(ours.values - expected).mean() < (0.25 if sampler in ("ctree", "empirical") else 0.05)
    assert ours.extras["ordering"] == [["seniority"], ["salary"], ["savings"]]
    assert ours.extras["confounding"] == [False, False, method == "causal"]


def test_a_chain_of_categories_passes_its_effect_along():
    # Each link copies the one before it three times in four.
    first, *flips = np.array(list(product([0, 1], [0, 0, 0, 1], [0, 0, 0, 1])) * 10).T
    links = np.cumsum([first, *flips], axis=0).T % 2
    people = pd.DataFrame(np.where(links, "high", None), columns=["region", "branch", "fee"])
    rows = people.drop_duplicates()

    def worth(present):
        last = max(present, default=None)
        return np.zeros(len(rows)) if last is None else (links[rows.index, last] - 0.5) / 2 ** (2 - last)

    ordering = [["region"], ["branch"], ["fee"]]
    ours = attribute(lambda rows: rows.fee.notna() * 1.0, rows, people, "causal", ordering=ordering)
    np.testing.assert_allclose(ours.values, mean_over_orders(worth, 3), atol=1e-9)
    assert not ours.direct[:, :2].any()


@pytest.mark.parametrize("method", ["asymmetric", "causal"])
def test_many_players_are_sampled_and_still_match(method):
    covariance = np.eye(14)
    covariance[:2, :2] = [[1, 2], [2, 5]]
    background, slopes = normal_frame(covariance), np.array([0.0, *np.ones(13)])
    rows = background[:8]
    declared = {"ordering": [["x0"], ["x1"]], "sampler": "gaussian", "samples": 8, "coalitions": 600}
    ours = attribute(linear(slopes), rows, background, method, **declared)
    moved = rows.x0 * (2 if method == "asymmetric" else 1)
    np.testing.assert_allclose(ours.values, rows.assign(x0=moved, x1=rows.x1 - moved), atol=1e-7)
    assert ours.solver == "kernel"
    if method == "causal":
        errors = ours.extras["direct_standard_errors"]
        assert (np.abs(ours.direct - rows.assign(x0=0, x1=rows.x1 - moved)) <= 4 * errors + 1e-7).all(axis=None)
        assert errors[:, 1].min() > 1e-3


def test_an_ordering_may_name_a_group_or_its_columns():
    background = normal_frame(random_covariance(3, 0))
    shared = {"groups": {"pair": ["x1", "x2"]}, "sampler": "gaussian"}
    by_group, by_column = (
        attribute(linear(np.ones(3)), background[:3], background, "asymmetric", ordering=ordering, **shared)
        for ordering in ([["pair"], ["x0"]], [["x2", "x1"]])
    )
    np.testing.assert_array_equal(by_group.values, by_column.values)
    assert by_column.extras["ordering"] == [["pair"], ["x0"]]
