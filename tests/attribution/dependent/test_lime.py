"""LIME against the lime package, scikit-learn, and models whose rules are known."""

import numpy as np
import pandas as pd
import pytest
import xgboost
from lime.lime_tabular import LimeTabularExplainer

from governance import attribute
from tests.attribution.dependent.cases import explain, mixed_frame, normal_frame


def test_agrees_with_the_lime_package_as_well_as_it_agrees_with_itself(shared):
    folder = shared / "reference" / "shapr-credit-card"
    model = xgboost.Booster(model_file=folder / "model.json")
    rows, background = pd.read_csv(folder / "rows.csv")[:8], pd.read_csv(folder / "background.csv")

    def theirs(seed):
        package = LimeTabularExplainer(background.to_numpy(), mode="regression", random_state=seed)
        found = [package.explain_instance(row, model.inplace_predict) for row in rows.to_numpy()]
        return [[*(s for _, s in sorted(each.local_exp[1])), each.intercept[1], each.score] for each in found]

    runs = np.array([theirs(seed) for seed in range(4)])
    between_seeds = np.abs(runs - np.roll(runs, 1, axis=0))
    for seed in range(3):
        ours = attribute(model, rows, background, "lime", "probability", seed=seed)
        to_ours = np.abs(runs - np.column_stack([ours.values, ours.base_values, ours.local_fit]))
        for part in (slice(0, 7), 7, 8):
            assert to_ours[..., part].mean() <= between_seeds[..., part].mean()
        assert 0.7 < ours.standard_errors.mean() * 5**0.5 / runs[..., :7].std(axis=0, ddof=1).mean() < 1.4


def test_a_model_made_of_the_rows_own_bins_is_recovered():
    frame, _ = mixed_frame()
    top = frame.pay.quantile(0.75)
    row = frame[(frame.job == "care") & (frame.pay <= top) & frame.debt.isna()][:1].assign(pay=top + 1)

    def model(rows):
        return 1 + 2.0 * (rows.job == "care") - 3.0 * (rows.pay > top) + rows.debt.isna()

    ours = attribute(model, row, frame, "lime")
    np.testing.assert_allclose(ours.values, [[2, -3, 1, 0]], atol=0.02)
    assert ours.base_values[0] == pytest.approx(1, abs=0.02)
    assert ours.local_fit[0] > 0.999
    assert ours.stability[0] == ours.rules_stability[0] == ours.model_output[0] == 1
    strongest = attribute(model, row, frame, "lime", features=2)
    assert list(np.flatnonzero(strongest.values[0])) == [0, 1]
    assert 0.7 < strongest.local_fit[0] < 0.99


def test_rules_read_as_the_model_was_written():
    frame, _ = mixed_frame()
    rows = frame[:3].assign(job=["trade", "trade", "care"], late=[3, 2, 3])
    ours = attribute(lambda rows: np.where(rows.late >= 3, 1.0 + (rows.job == "trade"), 0), rows, frame, "lime")
    assert [str(tree.rule) for tree in ours.rules] == [
        "if late > 2 and job is trade then 2",
        "if late <= 2 then 0",
        "if late > 2 and job is not trade then 1",
    ]
    np.testing.assert_allclose(ours.rules_fit, 1)
    assert all(sum(rule.share for rule in tree.rules) == pytest.approx(1) for tree in ours.rules)
    assert str(ours.rules[1]).splitlines()[0] == "* if late <= 2 then 0"


def test_each_row_meets_its_own_rule_and_no_other():
    frame, _ = mixed_frame()

    def model(rows):
        return rows.debt.fillna(9) + 3 * rows.job.isna() + rows.pay

    def meets(condition, row):
        value = row[condition.column]
        if condition.operator in ("is", "is not"):
            same = pd.isna(value) if condition.value is None else value == condition.value
            return same == (condition.operator == "is")
        return condition.or_missing if pd.isna(value) else (value > condition.value) == (condition.operator == ">")

    ours = attribute(model, frame[:40], frame, "lime", depth=4, samples=1000)
    for (_, row), tree in zip(frame[:40].iterrows(), ours.rules, strict=True):
        assert [rule for rule in tree.rules if all(meets(c, row) for c in rule.conditions)] == [tree.rule]


def test_a_model_that_no_surrogate_fits_is_reported_as_such():
    frame = normal_frame(np.eye(10), 1000)
    ours = attribute(lambda rows: np.sin(1e3 * rows.sum(axis=1)), frame[:10], frame, "lime", samples=1000)
    assert ours.local_fit.max() < 0.05
    assert ours.rules_fit.max() < 0.15
    assert ours.stability.mean() < 0.4
    assert ours.rules_stability.mean() < 0.4


def test_a_constant_model_has_no_reasons():
    frame, _ = mixed_frame()
    ours = attribute(lambda rows: np.full(len(rows), 0.3), frame[:2], frame, "lime")
    assert not ours.values.any()
    assert str(ours.rules[0].rule) == "always 0.3"


def test_groups_and_observed_draws_keep_real_values():
    code = np.arange(300) % 6
    frame = pd.DataFrame({"north": code % 2, "other": code * 1.5, "south": 1 - code % 2})

    def model(rows):
        assert (rows.north + rows.south == 1).all()
        assert rows.other.isin(frame.other).all()
        return np.column_stack([rows.north, -rows.north, 0 * rows.north])

    ours = explain(model, frame[1:2], frame, "lime", groups={"region": ["north", "south"]}, draws="observed")
    np.testing.assert_allclose(ours.values[0], [[1, -1, 0], [0, 0, 0]], atol=0.01)


def test_background_weights_shape_the_neighbourhood():
    frame = pd.DataFrame({"kind": ["a", "b", "c"] * 20, "other": 1.0})
    prices = {"a": 0.0, "b": 1.0, "c": 5.0}
    ours = explain(lambda rows: rows.kind.map(prices), frame[:1], frame, "lime", background_weights=[1, 3, 1] * 20)
    assert ours.values[0, 0, 0] == pytest.approx(-2, abs=0.06)
