"""All fairness and robustness checks together."""

import numpy as np
import pandas as pd
import pytest

from tests.checks.known_models import statuses
from tests.support import analyse, loans

TASKS = ["binary", "multiclass", "regression", "rate"]


def judge_all(folder, frame, task, seed, **keys):
    random, data = np.random.default_rng(seed + 1000), {"weight": "weight"}
    size = len(frame)
    frame = frame.assign(
        age=random.integers(18, 80, size),
        origin=random.choice(["a", "b", "c", "d", None], size, p=[0.7, 0.2, 0.07, 0.005, 0.025]),
        weight=random.uniform(0.5, 2, size) if seed % 2 else 1.0,
    )
    if task == "multiclass":
        frame["default"] = random.binomial(2, np.sqrt(frame.risk))
    elif task == "regression":
        frame["default"] = frame.risk * random.lognormal(0, 0.5, size)
    elif task == "rate":
        frame["years"], data["exposure"] = random.uniform(0.1, 2, size), "years"
        frame["default"] = random.poisson(frame.risk * frame.years)
    audit = analyse(
        folder,
        frame,
        task="regression" if task == "rate" else task,
        data=data,
        protected=["sex", "age", "origin"],
        dictionary={} if task == "multiclass" else {"debt": {"direction": "increasing"}},
        fairness={"stratify": "job"},
        attribution={"budget": 1},
        **keys,
    )
    return audit.judge(*(each.code for each in audit.intake.checks if each.code.startswith(("fair", "robust"))))


@pytest.mark.parametrize("task", TASKS)
def test_tiny_data_is_inconclusive(tmp_path, task):
    judgement = judge_all(tmp_path, loans(40, seed=1), task, 1, model={"params": {"n_estimators": 5}})
    assert not statuses(judgement) & {"warn", "fail"}
    assert {each.status for each in judgement.findings if each.code == "fairness.disparity"} == {"inconclusive"}


@pytest.mark.slow
def test_five_hundred_columns_with_one_proxy(tmp_path):
    frame = loans(1500)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(1500, 500))).add_prefix("x")
    noise["x321"] += 3 * (frame.sex == "F")
    judgement = judge_all(tmp_path, frame.join(noise), "binary", 0, model={"params": {"n_estimators": 5}})
    assert [each.columns for each in judgement.findings if each.status == "warn"] == [["sex", "x321"]]


@pytest.mark.slow
def test_sound_models_stay_quiet(tmp_path):
    runs = [judge_all(tmp_path / str(seed), loans(3000, seed), TASKS[seed // 5], seed) for seed in range(20)]
    assert sum(bool(statuses(each) & {"warn", "fail"}) for each in runs) <= 1
