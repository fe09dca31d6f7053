"""Which combinations of values occur among real rows.

A row's points are a sum over pairs of related inputs, each looked up in a small table of their bins. The tables
are a logistic regression that tells real rows from made-up ones. Unlike a forest or a list of neighbours, they
hold no row, cost a look-up each, and name the pair that is to blame.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from governance.data.rows import Floats, Integers, Mask
from governance.domain.bins import MISSING
from governance.records import Record

# The share of held-out real rows that may fall below the threshold.
REJECTED_SHARE = 0.008
PAIRS_PER_COLUMN, MOST_PAIRS = 2, 300
PARTNERS_TRIED, SCREENED_ROWS = 24, 6000
# In standard deviations of the G statistic: among thousands of unrelated pairs, none gets there.
RELATED = 6.0
PASSES, STEP, RIDGE = 4, 0.5, 3.0
SHUFFLES = 3
# Whole points make the stored form small, and the sums the same on every machine.
POINTS_PER_LOG_ODDS = 16

Bins = NDArray[np.int16]


class Pair(Record):
    """Points for each pair of bins of two columns. Real rows average zero."""

    first: int
    second: int
    points: list[list[int]]


class Plausibility(Record):
    pairs: list[Pair] = []
    # Fewer points than this are implausible.
    threshold: int = 0
    learnt_from: int = 0
    calibrated_on: int = 0

    def judge(self, bins: Bins) -> tuple[Mask, Integers]:
        """For bins of shape (columns, rows): which rows are implausible, and for each of those its worst pair."""
        if not self.pairs:
            return np.zeros(bins.shape[1], dtype=bool), np.empty(0, dtype=np.intp)
        points = _points(self.pairs, bins)
        implausible = points.sum(axis=0) < self.threshold
        return implausible, points[:, implausible].argmin(axis=0)


def learn_plausibility(fitted: Bins, held_out: Bins, sizes: Sequence[int], seed: int) -> Plausibility:
    """Nothing is learnt where no columns are related, or too few rows are held out to set the threshold."""
    # Split conformal prediction: a new real row falls below this rank with a chance of at most the share.
    rank = int(REJECTED_SHARE * (held_out.shape[1] + 1))
    related = _related_pairs(fitted[:, :SCREENED_ROWS], sizes) if rank and len(sizes) > 1 else []
    if not related:
        return Plausibility()
    pairs = _fit(fitted, _made_up(fitted, np.random.default_rng(seed)), related, sizes)
    threshold = int(np.sort(_points(pairs, held_out).sum(axis=0))[rank - 1])
    return Plausibility(pairs=pairs, threshold=threshold, learnt_from=fitted.shape[1], calibrated_on=held_out.shape[1])


def _cells(bins: Bins, first: int, second: int, width: int) -> Bins:
    cells: Bins = bins[first] * np.int16(width) + bins[second]
    return cells


def _points(pairs: list[Pair], bins: Bins) -> Bins:
    tables = [np.array(pair.points, dtype=np.int16) for pair in pairs]
    return np.array(
        [
            table.take(_cells(bins, pair.first, pair.second, table.shape[1]))
            for pair, table in zip(pairs, tables, strict=True)
        ]
    )


def _related_pairs(bins: Bins, sizes: Sequence[int]) -> list[tuple[int, int]]:
    """A spanning tree by mutual information, so that no related column is left out, then the strongest others."""
    centred = bins - bins.mean(axis=1, keepdims=True)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9
    likeness = np.abs(centred @ centred.T).round(6)
    partners = np.argsort(-likeness, axis=1, kind="stable")[:, : PARTNERS_TRIED + 1].tolist()
    tried = sorted({(min(a, b), max(a, b)) for a, row in enumerate(partners) for b in row if a != b})
    strengths = {(a, b): _dependence(bins, a, b, sizes) for a, b in tried}
    family = np.arange(len(sizes))
    spanning, others = [], []
    for a, b in sorted((pair for pair in tried if strengths[pair] > 0), key=lambda pair: -strengths[pair]):
        if family[a] == family[b]:
            others.append((a, b))
        else:
            spanning.append((a, b))
            family[family == family[b]] = family[a]
    return (spanning + others)[: min(MOST_PAIRS, PAIRS_PER_COLUMN * len(sizes))]


def _dependence(bins: Bins, a: int, b: int, sizes: Sequence[int]) -> float:
    """The G statistic beyond what chance gives, or zero."""
    counts = np.bincount(_cells(bins, a, b, sizes[b]), minlength=sizes[a] * sizes[b]).reshape(sizes[a], -1)
    across, down, seen = counts.sum(axis=1), counts.sum(axis=0), counts > 0
    statistic = 2 * counts[seen] @ np.log(counts[seen] * bins.shape[1] / np.outer(across, down)[seen])
    freedom = (np.count_nonzero(across) - 1) * (np.count_nonzero(down) - 1)
    # Sparse tables inflate the statistic by up to a fifth, and the tail is longer than normal for small ones.
    chance = 1.2 * freedom + RELATED * np.sqrt(2 * freedom) + 2 * RELATED
    return round(float(statistic - freedom), 3) if statistic > chance else 0.0


def _made_up(real: Bins, random: np.random.Generator) -> Bins:
    """Rows with every column shuffled, then rows that take a random half of their columns from another row."""
    shuffled = [random.permuted(real, axis=1) for _ in range(SHUFFLES)]
    own, donors = np.split(real[:, : real.shape[1] // 2 * 2], 2, axis=1)
    return np.hstack([*shuffled, np.where(random.random(own.shape) < 0.5, own, donors)])


def _fit(real: Bins, made_up: Bins, related: list[tuple[int, int]], sizes: Sequence[int]) -> list[Pair]:
    """Damped Newton steps, on one table at a time."""
    bins, rows = np.hstack([real, made_up]), real.shape[1]
    is_real = np.arange(bins.shape[1]) < rows
    log_odds = np.full(bins.shape[1], np.log(rows / made_up.shape[1]))
    tables: list[Floats] = [np.zeros(sizes[a] * sizes[b]) for a, b in related]
    for _ in range(PASSES):
        for (a, b), table in zip(related, tables, strict=True):
            cells = _cells(bins, a, b, sizes[b]).astype(np.intp)
            chance = 1 / (1 + np.exp(-log_odds))
            slope = np.bincount(cells, is_real - chance, len(table)) - RIDGE * table
            step = STEP * slope / (np.bincount(cells, chance * (1 - chance), len(table)) + RIDGE)
            table += step
            log_odds += step[cells]

    pairs = []
    for (a, b), table in zip(related, tables, strict=True):
        centred = (table - table[_cells(real, a, b, sizes[b])].mean()).reshape(sizes[a], -1)
        # A gap in a column that never had one says nothing about the combination.
        centred[MISSING] *= (real[a] == MISSING).any()
        centred[:, MISSING] *= (real[b] == MISSING).any()
        pairs.append(Pair(first=a, second=b, points=np.rint(POINTS_PER_LOG_ODDS * centred).astype(int).tolist()))
    return pairs
