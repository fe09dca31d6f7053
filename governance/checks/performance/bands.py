"""Predicted against observed: overall, in bands of rising prediction, and as a slope."""

import math
from dataclasses import dataclass

import numpy as np

from governance.checks.performance.responses import Response
from governance.data.rows import Floats, Integers
from governance.exhibits import Estimate
from governance.privacy import SMALLEST_GROUP
from governance.statistics.backtests import binomial_p, binomial_variance, hosmer_lemeshow, jeffreys_p
from governance.statistics.binning import quantile_bins
from governance.statistics.chi_squared import ChiSquared
from governance.statistics.glm import Link, fit_glm, to_link, variance_at
from governance.statistics.intervals import Normal, Share, effective_rows, mean

MOST_BANDS = 10
# A score with no more distinct values than this is a rating scale, and each value is a grade.
MOST_GRADES = 25
EVENTS_PER_BAND = 20
# In events. Where the classes overlap by less, the slope runs off to infinity while its error looks small.
LEAST_OVERLAP = 5
# What `scale_of` gives, in words.
SCALES = {"logit": "the rarer outcome's rate", "log": "the observed rate", "identity": "the mean absolute deviation"}


@dataclass(frozen=True)
class Band:
    rows: int
    effective: float
    predicted: float
    observed: Estimate
    # Its weight, and observed less predicted with the error that this would have if the predictions were right.
    volume: float
    gap: Normal

    @classmethod
    def of(cls, target: Response, prediction: Floats, event_size: float) -> "Band":
        weight, volume, effective = target.weight, float(target.weight.sum()), effective_rows(target.weight)
        predicted, gap = float(np.average(prediction, weights=weight)), mean(target.value - prediction, weight)
        if target.link == "logit":
            observed = Share.of(target.value == 1, weight).estimate()
            error = math.sqrt(binomial_variance(np.array(effective), np.array(predicted))) / effective
        else:
            observed = mean(target.value, weight).estimate(0 if target.link == "log" else -math.inf)
            # A band with no claims has almost no spread, so the spread that its expected claims imply is a floor.
            error = max(gap.error, math.sqrt(event_size * max(predicted, 0) / volume))
        return cls(len(weight), effective, predicted, observed, volume, Normal(gap.value, error))

    @property
    def counts(self) -> Floats:
        """Rows, events and predicted probability, as the back-tests take them."""
        return np.array([self.effective, self.effective * self.observed.value, min(1.0, self.predicted)])

    @property
    def backtests(self) -> tuple[float, float]:
        return float(jeffreys_p(*self.counts)), float(binomial_p(*self.counts))


@dataclass(frozen=True)
class Calibration:
    link: Link
    events: int
    overall: Band
    bands: list[Band]
    test: ChiSquared
    # As shares of what there is to predict: the overall gap, and the gaps of all bands beyond chance.
    bias: Normal
    error: Estimate
    # None where every row has the same prediction, or the predictions all but separate the classes.
    slope: Normal | None
    # The squared error that one unit of the test's excess stands for.
    noise: float

    def p_above(self, error: float) -> float:
        """Small where the true calibration error is above this one."""
        return self.test.p_beyond(error**2 / self.noise) if self.noise else self.test.p_value


def event_size(target: Response) -> float:
    """For a rate, the variance of a total per unit of that total: 1 for unweighted counts of rare events."""
    amounts = target.weight * target.value
    return float(amounts @ amounts / amounts.sum()) if target.link == "log" and amounts.any() else 0.0


def scale_of(target: Response) -> float:
    """What there is to predict: the rarer outcome's rate, the mean rate, or an amount's mean absolute deviation."""
    if target.link == "identity":
        return float(np.average(np.abs(target.value - target.average), weights=target.weight))
    return min(target.average, 1 - target.average) if target.link == "logit" else target.average


def calibrate(target: Response, prediction: Floats) -> Calibration:
    """The target must vary."""
    size, scale, band = event_size(target), scale_of(target), _bands(target, prediction)
    bands = [Band.of(target.take(band == each), prediction[band == each], size) for each in range(band.max() + 1)]
    overall = Band.of(target, prediction, size)
    if target.link == "logit":
        test = hosmer_lemeshow(*np.array([each.counts for each in bands]).T)
    else:
        test = ChiSquared(sum((each.gap.value / each.gap.error) ** 2 for each in bands if each.gap.error), len(bands))

    # The summed gaps themselves would be large by chance alone in a small sample. The test's excess is not, and
    # on this scale it equals their sum where every band is off by the same odds.
    noise = sum((each.volume * each.gap.error) ** 2 for each in bands) / (overall.volume * scale) ** 2
    value, low, high = (math.sqrt(noise * excess) for excess in (test.excess, *test.excess_bounds()))
    if target.link == "logit":
        # The scale is itself observed. Where too many events are predicted, its error adds to the gaps'.
        stretch = max(1.0, (overall.predicted if target.average <= 0.5 else 1 - overall.predicted) / scale)
        low, high = max(0.0, value - stretch * (value - low)), value + stretch * (high - value)
    # Over all rows the predictions vary widely, so their average would overstate the error of the total.
    total_error = overall.gap.error
    if target.link == "logit":
        implied = math.sqrt(target.weight**2 @ (prediction * (1 - prediction))) / overall.volume
        total_error = max(implied, mean(target.value - prediction, target.weight).error)
    bias = Normal(overall.gap.value / scale, total_error / scale)
    error = Estimate(value=value, low=low, high=high)
    return Calibration(target.link, target.events, overall, bands, test, bias, error, _slope(target, prediction), noise)


def _slope(target: Response, prediction: Floats) -> Normal | None:
    linear = to_link(prediction, target.link)
    if np.ptp(linear) == 0:
        return None
    spread = float(linear.std())
    terms = ((linear - linear.mean()) / spread)[:, None]
    fit = fit_glm(terms, target.value, target.weight, target.link)
    if target.link == "logit" and variance_at(fit.predict(terms), "logit").sum() < LEAST_OVERLAP:
        return None
    return Normal(fit.slope.value / spread, fit.slope.error / spread)


def _bands(target: Response, prediction: Floats) -> Integers:
    is_scale = len(np.unique(prediction)) <= MOST_GRADES
    most = len(prediction) if is_scale else int(np.clip(target.events // EVENTS_PER_BAND, 1, MOST_BANDS))
    return quantile_bins(prediction, most, SMALLEST_GROUP)
