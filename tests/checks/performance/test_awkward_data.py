"""Every data, performance and stability check on the inputs that break other tools. `judge` fails on a crash."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest

from tests.checks.performance.portfolios import portfolio, true_risk, vendor
from tests.support import analyse, loans

TASKS = ["binary", "multiclass", "regression", "rate"]


def judged(analysed):
    codes = [c.code for c in analysed.intake.checks if c.code.startswith(("data.", "performance.", "stability."))]
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        judgement = analysed.judge(*codes)
    assert len(codes) == 12
    assert not re.search(r"\b(nan|inf)\b", "".join(x.model_dump_json() for x in judgement.findings + judgement.checks))
    return {finding.code: finding.status for finding in judgement.findings}


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_weighted_model_raises_no_alarm(tmp_path, task):
    frame, keys = portfolio(task)
    frame["w"] = np.random.default_rng(0).uniform(50, 400, len(frame))
    # With this, a linear model has the right form.
    frame["income"] = np.log(frame.income)
    keys["data"]["weight"] = "w"
    assert set(judged(analyse(tmp_path, frame, model={"train": "linear"}, **keys)).values()) == {"pass"}


@pytest.mark.parametrize("rows", [24, 250])
@pytest.mark.parametrize("task", TASKS)
def test_tiny_data_is_never_called_sound(tmp_path, task, rows):
    frame, keys = portfolio(task, rows, seed=3)
    assert "inconclusive" in judged(analyse(tmp_path, frame, model={"params": {"n_estimators": 5}}, **keys)).values()


@pytest.mark.parametrize("model", [true_risk, lambda frame: np.full(len(frame), 0.2)], ids=["sound", "constant"])
def test_constant_empty_and_repeated_columns(tmp_path, model):
    frame = loans(1500).assign(constant=1.0, empty=np.nan, again=lambda f: f.debt, note=lambda f: f.id)
    statuses = judged(analyse(tmp_path, frame, fitted=model, portfolio=frame[:200].drop(columns="default")))
    assert (statuses["stability.features"], statuses["stability.refit"]) == ("pass", "not_applicable")


def test_a_perfect_score_and_backwards_points(tmp_path):
    frame = loans(1500)
    judged(vendor(tmp_path / "perfect", frame.assign(risk=frame.default)))
    points = vendor(tmp_path / "points", frame.assign(risk=800 - 500 * frame.risk), decision={"adverse": "low"})
    assert set(judged(points).values()) == {"pass", "not_applicable"}


@pytest.mark.slow
def test_one_leak_among_500_columns(tmp_path):
    frame = loans(3000)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 500))).add_prefix("x")
    noise["x250"] += 4 * frame.default
    analysed = analyse(tmp_path, frame.join(noise), model={"params": {"n_estimators": 5}})
    assert judged(analysed)["stability.features"] == "pass"
    assert analysed.finding("data.leakage").columns == ["x250"]
