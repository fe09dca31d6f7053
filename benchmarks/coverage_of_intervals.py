"""Simulate how often the card's 95% intervals hold the true value.

python benchmarks/coverage_of_intervals.py [FILTER] [--repeats 2000]

The truth is the same figure on two million rows. A filter is part of a scenario's name, such as `weighted`.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace

from defects_harness import print_table  # isort: skip
import numpy as np
from scipy.special import expit

from governance.checks.performance.bands import calibrate
from governance.checks.performance.confusion import precision_recall_f1
from governance.checks.performance.metrics import classifier_metrics, regression_metrics
from governance.checks.performance.responses import Power, Response
from governance.data.rows import Rows
from governance.exhibits import Estimate
from governance.serving.model import Scored
from governance.statistics.contrasts import difference
from governance.statistics.drift import psi
from governance.statistics.intervals import Share, gap, ratio

ROWS, POPULATION = 2_000, 2_000_000
LOWEST, HIGHEST = 0.93, 0.97
PROBABILITIES = SimpleNamespace(are_probabilities=True, run_backwards=False)

Figures = dict[str, Estimate]


def _scored(outcome, predictions, weight, exposure=None) -> Scored:
    rows = Rows(None, outcome.astype(float), weight, np.ones(len(weight)) if exposure is None else exposure, None)
    return Scored(rows, predictions.reshape(len(weight), -1), predictions, None)


def _shared(target: Response, prediction, rival) -> Figures:
    """The figures of calibration, the challenger and overfitting, which every task has."""
    calibration, half = calibrate(target, prediction), np.arange(len(prediction)) % 2 == 0
    lead = Power.of([target], prediction[:, None]).lead_over(Power.of([target], rival[:, None]))
    one = Power.of([target.take(half)], prediction[half, None])
    other = Power.of([target.take(~half)], rival[~half, None])
    return {
        "observed mean": calibration.overall.observed,
        "calibration slope": calibration.slope.estimate(),
        "calibration error": calibration.error,
        "paired lead": lead.estimate(),
        "loss between samples": difference(one.normal, other.normal).estimate(),
    }


def binary(random: np.random.Generator, rows: int, *, weighted: bool) -> Figures:
    x, z = random.normal(size=(2, rows))
    weight = random.uniform(0.3, 3, rows) if weighted else np.ones(rows)
    y, score = random.random(rows) < expit(-1.4 + x + 0.5 * z), expit(-1 + 1.1 * x + 0.5 * z)
    figures = classifier_metrics(_scored(y, score, weight), PROBABILITIES)
    figures |= zip(("precision", "recall", "F1"), precision_recall_f1(y, score > 0.4, weight), strict=True)
    groups = [Share.of(score[members] < 0.4, weight[members]) for members in (z > 0.5, z <= 0.5)]
    figures |= {"gap between groups": gap(*groups), "ratio of groups": ratio(*groups)}
    return figures | _shared(Response(y.astype(float), weight, "logit"), score, expit(x))


def multiclass(random: np.random.Generator, rows: int) -> Figures:
    odds = np.exp(random.normal(size=(rows, 3)) + np.array([0.5, 0, -0.5]))
    chances = odds / odds.sum(axis=1, keepdims=True)
    y = (random.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    return classifier_metrics(_scored(y, chances, np.ones(rows)), PROBABILITIES)


def amount(random: np.random.Generator, rows: int) -> Figures:
    x, z = random.normal(size=(2, rows))
    y, prediction, weight = x + 0.5 * z + random.standard_t(10, rows), 0.2 + x + 0.5 * z, np.ones(rows)
    figures = regression_metrics(_scored(y, prediction, weight), with_exposure=False)
    return figures | _shared(Response(y, weight, "identity"), prediction, x)


def rate(random: np.random.Generator, rows: int) -> Figures:
    (x, z), exposure = random.normal(size=(2, rows)), random.uniform(0.2, 2, rows)
    y, prediction = random.poisson(exposure * np.exp(-1 + 0.5 * x + 0.3 * z)), np.exp(-0.8 + 0.5 * x + 0.3 * z)
    metrics = regression_metrics(_scored(y, prediction, np.ones(rows), exposure), with_exposure=True)
    figures = {name: metrics[name] for name in ("gini", "deviance")}
    return figures | _shared(Response(y / exposure, exposure, "log"), prediction, np.exp(x))


def drift(random: np.random.Generator, rows: int) -> Figures:
    later = np.linspace(0.05, 0.15, 10)
    return {"PSI": psi(random.multinomial(3 * rows, np.full(10, 0.1)), random.multinomial(rows, later)).index}


SCENARIOS: dict[str, Callable[[np.random.Generator, int], Figures]] = {
    "binary": partial(binary, weighted=False),
    "weighted": partial(binary, weighted=True),
    "multi-class": multiclass,
    "amount": amount,
    "rate": rate,
    "drift": drift,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filter", nargs="?", default="")
    parser.add_argument("--repeats", type=int, default=2000)
    options = parser.parse_args()
    covered: dict[str, dict[str, float]] = {}
    for name, simulate in SCENARIOS.items():
        if options.filter in name:
            random = np.random.default_rng(0)
            truths = simulate(random, POPULATION)
            samples = [simulate(random, ROWS) for _ in range(options.repeats)]
            covered[name] = {
                figure: np.mean([each[figure].low <= truth.value <= each[figure].high for each in samples])
                for figure, truth in truths.items()
            }
    if not covered:
        parser.error("no scenario matches the filter")

    def cell(share: float | None) -> str:
        return "" if share is None else f"{share:.1%}" if LOWEST <= share <= HIGHEST else f"**{share:.1%}**"

    figures = dict.fromkeys(figure for each in covered.values() for figure in each)
    lines = [[name, *(cell(each.get(name)) for each in covered.values())] for name in figures]
    print_table(["Figure", *covered], lines)
    return 0 if all(LOWEST <= share <= HIGHEST for each in covered.values() for share in each.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
