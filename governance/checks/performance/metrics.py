"""The headline metrics of each task, with their intervals."""

import math

import numpy as np
from scipy.special import xlogy

from governance.data.rows import Floats
from governance.exhibits import Estimate
from governance.serving.model import Scored
from governance.serving.scoring import Scores
from governance.statistics.intervals import Normal, Share, mean, ratio_of_sums
from governance.statistics.ranking import Ranking, average_auc
from governance.wording import Style

_TINY = 1e-15

# For each metric: its name on the card, its style, and how to read it.
GLOSSARY: dict[str, tuple[str, Style, str]] = {
    "auc": (
        "AUC",
        "index",
        "Chance that a random event is ranked above a random non-event; 0.5 is a coin toss",
    ),
    "gini": ("Gini", "index", "Ranking power from 0 (none) to 1 (perfect)"),
    "ks": ("KS", "index", "Widest gap between the scores of events and of non-events"),
    "accuracy": ("Accuracy", "percent", "Share of rows whose likeliest class is the true one"),
    "brier": ("Brier score", "index", "Mean squared error of the probabilities; lower is better"),
    "log_loss": ("Log loss", "index", "Penalty for confident mistakes; lower is better"),
    "r2": ("R²", "index", "Share of the outcome's variation that the model accounts for"),
    "rmse": ("RMSE", "number", "Root mean squared error, in the outcome's unit"),
    "mae": ("MAE", "number", "Mean absolute error, in the outcome's unit"),
    "deviance": ("Poisson deviance", "number", "Mean misfit of the expected counts; lower is better"),
}


def class_rankings(scored: Scored, scores: Scores) -> dict[int, Ranking]:
    """Each class against the rest, for the classes that occur; for two classes, only the positive one."""
    rows, weight = scored.rows, scored.rows.weight
    if scored.predictions.shape[1] == 1:
        columns = {1: -scored.score if scores.run_backwards else scored.score}
    else:
        columns = {int(each): scored.predictions[:, int(each)] for each in np.unique(rows.outcome)}
    return {
        each: Ranking.of(score, weight * (rows.outcome == each), weight * (rows.outcome != each))
        for each, score in columns.items()
    }


def exposure_ranking(scored: Scored) -> Ranking:
    return Ranking.of(scored.score, scored.rows.weight * scored.rows.outcome, scored.rows.weight * scored.rows.exposure)


def r_squared(scored: Scored) -> Normal:
    rows = scored.rows
    spread = (rows.outcome - np.average(rows.outcome, weights=rows.weight)) ** 2
    unexplained = ratio_of_sums(rows.weight * _errors(scored) ** 2, rows.weight * spread)
    return Normal(1 - unexplained.value, unexplained.error)


def classifier_metrics(scored: Scored, scores: Scores) -> dict[str, Estimate]:
    rows, predictions = scored.rows, scored.predictions
    rankings = class_rankings(scored, scores)
    metrics = {"auc": average_auc(list(rankings.values())).estimate(0, 1)}
    truth = rows.outcome.astype(int)
    if predictions.shape[1] == 1:
        metrics |= {"gini": rankings[1].gini().estimate(-1, 1), "ks": rankings[1].ks()}
        squared_error = (scored.score - truth) ** 2
        likelihood = np.where(truth == 1, scored.score, 1 - scored.score)
    else:
        metrics["accuracy"] = Share.of(predictions.argmax(axis=1) == truth, rows.weight).estimate()
        squared_error = ((predictions - np.eye(predictions.shape[1])[truth]) ** 2).sum(axis=1)
        likelihood = predictions[np.arange(len(truth)), truth]
    if scores.are_probabilities:
        metrics["brier"] = mean(squared_error, rows.weight).estimate(0)
        metrics["log_loss"] = mean(-np.log(np.maximum(likelihood, _TINY)), rows.weight).estimate(0)
    return metrics


def regression_metrics(scored: Scored, *, with_exposure: bool) -> dict[str, Estimate]:
    rows, errors = scored.rows, _errors(scored)
    squared = mean(errors**2, rows.weight).estimate(0)
    metrics = {
        "r2": r_squared(scored).estimate(highest=1),
        "rmse": Estimate(**{end: math.sqrt(value) for end, value in squared}),
        "mae": mean(np.abs(errors), rows.weight).estimate(0),
    }
    if with_exposure:
        expected = np.maximum(scored.score * rows.exposure, _TINY)
        deviance = 2 * (xlogy(rows.outcome, rows.outcome / expected) - rows.outcome + expected)
        gini = exposure_ranking(scored).gini().estimate(-1, 1)
        return {"gini": gini, "deviance": mean(deviance, rows.weight).estimate(0)} | metrics
    return metrics


def _errors(scored: Scored) -> Floats:
    return scored.rows.outcome - scored.score * scored.rows.exposure
