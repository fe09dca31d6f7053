import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import load_breast_cancer

from tests.checks.performance.portfolios import portfolio, vendor
from tests.support import analyse, loans

CODE = "data.leakage"
LINEAR = {"train": "linear"}


def chance(frame, share, seed=5):
    return np.random.default_rng(seed).random(len(frame)) < share


def noise(frame):
    return np.random.default_rng(6).normal(size=len(frame))


LEAKS = {
    "copy": lambda f: {"a": f.default ^ chance(f, 0.15)},
    "text": lambda f: {"a": np.where(f.default ^ chance(f, 0.02), "written off", "current")},
    "blurred": lambda f: {"a": 1.5 * f.default + noise(f)},
    "gaps": lambda f: {"a": np.where(f.default ^ chance(f, 0.1), np.nan, noise(f))},
    "partial": lambda f: {"a": f.default * chance(f, 0.15) * np.exp(6 + noise(f))},
    "repaid": lambda f: {"a": (1 - f.default) * chance(f, 0.2)},
    "sum": lambda f: {"a": 9 * noise(f), "b": f.default - 9 * noise(f)},
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_named(tmp_path, kind):
    leak = LEAKS[kind](frame := loans())
    finding = analyse(tmp_path, frame.assign(**leak), model=LINEAR).finding(CODE)
    assert (finding.status, finding.columns) == ("fail", list(leak))
    assert finding.figure.low <= finding.figure.value <= finding.figure.high


@pytest.mark.parametrize("task", ["multiclass", "regression", "rate"])
def test_a_leak_is_named_in_every_task(tmp_path, task):
    frame, keys = portfolio(task)
    finding = analyse(tmp_path, frame.assign(cost=300 * frame.default), model=LINEAR, **keys).finding(CODE)
    assert (finding.status, finding.columns) == ("fail", ["cost"])


def test_a_strong_cause_is_no_leak(tmp_path):
    frame = loans()
    frame["bureau"] = noise(frame)
    frame["default"] = chance(frame, expit(2.2 * frame.bureau + 0.7 * frame.arrears - 1)).astype(int)
    finding = analyse(tmp_path, frame, model=LINEAR).finding(CODE)
    assert finding.status == "pass"
    assert finding.figure.value > 0.85


def test_a_vendors_inputs_are_unknown(tmp_path):
    assert vendor(tmp_path).finding(CODE).status == "not_applicable"


@pytest.mark.parametrize("seed", range(4))
def test_an_easy_outcome_is_no_leak_but_a_copy_of_it_is(tmp_path, seed):
    frame = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "default"})
    judgement = analyse(tmp_path / "sound", frame, model=LINEAR, seed=seed).judge(CODE)
    assert judgement.findings[0].status == "pass"
    assert "known before the decision" in judgement.limits_of_use[0]
    leaking = frame.assign(a=frame.default ^ chance(frame, 0.12))
    finding = analyse(tmp_path / "leaking", leaking, model=LINEAR, seed=seed).finding(CODE)
    assert (finding.status, finding.columns) == ("fail", ["a"])


def test_a_safe_top_grade_is_no_leak(tmp_path):
    frame = loans(8000).assign(grade=np.arange(8000) % 3)
    frame["default"] = chance(frame, np.array([0, 0.05, 0.3])[frame.grade]).astype(int)
    assert analyse(tmp_path, frame, model=LINEAR).finding(CODE).status == "pass"
