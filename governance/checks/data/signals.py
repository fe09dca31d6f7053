"""What each input says about the outcome when it stands alone."""

from dataclasses import dataclass

import numpy as np

from governance.checks.data.bins import Bins, comparable_columns
from governance.checks.measurement import Audited
from governance.checks.performance.responses import Response
from governance.data.rows import Floats, Integers, Rows, sample_positions

MOST_ROWS = 25_000
MOST_BINS = 32
ROWS_PER_BIN = 60
FOLDS = 5


@dataclass(frozen=True)
class BinnedInputs:
    """A sample of the training rows, with each input in fine bins."""

    positions: Integers
    rows: Rows
    bins: list[Bins]
    codes: list[Integers]
    # All the rows of one id share a fold.
    fold: Integers

    def cross_fitted(self, codes: Integers, target: Response, prior: float = 1) -> Floats:
        """For each row, the mean outcome of its bin among the rows of the other folds."""
        size = int(codes.max()) + 1
        cell, weight = self.fold * size + codes, target.weight / target.weight.mean()
        mass, total = (np.bincount(cell, x, FOLDS * size).reshape(FOLDS, size) for x in (weight, weight * target.value))
        means = (total.sum(axis=0) - total + prior * target.average) / (mass.sum(axis=0) - mass + prior)
        return np.asarray(means.ravel()[cell])


def binned_inputs(audited: Audited) -> BinnedInputs:
    """Ask for it with `audited.once(binned_inputs)`."""
    train, seed = audited.dataset.train, audited.spec.seed
    positions = sample_positions(len(train), MOST_ROWS, seed)
    rows = train.take(positions)
    most = int(np.clip(len(rows) // ROWS_PER_BIN, 4, MOST_BINS))
    bins = [Bins.of(audited, name, rows, most) for name in comparable_columns(audited)]
    return BinnedInputs(positions, rows, bins, [each.assign(rows.frame) for each in bins], deal(rows, FOLDS, seed))


def deal(rows: Rows, hands: int, seed: int) -> Integers:
    """Number the rows at random from 0 to `hands` − 1, keeping each id together."""
    people, person = np.unique(rows.person, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(people))[person] % hands


def bin_means(codes: Integers, size: int, target: Response, prior: float) -> Floats:
    """Each bin's mean outcome, as if it also held `prior` average rows."""
    weight = target.weight / target.weight.mean()
    total = np.bincount(codes, weight * target.value, size) + prior * target.average
    return np.asarray(total / (np.bincount(codes, weight, size) + prior))


def explained(target: Response, prediction: Floats) -> float:
    """The share of the outcome's variance that a prediction accounts for: a cheap way to shortlist columns."""
    spread = target.weight @ (target.value - target.average) ** 2
    return float(1 - target.weight @ (target.value - prediction) ** 2 / spread)
