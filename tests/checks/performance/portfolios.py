"""Generated portfolios for each task, and the shortest way from one to a finding."""

import numpy as np
from scipy.special import expit, logit

from tests.support import analyse, loans


def true_risk(frame):
    """The generator of `loans`, as a model trained elsewhere."""
    clerk = frame.job == "clerk"
    return expit(-2.4 - 1.5 * (np.log(frame.income) - 10.5) + 2 * frame.debt + 0.7 * frame.arrears - 0.5 * clerk)


def portfolio(task, rows=4000, seed=0):
    """`loans` with an outcome that suits the task, and the audit file's keys for it."""
    frame, random = loans(rows, seed), np.random.default_rng(seed + 1)
    signal, keys = logit(frame.risk), {"task": task, "data": {}}
    if task == "multiclass":
        frame["default"] = np.digitize(signal + random.logistic(size=rows), [-2, -0.5])
    elif task == "regression":
        frame["default"] = 100 + 10 * signal + random.normal(0, 8, rows)
    elif task == "rate":
        frame["years"] = random.uniform(0.2, 2, rows)
        frame["default"] = random.poisson(frame.years * np.exp(0.7 * signal))
        keys = {"task": "regression", "data": {"exposure": "years"}}
    return frame, keys


def halves(rows=6000, seed=0):
    frame = loans(rows, seed)
    return frame[: rows // 2].copy(), frame[rows // 2 :].copy()


def vendor(folder, frame=None, **keys):
    """An audit of the true risk as a vendor's score."""
    frame = loans() if frame is None else frame
    return analyse(folder, frame, model={"score": "risk"}, data={"exclude": []} | keys.pop("data", {}), **keys)


def table(judgement, title):
    return next(each for check in judgement.checks for each in check.exhibits if each.title == title)
