"""Rows as 16-bit ranks among the thresholds, so that one instruction tests many rows at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees.compiling import in_parallel, kernel
from governance.errors import InputError
from governance.models.base import Floats, Matrix
from governance.models.forest import LEAF, Forest

Binned = NDArray[np.uint16]

MISSING = 0
UNLISTED_CATEGORY = 1
# A feature with more thresholds than 16 bits can rank is spread over several columns.
MAX_CUTS = 65_000
BLOCK = 1024


@dataclass(frozen=True)
class _Column:
    feature: int
    cuts: Floats
    categorical: bool


class Bins:
    """The forest's tests, restated on ranks.

    A row goes left at a node if its rank in `column` is among `span + 1` ranks counted from `low`. At a
    categorical node, `lookup[offset + rank]` says so instead; elsewhere `offset` is negative.
    """

    def __init__(self, forest: Forest) -> None:
        self._columns: list[_Column] = []
        self.column = np.zeros(len(forest.left), dtype=np.int32)
        self.low = np.where(forest.missing_left, MISSING, MISSING + 1).astype(np.uint16)
        self.span = np.zeros(len(forest.left), dtype=np.uint16)
        self.offset = np.full(len(forest.left), -1, dtype=np.int64)
        self.lookup = np.zeros(0, dtype=np.uint8)

        splits = np.flatnonzero(forest.left != LEAF)
        kinds = 2 * forest.feature[splits] + forest.is_categorical[splits]
        order = np.argsort(kinds.astype(np.min_scalar_type(kinds.max(initial=0))), kind="stable")
        for nodes in np.split(splits[order], np.flatnonzero(np.diff(kinds[order])) + 1) if len(splits) else ():
            add = self._add_categories if forest.is_categorical[nodes[0]] else self._add_thresholds
            add(forest, nodes, int(forest.feature[nodes[0]]))

    def _add_thresholds(self, forest: Forest, nodes: NDArray[np.int64], feature: int) -> None:
        cuts, rank = np.unique(forest.threshold[nodes], return_inverse=True)
        self.column[nodes] = len(self._columns) + rank // MAX_CUTS
        self.span[nodes] = rank % MAX_CUTS + 1 - self.low[nodes]
        self._columns += [_Column(feature, cuts[at : at + MAX_CUTS], False) for at in range(0, len(cuts), MAX_CUTS)]

    def _add_categories(self, forest: Forest, nodes: NDArray[np.int64], feature: int) -> None:
        sets = [forest.categories[node] for node in nodes.tolist()]
        codes, rank = np.unique(np.concatenate(sets), return_inverse=True)
        if len(codes) > MAX_CUTS:
            raise InputError(f"The model splits one column on over {MAX_CUTS} categories. Use solver='kernel'.")
        goes_left = np.zeros((len(nodes), len(codes) + 2), dtype=np.uint8)
        goes_left[:, MISSING] = forest.missing_left[nodes]
        goes_left[np.repeat(np.arange(len(nodes)), [len(members) for members in sets]), rank + 2] = 1
        self.column[nodes] = len(self._columns)
        self.offset[nodes] = len(self.lookup) + goes_left.shape[1] * np.arange(len(nodes))
        self.lookup = np.concatenate([self.lookup, goes_left.ravel()])
        self._columns.append(_Column(feature, codes.astype(np.float64), True))

    @property
    def n_columns(self) -> int:
        return len(self._columns)

    def rank(self, matrix: Matrix, threads: int) -> Binned:
        """Encoded rows as ranks, with shape (columns, rows)."""
        binned = np.empty((len(self._columns), len(matrix)), dtype=np.uint16)

        def work(first: int, last: int) -> None:
            for at, column in enumerate(self._columns[first:last], start=first):
                values = matrix[:, column.feature].astype(np.float64)
                _rank(values, column.cuts, column.categorical, binned[at], np.empty(BLOCK, dtype=np.uint16))

        in_parallel(work, 0, len(self._columns), threads, least=1 + 100_000 // len(matrix))
        return binned


@kernel
def _rank(values: Floats, cuts: Floats, categorical: bool, ranks: Binned, passed: Binned) -> None:
    """A binary search in which a block of rows takes each step together, so no row waits for its own last."""
    for start in range(0, len(values), BLOCK):
        block, below = values[start : start + BLOCK], ranks[start : start + BLOCK]
        for row in range(len(block)):
            below[row] = 0
        remaining = len(cuts)
        while remaining:
            step = (remaining + 1) >> 1
            probes = cuts[step - 1 :]
            for row in range(len(block)):
                passed[row] = probes[below[row]] < block[row]
            # In one loop with the comparison, this would compile to a branch that no processor can predict.
            for row in range(len(block)):
                below[row] += step * passed[row]
            remaining -= step
        for row in range(len(block)):
            if block[row] != block[row]:
                below[row] = MISSING
            elif not categorical:
                below[row] += 1
            elif below[row] < len(cuts) and cuts[below[row]] == block[row]:
                below[row] += 2
            else:
                below[row] = UNLISTED_CATEGORY
