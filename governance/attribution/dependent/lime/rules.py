"""A small regression tree fitted to the weighted neighbourhood, and its leaves as rules."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from governance.attribution.dependent.background import Background, Indices, Mask
from governance.attribution.dependent.lime.neighbourhood import Bins, quantiles
from governance.attribution.trees.compiling import kernel
from governance.models.base import Floats

# Slot 0 holds missing numbers. The last holds the rarest categories, and is never tested for.
N_SLOTS = 34
MOST_COLUMNS = 32
# A leaf holds at least this share of the weight, and a split explains at least this share of the variance.
LEAST_SHARE, LEAST_GAIN = 0.01, 0.002
NO_SPLIT = -1

Slots = NDArray[np.uint8]
Operator = Literal["<=", ">", "is", "is not"]


@dataclass(frozen=True)
class Condition:
    """One test. A `value` of None stands for a missing one, and `or_missing` lets missing values pass too."""

    column: Any
    operator: Operator
    value: Any
    or_missing: bool = False

    def __str__(self) -> str:
        value = f"{self.value:.15g}" if isinstance(self.value, float) else self.value
        text = f"{self.column} {self.operator} {'missing' if value is None else value}"
        return f"({text} or missing)" if self.or_missing else text


@dataclass(frozen=True)
class Rule:
    """A leaf: its conditions, its mean score per output, and its share of the neighbourhood's weight."""

    conditions: tuple[Condition, ...]
    prediction: tuple[float, ...]
    share: float

    def __str__(self) -> str:
        conditions = " and ".join(map(str, self.conditions))
        prediction = ", ".join(f"{score:.3g}" for score in self.prediction)
        return f"if {conditions} then {prediction}" if conditions else f"always {prediction}"


@dataclass(frozen=True)
class RuleTree:
    """All the `rules` of one row's tree, and the `rule` that the row itself meets."""

    rules: tuple[Rule, ...]
    rule: Rule

    def __str__(self) -> str:
        return "\n".join(f"{'*' if rule is self.rule else ' '} {rule}" for rule in self.rules)


@dataclass(frozen=True)
class FittedTree:
    """Node n has children 2n + 1 (test passed) and 2n + 2. `sums` holds weighted scores, and the weight last."""

    splits: Indices
    sums: Floats
    path: list[int]
    explained: float


class RuleLearner:
    """Tests are `column <= cut`, with up to 32 cuts taken from the background, or `column is category`."""

    def __init__(self, background: Background, depth: int) -> None:
        self._background, self._depth = background, depth
        self._columns: list[int] = np.flatnonzero(background.influential_columns(MOST_COLUMNS)).tolist()
        self._categorical = np.isin(self._columns, list(background.levels))
        self._bins = Bins({at: self._cuts(at) for at in self._columns if at not in background.levels})
        # A number is tested for being missing and against each cut; a category, for being each level.
        counts = [
            len(background.levels[at] if at in background.levels else self._bins.edges[at]) for at in self._columns
        ]
        self._n_tests = np.minimum(np.array(counts) + 1, N_SLOTS - 1)
        self._gapped = np.isnan(background.matrix).any(axis=1)

    def _cuts(self, column: int) -> Floats:
        values = self._background.matrix[column]
        distinct = np.unique(values[np.isfinite(values)])
        if len(distinct) <= N_SLOTS - 2:
            return distinct
        shares = np.arange(1, N_SLOTS - 2) / (N_SLOTS - 2)
        return quantiles(values, self._background.weights, shares, observed=True)

    def slots(self, matrix: Floats) -> Slots:
        """(encoded columns, rows) -> (rows, columns that rules may test)."""
        codes = np.stack([self._bins.code(at, matrix[at]) for at in self._columns], axis=1)
        return np.minimum(codes + 1, N_SLOTS - 1).astype(np.uint8)

    def fit(self, slots: Slots, scores: Floats, weights: Floats, own: Slots) -> FittedTree:
        """Fit to scored rows, and follow the explained row's `own` slots down the tree."""
        mean = weights @ scores / weights.sum()
        terms = np.column_stack([(scores - mean) * weights[:, None], weights])
        variation = float(np.einsum("no,no->", terms[:, :-1], scores - mean))
        n_nodes = 2 ** (self._depth + 1) - 1
        splits, sums = np.full((n_nodes, 2), NO_SPLIT), np.zeros((n_nodes, terms.shape[1]))
        sums[0] = terms.sum(axis=0)
        histogram = np.zeros((n_nodes // 2, slots.shape[1], N_SLOTS, terms.shape[1]))
        least_gain = LEAST_GAIN * variation if np.ptp(scores, axis=0).any() else np.inf
        places = np.zeros(len(slots), dtype=np.int64)
        gain = _grow(slots, terms, self._categorical, self._n_tests, least_gain, splits, sums, histogram, places)
        sums[:, :-1] += mean * sums[:, -1:]
        # A leaf of zeros should read 0, not as what rounding left of the mean.
        sums[:, :-1][np.abs(sums[:, :-1]) < 1e-12 * np.abs(mean) * sums[0, -1]] = 0
        path = [0]
        while (column := splits[path[-1], 0]) != NO_SPLIT:
            passed = _passes(own[column], splits[path[-1], 1], self._categorical[column])
            path.append(2 * path[-1] + (1 if passed else 2))
        return FittedTree(splits, sums, path, gain / variation if np.isfinite(least_gain) else 1.0)

    def read(self, tree: FittedTree) -> RuleTree:
        rules: dict[int, Rule] = {}

        def visit(node: int, conditions: tuple[Condition, ...]) -> None:
            column, slot = tree.splits[node]
            if column == NO_SPLIT:
                *totals, weight = tree.sums[node].tolist()
                prediction = tuple(total / weight for total in totals)
                rules[node] = Rule(conditions, prediction, weight / float(tree.sums[0, -1]))
                return
            for child, condition in enumerate(self._conditions(self._columns[column], slot), start=1):
                visit(2 * node + child, _narrowed(conditions, condition))

        visit(0, ())
        return RuleTree(tuple(rules.values()), rules[tree.path[-1]])

    def _conditions(self, column: int, slot: int) -> tuple[Condition, Condition]:
        """The conditions for passing and for failing a test."""
        name, levels = self._background.players.columns[column], self._background.levels.get(column)
        if slot == 0 or levels is not None:
            level = levels[slot - 1] if levels and slot else None
            return Condition(name, "is", level), Condition(name, "is not", level)
        cut: Any = float(self._bins.edges[column][slot - 1])
        if (kind := self._background.frame.dtypes.iloc[column].kind) in "mM":
            cut = pd.Timestamp(int(cut), unit="us") if kind == "M" else pd.Timedelta(int(cut), unit="us")
        return Condition(name, "<=", cut), Condition(name, ">", cut, bool(self._gapped[column]))


def _narrowed(conditions: tuple[Condition, ...], new: Condition) -> tuple[Condition, ...]:
    """The conditions with one more, and without those that it makes redundant."""
    earlier = [other for other in conditions if other.column == new.column]
    if new.operator == "is not":
        if new.value is None and any(other.or_missing for other in earlier):
            return tuple(replace(other, or_missing=False) if other in earlier else other for other in conditions)
        return (*conditions, new)
    # A later cut in the same direction is the tighter one, and only the opposite bound still says anything.
    opposite = {"<=": ">", ">": "<="}.get(new.operator)
    kept = [
        replace(other, or_missing=False) if other in earlier else other
        for other in conditions
        if other not in earlier or other.operator == opposite
    ]
    return (*kept, replace(new, or_missing=new.or_missing and all(other.or_missing for other in earlier)))


@kernel
def _passes(slot: int, tested: int, categorical: bool) -> bool:
    return slot == tested if categorical or tested == 0 else 0 < slot <= tested


@kernel
def _grow(
    slots: Slots,
    terms: Floats,
    categorical: Mask,
    n_tests: Indices,
    least_gain: float,
    splits: Indices,
    sums: Floats,
    histogram: Floats,
    places: Indices,
) -> float:
    """Grow level by level, filling `splits` and `sums`. Returns the fall in the weighted sum of squares."""
    last, explained, first = terms.shape[1] - 1, 0.0, 0
    least = LEAST_SHARE * sums[0, last]
    while first < len(histogram):
        for row in range(len(slots)):
            node = places[row]
            if first and splits[node, 0] != NO_SPLIT:
                column = splits[node, 0]
                node = places[row] = 2 * node + 2 - _passes(slots[row, column], splits[node, 1], categorical[column])
            for term in range(last + 1 if node >= first else 0):
                value = terms[row, term]
                for column in range(slots.shape[1]):
                    histogram[np.uint64(node), column, slots[row, column], term] += value
        for node in range(first, 2 * first + 1):
            best = least_gain
            for column in range(slots.shape[1]):
                passing = histogram[node, column]
                for slot in range(n_tests[column]):
                    for term in range(last + 1 if slot > 1 and not categorical[column] else 0):
                        passing[slot, term] += passing[slot - 1, term]
                    weight, whole = passing[slot, last], sums[node, last]
                    if min(weight, whole - weight) < least:
                        continue
                    gain = 0.0
                    for term in range(last):
                        gain += (passing[slot, term] - sums[node, term] * weight / whole) ** 2
                    gain *= whole / (weight * (whole - weight))
                    if gain > best * (1 + 1e-12):
                        best, splits[node, 0], splits[node, 1] = gain, column, slot
            if splits[node, 0] != NO_SPLIT:
                explained += best
                for term in range(last + 1):
                    sums[2 * node + 1, term] = histogram[node, splits[node, 0], splits[node, 1], term]
                    sums[2 * node + 2, term] = sums[node, term] - sums[2 * node + 1, term]
        first = 2 * first + 1
    return explained
