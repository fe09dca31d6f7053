"""Conditional values against closed forms, and the choice between samplers."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag

from governance import attribute
from governance.attribution.dependent import SAMPLERS, msev
from tests.attribution.dependent.cases import (
    conditional_means,
    explain,
    linear,
    mean_over_orders,
    mixed_frame,
    normal_frame,
    random_covariance,
)


def closed_form(covariance, rows, slopes):
    return mean_over_orders(lambda present: conditional_means(covariance, rows, present) @ slopes, len(slopes))


@pytest.mark.parametrize("size", [2, 3, 5])
def test_linear_gaussian_is_exact(size):
    covariance, slopes = random_covariance(size, size), np.arange(size) - 1.0
    background = normal_frame(covariance, mean=7.0)
    ours = attribute(linear(slopes), background[:9], background, "gaussian")
    np.testing.assert_allclose(ours.values, closed_form(covariance, background[:9] - 7, slopes), atol=1e-7)


def test_groups_are_players_in_the_closed_form():
    covariance, slopes = random_covariance(4, 1), np.array([1.0, -2, 0.5, 3])
    background, members = normal_frame(covariance), [[0, 2], [1], [3]]
    ours = attribute(linear(slopes), background[:5], background, "gaussian", groups={"pair": ["x0", "x2"]})

    def worth(present):
        return conditional_means(covariance, background[:5], [c for at in present for c in members[at]]) @ slopes

    np.testing.assert_allclose(ours.values, mean_over_orders(worth, 3), atol=1e-7)


def test_standard_errors_cover_the_noise_of_the_draws():
    covariance = random_covariance(4, 2)
    background = normal_frame(covariance)
    rows, slopes = background[:10], np.array([1.0, -1, 0.5, 0])

    def worth(present):
        explained = conditional_means(covariance, covariance, present)
        return (conditional_means(covariance, rows, present) @ slopes) ** 2 + slopes @ (covariance - explained) @ slopes

    def squared(frame):
        return linear(slopes)(frame) ** 2

    truth = mean_over_orders(worth, 4)
    runs = [explain(squared, rows, background, "gaussian", seed=seed) for seed in range(12)]
    # The base is the background's mean score, which is not quite the distribution's.
    truth += (worth(frozenset())[0] - runs[0].base[0]) / 4
    misses = np.array([run.values[..., 0] - truth for run in runs])
    stated = np.array([run.standard_errors for run in runs])
    assert 0.6 < np.sqrt((misses**2).mean() / (stated**2).mean()) < 1.5
    assert np.abs(misses).mean() < 0.02 * np.abs(truth).mean()


def test_23_features_by_sampled_coalitions():
    blocks = [random_covariance(size, seed) for seed, size in enumerate([5, 5, 5, 4, 4])]
    background, slopes = normal_frame(block_diag(*blocks)), np.random.default_rng(0).normal(size=23)
    rows, ends = background[:20], np.cumsum([len(block) for block in blocks])
    # Independent blocks of a linear model are separate games.
    spans = [slice(end - len(block), end) for block, end in zip(blocks, ends, strict=True)]
    truth = np.hstack([closed_form(b, rows.iloc[:, at], slopes[at]) for b, at in zip(blocks, spans, strict=True)])
    ours = attribute(linear(slopes), rows, background, "gaussian", samples=8)
    assert ours.solver == "kernel"
    np.testing.assert_allclose(ours.values.sum(axis=1), linear(slopes)(rows), atol=1e-9)
    assert 0.7 < np.sqrt((((ours.values - truth) / ours.standard_errors) ** 2).mean()) < 1.4
    assert np.abs(ours.values - truth).mean() < 0.05 * np.abs(truth).mean()


def test_copula_recovers_a_normal_distribution_behind_skewed_columns():
    covariance, slopes = np.array([[1, 0.8, 0.2], [0.8, 1, 0], [0.2, 0, 1]]), np.array([1.0, 0, -1])
    normal = normal_frame(covariance, 4000)
    ours = attribute(lambda rows: np.log(rows) @ slopes, np.exp(normal[:30]), np.exp(normal), "copula")
    assert np.abs(ours.values - closed_form(covariance, normal[:30], slopes)).mean() < 0.01


@pytest.mark.parametrize("method", SAMPLERS)
def test_weights_act_like_repeated_rows(method):
    background = normal_frame(np.array([[1, 0.7], [0.7, 1]]), 2000)
    counts = np.where(background.x0 * background.x1 > 0.3, 1, 5) + 4 * (background.x1 > 0)
    model, rows = linear(np.array([1.0, 2])), background[:40]
    weighted = explain(model, rows, background, method, background_weights=counts)
    repeated = explain(model, rows, background.loc[background.index.repeat(counts)], method)
    ignored = explain(model, rows, background, method)
    np.testing.assert_allclose(weighted.base, repeated.base)
    assert np.abs(weighted.values - repeated.values).mean() < 0.4 * np.abs(ignored.values - repeated.values).mean()


@pytest.mark.parametrize("method", SAMPLERS)
def test_a_copy_shares_the_credit_and_a_constant_gets_none(method):
    values = np.random.default_rng(0).integers(5, size=500).astype(float)
    background = pd.DataFrame({"used": values, "copy": values, "constant": 0.1})
    ours = attribute(lambda rows: rows.used, background[:20], background, method)
    half = (values[:20] - values.mean()) / 2
    np.testing.assert_allclose(ours.values, np.column_stack([half, half, 0 * half]), atol=0.05)


def test_msev_matches_its_closed_form():
    covariance, slopes = random_covariance(3, 0), np.array([1.0, 2, -1])
    rows = normal_frame(covariance, 50, seed=1)
    coalitions = [[0], [1], [2], [0, 1], [0, 2], [1, 2]]
    losses = np.mean([((conditional_means(covariance, rows, c) - rows) @ slopes) ** 2 for c in coalitions], axis=0)
    found = msev(linear(slopes), rows, normal_frame(covariance), ["gaussian"])["gaussian"]
    assert (found.value, found.standard_error) == pytest.approx((losses.mean(), losses.std(ddof=1) / 50**0.5))


def test_auto_follows_the_shape_of_the_data():
    normal = normal_frame(0.8 + 0.2 * np.eye(4), 400)
    bent = normal.assign(x1=normal.x0**2, x2=np.abs(normal.x3))
    for background, suited in ((normal, {"gaussian", "copula"}), (bent, {"ctree", "empirical"})):
        ours = attribute(linear(np.ones(4)), background[:3], background, "auto")
        assert ours.extras["sampler"] in suited
        assert ours.extras["sampler"] == min(SAMPLERS, key=lambda name: ours.extras["msev"][name].value)
        chosen = attribute(linear(np.ones(4)), background[:3], background, ours.extras["sampler"])
        np.testing.assert_array_equal(ours.values, chosen.values)


def test_auto_leaves_out_samplers_that_cannot_handle_the_data():
    frame, _ = mixed_frame()
    ours = attribute(lambda rows: rows.pay, frame[:3], frame, "causal", ordering=[["job"]], sampler="auto")
    assert list(ours.extras["msev"]) == [ours.extras["sampler"]] == ["ctree"]


def test_thinning_keeps_the_base_and_says_so():
    background = normal_frame(random_covariance(3, 0), 5000)
    model = linear(np.ones(3))
    whole, thin = (explain(model, background[:30], background, "ctree", max_background=n) for n in (None, 1000))
    assert (whole.extras["background_rows"], thin.extras["background_rows"]) == (5000, 1000)
    np.testing.assert_array_equal(whole.base, thin.base)
    assert np.abs(whole.values - thin.values).mean() < 0.2 * np.abs(whole.values).mean()
