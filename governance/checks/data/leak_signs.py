"""The marks that a leaked outcome leaves, beyond plain predictive power."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from governance.checks.data.signals import BinnedInputs
from governance.checks.performance.responses import Response
from governance.data.rows import Floats, Integers, Mask
from governance.statistics.binning import quantile_bins
from governance.statistics.intervals import Share

CERTAIN = 0.97
# A sound input reaches certainty by degrees, so some of its bins lie between this share and `CERTAIN`.
UNCERTAIN = 0.8
FEWEST_CERTAIN_ROWS = 20
# Of the rarer class: how many rows its absence must lack, in one bin and in all.
FEWEST_LACKING, FEWEST_LACKING_IN_ALL = 5, 30
MOST_PAIRS = 3
MOST_WITNESSES = 10


def echoes_the_outcome(suspect: Floats, witnesses: list[Floats], target: Response) -> bool:
    """Whether the suspect is tied to the other inputs only through the outcome, as a noisy copy of it is.

    A cause of the outcome behaves differently: either it is unrelated to the other inputs to begin with, or it
    stays related to them among rows that have the same outcome.
    """
    if not witnesses:
        return False
    columns = np.array([suspect, *witnesses])
    overall = _association(columns, np.zeros(len(suspect), dtype=np.intp))
    within = _association(columns, quantile_bins(target.value, 32, 10))
    chance = chdtri(len(witnesses), 0.001)
    return bool(overall > 2 * chance and within < max(min(chance, overall / 4), overall / 100))


def _association(columns: Floats, stratum: Integers) -> float:
    """The summed squared z-scores of the first column's covariance with each other, within strata."""
    sizes = np.bincount(stratum)
    centred = np.array([each - (np.bincount(stratum, each) / sizes)[stratum] for each in columns])
    products = centred[0] * centred[1:]
    return float((products.sum(axis=1) ** 2 / np.maximum((products**2).sum(axis=1), 1e-300)).sum())


@dataclass(frozen=True)
class Giveaway:
    """Values of one input that all but guarantee a class."""

    # Of the class's rows, the share that have these values; and of the rows that have them, the class's share.
    reach: Share
    certainty: Share
    of_the_rarer: bool
    # The input's other values tell the classes apart too.
    is_graded: bool


def giveaway(codes: Integers, target: Response) -> Giveaway | None:
    """Certain default is never ordinary. Certain safety is, unless it is flawless and sets in abruptly."""
    is_rarer = target.value == (1 if target.average <= 0.5 or target.name else 0)
    rows = np.bincount(codes)
    share = np.bincount(codes, is_rarer) / np.maximum(rows, 1)
    large = rows >= FEWEST_CERTAIN_ROWS

    def found(certain: Mask, in_class: Mask) -> Giveaway:
        given = certain[codes]
        reach = Share.of(given[in_class], target.weight[in_class])
        rest = share[large & ~certain]
        is_graded = bool(rest.max(initial=0) > 3 * rest.min(initial=1))
        return Giveaway(reach, Share.of(in_class[given]), in_class is is_rarer, is_graded)

    certain = large & (share >= CERTAIN)
    if certain.any() and not (share[large & ~certain] > UNCERTAIN).any():
        return found(certain, is_rarer)
    due = rows * is_rarer.mean()
    telling = large & (due >= FEWEST_LACKING)
    safe = telling & (share == 0)
    # Had those rows been picked by risk, the remaining bins would include a fairly safe one.
    abrupt = not (share[telling & ~safe] < is_rarer.mean() * 0.75).any() and (telling & ~safe).sum() <= 2
    if not target.name and due[safe].sum() >= FEWEST_LACKING_IN_ALL and abrupt:
        return found(safe, ~is_rarer)
    return None


def repeats(column: Floats, outcome: Floats) -> Share | None:
    """The share of rows in which an input equals the amount to be predicted, less what coincidence gives."""
    values, counts = np.unique(outcome, return_counts=True)
    # The commonest amount is usually zero, which many columns share.
    telling = outcome != values[counts.argmax()]
    column, outcome = column[telling], outcome[telling]
    equal = column == outcome
    if equal.sum() < FEWEST_CERTAIN_ROWS:
        return None
    # A close predictor of a count often hits it, but then it hits the neighbouring counts nearly as often.
    place = np.searchsorted(values, outcome)
    near = sum(int((column == values[np.clip(place + step, 0, len(values) - 1)])[~equal].sum()) for step in (-1, 1))
    return Share(float(equal.mean()), len(outcome)) if near < equal.sum() / 10 else None


@dataclass(frozen=True)
class Pair:
    positions: tuple[int, int]
    prediction: Floats
    # The two say far more together than apart, as when one is noise and the other is the outcome less that noise.
    cancel: bool


def best_pairs(inputs: BinnedInputs, target: Response, skip: set[int]) -> list[Pair]:
    """The weighted sums of two numeric inputs that fit the outcome best, from one correlation matrix."""
    positions = [i for i, bins in enumerate(inputs.bins) if bins.categories is None and len(bins.edges)]
    positions = [i for i in positions if i not in skip]
    if len(positions) < 2:
        return []
    raw = [inputs.rows.frame[inputs.bins[i].column].to_numpy(dtype=float) for i in positions]
    standard = np.nan_to_num(np.array([(each - np.nanmean(each)) / np.nanstd(each) for each in raw]), copy=False)
    standard /= np.linalg.norm(standard, axis=1, keepdims=True)
    outcome = target.value - target.value.mean()
    alone, between = standard @ outcome, np.clip(standard @ standard.T, -1 + 1e-12, 1 - 1e-12)
    # slopes[i, j] is the coefficient of input i in the regression on i and j.
    slopes = (alone[:, None] - between * alone) / (1 - between**2)
    fit = np.triu(slopes * alone[:, None] + slopes.T * alone, k=1)
    pairs = []
    for best in np.argsort(-fit, axis=None)[:MOST_PAIRS]:
        i, j = divmod(int(best), len(positions))
        if i < j:
            prediction = target.value.mean() + slopes[i, j] * standard[i] + slopes[j, i] * standard[j]
            cancel = bool(fit[i, j] > 2 * (alone[i] ** 2 + alone[j] ** 2))
            pairs.append(Pair((positions[i], positions[j]), prediction, cancel))
    return pairs
