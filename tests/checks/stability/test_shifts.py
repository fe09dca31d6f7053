import numpy as np
import pandas as pd
import pytest

from tests.checks.performance.portfolios import halves, portfolio, vendor
from tests.support import analyse, loans

CODES = FEATURES, SCORE, TARGET = "stability.features", "stability.score", "stability.target"
LINEAR = {"train": "linear"}


def test_a_changed_mix_of_categories_has_the_textbook_psi(tmp_path):
    train, test = halves()
    test.loc[test.index[:900], "job"] = None
    train.loc[train.index[:300], "job"] = None
    finding = analyse(tmp_path, train, test=test, model=LINEAR).finding(FEATURES)
    old, new = (side.job.fillna("missing").value_counts(normalize=True) for side in (train, test))
    assert (finding.status, finding.columns, finding.limit.origin) == ("warn", ["job"], "convention")
    assert finding.figure.value == pytest.approx(((new - old) * np.log(new / old)).sum())


def test_a_doubled_column_is_found_even_where_its_psi_is_small(tmp_path):
    random = np.random.default_rng(0)
    train, test = (side.assign(gain=random.lognormal(8, 1, 3000) * (random.random(3000) < 0.1)) for side in halves())
    finding = analyse(tmp_path, train, test=test.assign(gain=2 * test.gain), model=LINEAR).finding(FEATURES)
    assert (finding.status, finding.columns) == ("warn", ["gain"])
    assert finding.figure.low < 2 < finding.figure.high


def test_one_odd_period_is_named(tmp_path):
    frame = loans(6000)
    frame["issued"] = pd.to_datetime([f"2020-{1 + row // 1000}-15" for row in range(6000)])
    frame.loc[frame.issued.dt.month == 3, "income"] *= 1.4
    finding = analyse(tmp_path, frame, data={"time": "issued"}, model=LINEAR).finding(FEATURES)
    assert (finding.status, finding.columns) == ("warn", ["income"])
    assert "period 3 (Mar 2020)" in finding.message


def test_a_riskier_portfolio_without_outcomes_shifts_only_the_score(tmp_path):
    train, later = halves()
    analysed = analyse(tmp_path, train, portfolio=later[later.risk > 0.15].drop(columns="default"), model=LINEAR)
    assert (analysed.finding(SCORE).status, analysed.finding(TARGET).status) == ("warn", "pass")
    assert "portfolio" in analysed.finding(SCORE).message


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression", "rate"])
def test_unripe_outcomes_shift_the_target(tmp_path, task):
    frame, keys = portfolio(task, 6000)
    frame.loc[4800:, "default"] = frame.default.min()
    finding = analyse(tmp_path, frame[:3000], test=frame[3000:], model=LINEAR, **keys).finding(TARGET)
    assert (finding.status, finding.columns) == ("warn", ["default"])


def test_wrong_training_labels_are_found_though_the_rate_is_the_same(tmp_path):
    train, test = halves()
    train["default"] = np.r_[train.default[:1200][::-1], train.default[1200:]]
    finding = analyse(tmp_path, train, test=test, model=LINEAR).finding(TARGET)
    assert finding.status == "warn"
    assert "wrong training labels" in finding.message


def test_repeating_each_persons_rows_is_no_evidence_of_drift(tmp_path):
    frame = loans(300)
    judgement = analyse(tmp_path, frame.loc[frame.index.repeat(20)], model=LINEAR).judge(*CODES)
    assert {finding.status for finding in judgement.findings} == {"pass"}


def test_a_random_split_passes_but_says_nothing_about_time(tmp_path):
    judgement = analyse(tmp_path, loans(), model=LINEAR).judge(*CODES)
    assert {finding.status for finding in judgement.findings} == {"pass"}
    assert "over time" in judgement.limits_of_use[0]


def test_one_set_of_rows_has_nothing_to_compare(tmp_path):
    assert {finding.status for finding in vendor(tmp_path).judge(*CODES).findings} == {"not_applicable"}


def test_a_class_of_three_people_is_not_described(tmp_path):
    frame, keys = portfolio("multiclass", 4000)
    frame["default"] = frame.default.astype(str)
    frame.loc[[0, 3000, 3001], "default"] = "rare"
    judgement = analyse(tmp_path, frame[:3000], test=frame[3000:], model=LINEAR, **keys).judge(TARGET)
    assert judgement.findings[0].status == "pass"
    assert "rare”" not in repr(judgement)


def test_a_rate_that_collapses_is_raised_without_its_figure(tmp_path):
    train, test = halves()
    finding = analyse(tmp_path, train, test=test.assign(default=np.arange(len(test)) < 3).astype({"default": int}))
    message = finding.finding(TARGET).message
    assert "falls from the training rows to the test rows" in message
    assert "0.1%" not in message
