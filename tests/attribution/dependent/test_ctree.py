"""Conditional inference trees against a plain implementation of their definition."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orth
from scipy.stats import chi2

from governance import attribute
from governance.attribution.dependent.samplers.independence import log_chi_squared_tail
from tests.attribution.dependent.cases import mean_over_orders, mixed_frame, normal_frame


@pytest.mark.parametrize("freedom", [1, 2, 7, 40, 900])
def test_p_values_match_scipy(freedom):
    for statistic in np.array([0.01, 0.5, 1, 1.01, 1.5, 3]) * (freedom + 2):
        assert log_chi_squared_tail(statistic, freedom) == pytest.approx(chi2.logsf(statistic, freedom), abs=1e-6)


def design(column):
    if column.dtype == "category":
        return pd.get_dummies(column, dummy_na=True).to_numpy(dtype=float)
    return np.column_stack([column.fillna(column.median()), column.isna()]).astype(float)


def divisions(column):
    """Every way to split a node on one column."""
    if column.dtype == "category":
        codes = column.cat.codes.to_numpy() + 1
        return [(subset >> codes) & 1 == 1 for subset in range(1, 2 ** (len(column.cat.categories) + 1))]
    below = [column.to_numpy() <= cut for cut in np.unique(column.dropna())]
    return below + [side | column.isna().to_numpy() for side in below]


def leaves(frame, given):
    """The leaves of the tree for the other columns on the `given` ones, by exhaustive search."""
    designs = {name: design(frame[name]) for name in frame}
    responses = np.hstack([designs[name] for name in frame if name not in given])

    def centred(matrix):
        varying = matrix[:, np.ptp(matrix, axis=0) > 0]
        return (varying - varying.mean(axis=0)) / varying.std(axis=0)

    def split(rows):
        n, scores = len(rows), centred(responses[rows])
        if n < 20 or not scores.size:
            return [rows]
        tests = []
        for name in given:
            if (predictor := centred(designs[name][rows])).size:
                correlations = orth(predictor, 1e-7).T @ orth(scores, 1e-7)
                tests.append((chi2.logsf((n - 1) * (correlations**2).sum(), correlations.size), name))
        for log_p, name in sorted(tests)[:2]:
            least = max(7, n / 100 + 1)
            sides = [side for side in divisions(frame[name].iloc[rows]) if least <= side.sum() <= n - least]
            if sides and (1 - np.exp(log_p)) ** len(given) > 0.95:
                best = max(sides, key=lambda s: (scores[s].sum(axis=0) ** 2).max() / s.sum() / (~s).sum())
                return split(rows[best]) + split(rows[~best])
        return [rows]

    return split(np.arange(len(frame)))


def score(rows):
    return rows.pay * (rows.job == "clerk") + rows.debt.fillna(5) - np.sqrt(rows.late) + rows.job.isna()


@pytest.mark.parametrize("seed", range(3))
def test_values_match_trees_grown_by_exhaustive_search(seed):
    frame, _ = mixed_frame(250, seed)

    def worth(present):
        given = [frame.columns[at] for at in sorted(present)]
        if len(given) == 4:
            return score(frame).to_numpy()
        means = np.empty(len(frame))
        for leaf in leaves(frame, given):
            own, donors = (
                frame.iloc[at].reset_index(drop=True) for at in (leaf.repeat(len(leaf)), [*leaf] * len(leaf))
            )
            means[leaf] = score(donors.assign(**own[given])).to_numpy().reshape(len(leaf), -1).mean(axis=1)
        return means

    ours = attribute(score, frame, frame, "ctree")
    np.testing.assert_allclose(ours.values, mean_over_orders(worth, 4), atol=1e-9)
    assert not ours.standard_errors.any()


def test_independent_columns_are_split_at_the_stated_rate():
    def splits(seed):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 2)), columns=["used", "unused"])
        ours = attribute(lambda rows: rows.used, frame[:1], frame, "ctree", significance=0.2)
        return abs(ours.values[0, 1]) > 1e-9

    assert 0.12 < np.mean([splits(seed) for seed in range(200)]) < 0.28


def test_a_gap_that_carries_information_gets_credit():
    risky = np.arange(400) % 4 == 0
    frame = pd.DataFrame({"ratio": np.where(risky, np.nan, np.arange(400.0) % 7), "arrears": risky * 8.0})
    ours = attribute(lambda rows: rows.arrears, frame[:2], frame, "ctree")
    np.testing.assert_allclose(ours.values, [[3, 3], [-1, -1]], atol=1e-9)


def test_values_that_the_background_lacks_follow_the_majority():
    kind = np.where(np.arange(300) < 200, "common", "rare")
    frame = pd.DataFrame({"kind": kind, "size": (kind == "rare") * 1.0, "fee": (kind == "rare") * 3.0})
    rows = pd.DataFrame({"kind": ["common", "new", None, "common"], "size": [0, 0, np.nan, -np.inf], "fee": 0.0})
    ours = attribute(lambda frame: frame.fee, rows, frame, "ctree")
    np.testing.assert_allclose(ours.values, -1 / 3)


def test_dates_flags_nullable_numbers_and_hundreds_of_categories():
    day = np.arange(1200)
    frame = pd.DataFrame(
        {
            "opened": (pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(day, "D")).where(day != 5),
            "recent": day >= 600,
            "count": pd.array(np.where(day % 9 == 0, None, day % 5), dtype="Int64"),
            "postcode": [f"P{code}" for code in day * 7 % 300],
            "empty": np.nan,
        }
    )
    ours = attribute(lambda rows: rows.recent * 1.0, frame.iloc[[0, -1]], frame, "ctree")
    np.testing.assert_allclose(ours.values, [[-0.25, -0.25, 0, 0, 0], [0.25, 0.25, 0, 0, 0]], atol=0.02)


def test_max_columns_keeps_the_columns_that_predict_the_score():
    covariance = np.eye(6)
    covariance[2, 4] = covariance[4, 2] = 0.95
    frame = normal_frame(covariance, 500)
    ours = attribute(lambda rows: rows.x4, frame[:30], frame, "ctree", max_columns=2)
    pair = attribute(lambda rows: rows.x4, frame[["x2", "x4"]][:30], frame, "ctree")
    np.testing.assert_allclose(ours.values[:, [2, 4]], pair.values, atol=1e-9)
    np.testing.assert_allclose(ours.values[:, [0, 1, 3, 5]], 0, atol=1e-9)
