"""How well inputs reveal a protected group, always on rows that the guess was not learnt from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from governance.data.rows import Floats, Integers, Mask
from governance.data.tables import is_numeric
from governance.statistics.intervals import Normal
from governance.statistics.ranking import Ranking

MOST_BINS = 256
ROWS_PER_BIN = 100
COARSE_BINS = 8
# How many inputs enter the joint guess as a straight line, and how many of those as a curve too.
MOST_LINES = 150
MOST_CURVES = 30
PAIRS = 3
RIDGE = 10.0

Design = NDArray[np.float32]


@dataclass(frozen=True)
class Binned:
    """An input in bins, of which 0 holds the missing values."""

    name: str
    bins: Integers
    # Centred and scaled, with far values drawn in. None for a category.
    standard: Floats | None

    @classmethod
    def of(cls, column: pd.Series) -> "Binned":
        name, present = str(column.name), column.notna().to_numpy()
        if not is_numeric(column) or not present.any():
            return cls(name, pd.factorize(column)[0] + 1, None)
        values = column.to_numpy(dtype=float, na_value=np.nan)
        ordered, count = np.sort(values[present]), int(np.clip(len(values) // ROWS_PER_BIN, COARSE_BINS, MOST_BINS))
        edges = np.unique(ordered)
        if len(edges) > 2 * count:
            # Both sides of each cut, so that a common value such as zero has a bin to itself.
            cuts = ordered[np.arange(count) * len(ordered) // count]
            common = cuts[1:][cuts[1:] == cuts[:-1]]
            edges = np.unique(np.concatenate([cuts, np.nextafter(common, np.inf)]))
        tail = len(ordered) // 1000
        clipped = np.clip(values, ordered[tail], ordered[-1 - tail])
        standard = np.where(present, clipped - clipped[present].mean(), 0.0)
        bins = np.where(present, np.searchsorted(edges, values, side="right"), 0)
        return cls(name, bins, standard / (standard.std() or 1.0))


@dataclass(frozen=True)
class Sample:
    """Rows in two halves, each of which is guessed from the other."""

    second_half: Mask
    # With a mean of one.
    weight: Floats

    def auc(self, guess: Floats, members: Mask) -> Normal:
        return Ranking.of(guess, self.weight * members, self.weight * ~members).auc()

    def strength(self, binned: Binned, members: Mask) -> float:
        """The AUC of `guess`, from bins instead of rows."""
        inside, everyone, guess = self._by_bin(binned, members)
        return Ranking.of(guess, inside, everyone - inside).auc().value

    def guess(self, binned: Binned, members: Mask) -> Floats:
        """The group's share of the other half's rows in the same bin."""
        return self._by_bin(binned, members)[2][2 * binned.bins + self.second_half]

    def _by_bin(self, binned: Binned, members: Mask) -> tuple[Floats, Floats, Floats]:
        cells = 2 * (int(binned.bins.max()) + 1)
        counts = np.bincount(2 * (2 * binned.bins + self.second_half) + members, self.weight, 2 * cells).reshape(-1, 2)
        inside, everyone = counts[:, 1], counts.sum(axis=1)
        shares = (inside + inside.sum() / everyone.sum()) / (everyone + 1)
        return inside, everyone, shares.reshape(-1, 2)[:, ::-1].ravel()


class JointGuess:
    """A ridge regression on all inputs at once: lines, steps, and the products that matter most."""

    def __init__(self, strongest_first: list[Binned], sample: Sample) -> None:
        self.inputs, self.sample = strongest_first[:MOST_LINES], sample
        blocks = [_terms(each, curved=place < MOST_CURVES) for place, each in enumerate(self.inputs)]
        self.owner = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        self.terms = np.concatenate(blocks)
        self.terms -= self.terms.mean(axis=1, keepdims=True)
        self.signs = np.array([_halves(each) for each in self.inputs], dtype=np.float32)
        self.root_weight = np.sqrt(sample.weight[~sample.second_half]).astype(np.float32)
        self.learnt = self.terms[:, ~sample.second_half] * self.root_weight
        self.gram = self.learnt @ self.learnt.T

    def reveal(self, members: Mask) -> tuple[Normal, list[str]] | None:
        """The AUC on the second half, and the inputs by their part in the guess. None if a half lacks the group."""
        held, weight = self.sample.second_half, self.sample.weight
        if not 0 < members[held].sum() < held.sum() or not 0 < members[~held].sum() < (~held).sum():
            return None
        target = ((members[~held] - np.average(members[~held], weights=weight[~held])) * self.root_weight).astype("f4")
        left, right = self._pairs(target)
        products = self.signs[left] * self.signs[right]
        products -= products.mean(axis=1, keepdims=True)
        learnt = products[:, ~held] * self.root_weight
        cross = self.learnt @ learnt.T
        gram = np.block([[self.gram, cross], [cross.T, learnt @ learnt.T]]).astype(float)
        moments = np.concatenate([self.learnt @ target, learnt @ target])
        fitted = np.linalg.solve(gram + RIDGE * np.eye(len(gram)), moments)

        own, paired = np.split(fitted.astype(np.float32), [len(self.owner)])
        guess = (own @ self.terms + paired @ products).astype(float)[held]
        same_input = self.owner[:, None] == self.owner
        variance = np.bincount(self.owner, own * ((self.gram * same_input) @ own))
        for side in (left, right):
            np.add.at(variance, side, paired**2 * (learnt**2).sum(axis=1))
        leading = [self.inputs[each].name for each in np.argsort(-variance) if variance[each] >= variance.max() / 9]
        return Sample(held[held], weight[held]).auc(guess, members[held]), leading

    def _pairs(self, target: Design) -> tuple[Integers, Integers]:
        """The pairs of inputs whose agreement says most about the group."""
        signs = self.signs[:, ~self.sample.second_half]
        left, right = np.triu_indices(len(signs), 1)
        best = np.argsort(-np.abs((signs * (target * self.root_weight)) @ signs.T)[left, right])[:PAIRS]
        return left[best], right[best]


def _terms(binned: Binned, *, curved: bool) -> Design:
    """Shape (terms, rows)."""
    sizes = np.bincount(binned.bins)
    if binned.standard is None:
        commonest = np.argsort(-sizes, kind="stable")[: 3 * COARSE_BINS if curved else 2]
        return np.array(binned.bins == commonest[:, None], dtype=np.float32)
    cuts = np.unique([0, *np.searchsorted(sizes.cumsum(), np.arange(1, COARSE_BINS) * sizes.sum() / COARSE_BINS)])
    steps = binned.bins > cuts[: None if curved else 0, None]
    return np.vstack([binned.standard, steps], dtype=np.float32)


def _halves(binned: Binned) -> Floats:
    """Which side of its middle each row is on, centred."""
    sizes = np.bincount(binned.bins)
    if binned.standard is None:
        upper = binned.bins == sizes.argmax()
    else:
        upper = binned.bins > np.abs(sizes.cumsum() - sizes.sum() / 2).argmin()
    return np.asarray(2 * (upper - upper.mean()))
