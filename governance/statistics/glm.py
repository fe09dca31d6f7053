"""Small weighted generalised linear models, by Newton's method. Outcomes may be fractions."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from governance.statistics.intervals import Floats, Normal

Link = Literal["logit", "log", "identity"]
MOST_STEPS = 25
_EDGE = 1e-6


def to_link(mean: Floats, link: Link) -> Floats:
    if link == "logit":
        return np.asarray(logit(np.clip(mean, _EDGE, 1 - _EDGE)))
    return np.log(np.maximum(mean, _EDGE * (np.abs(mean).mean() or 1))) if link == "log" else mean


def from_link(linear: Floats, link: Link) -> Floats:
    if link == "logit":
        return np.asarray(expit(linear))
    return np.exp(np.clip(linear, -50, 50)) if link == "log" else linear


def variance_at(mean: Floats, link: Link) -> Floats:
    return mean * (1 - mean) if link == "logit" else mean if link == "log" else np.ones(len(mean))


@dataclass(frozen=True)
class Glm:
    link: Link
    # The intercept comes first.
    coefficients: Floats
    # Sandwich errors, which hold whatever the outcome's true variance.
    errors: Floats

    def predict(self, terms: Floats) -> Floats:
        return from_link(self.coefficients[0] + terms @ self.coefficients[1:], self.link)

    @property
    def slope(self) -> Normal:
        return Normal(float(self.coefficients[1]), float(self.errors[1]))


def fit_glm(terms: Floats, outcome: Floats, weight: Floats, link: Link, ridge: float = 1e-6) -> Glm:
    """`ridge` is the penalty on each squared slope, in units of one average row's information."""
    design, weight = np.column_stack([np.ones(len(terms)), terms]), weight / weight.mean()
    average = np.array([np.average(outcome, weights=weight)])
    coefficients = np.r_[to_link(average, link), np.zeros(terms.shape[1])]
    penalty = np.r_[0, np.full(terms.shape[1], ridge * variance_at(average, link)[0])]
    for _ in range(MOST_STEPS):
        mean = from_link(design @ coefficients, link)
        scaled = design * np.sqrt(weight * variance_at(mean, link))[:, None]
        inverse = np.linalg.pinv(scaled.T @ scaled + np.diag(penalty), hermitian=True)
        residual = weight * (outcome - mean)
        step = inverse @ (residual @ design - penalty * coefficients)
        move = float(np.abs(design @ step).max())
        # Far from the answer a full step can overshoot into overflow.
        coefficients += step if link == "identity" or move <= 5 else step * 5 / move
        if move < 1e-3:
            break
    return Glm(link, coefficients, np.linalg.norm((design * residual[:, None]) @ inverse, axis=0))
