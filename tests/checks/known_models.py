"""Scoring functions with known behaviour on `loans`, for checks that question a model."""

import numpy as np
from scipy.special import expit

from tests.support import analyse

INPUTS = ["income", "debt", "arrears"]


def log_odds(rows):
    """Close to the truth of `loans`. A blank counts as an ordinary value."""
    income = rows.income.fillna(36_000).clip(lower=1)
    return -2.55 - 1.5 * (np.log(income) - 10.5) + 2 * rows.debt.fillna(0.3) + 0.7 * rows.arrears.fillna(0)


def sound(rows):
    return expit(log_odds(rows))


def of_function(folder, frame, function=sound, inputs=INPUTS, data=None, **keys):
    keys = {"decision": {"threshold": 0.3, "adverse": "high"}, "attribution": {"budget": 1}} | keys
    return analyse(folder, frame, fitted=function, data={"features": inputs} | (data or {}), **keys)


def of_vendor(folder, frame, data=None, **keys):
    """The `risk` column as a vendor's score, so that every row is a test row."""
    keys = {"decision": {"threshold": 0.3, "adverse": "high"}} | keys
    return analyse(folder, frame, model={"score": "risk"}, data={"exclude": []} | (data or {}), **keys)


def tables(judgement):
    """Each table's rows by their first cell, by the table's title."""
    exhibits = [each for check in judgement.checks for each in check.exhibits if each.kind == "table"]
    return {each.title: {row[0]: row[1:] for row in each.rows} for each in exhibits}


def statuses(judgement):
    return {each.status for each in judgement.findings}
