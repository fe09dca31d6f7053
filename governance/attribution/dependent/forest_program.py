"""Scoring a forest on many rows at once, without branches.

Every split becomes one vector instruction over a block of rows: choose, by its test, between the values of
its two subtrees. That visits all nodes rather than one path, and is still several times faster than the
libraries for boosted trees, because it needs no look-ups.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from governance.attribution.dependent.background import Indices
from governance.attribution.trees.compiling import helper, kernel
from governance.models.base import Floats, Matrix
from governance.models.forest import LEAF, Forest

BLOCK = 256
CONSTANT = -1
# Each depth has two registers, for a left and a right child. Roots need only the first of theirs.
SPARE = 1
# The fields of an instruction.
LANE, TARGET, IF_TRUE, IF_FALSE, TABLE, OUTPUT = range(6)


class ForestProgram:
    """A forest's splits, children first. A lane is an encoded column in the form that its splits test."""

    def __init__(self, forest: Forest, dtype: np.dtype[Any]) -> None:
        self._dtype = dtype
        nodes, depth, register = _children_first(forest)
        coded = forest.is_categorical[nodes]
        # Testing the negated value sends NaN, which fails every comparison, to the left.
        negated = forest.missing_left[nodes] & ~coded
        lanes, lane = np.unique(forest.feature[nodes] * 3 + negated + 2 * coded, return_inverse=True)
        self.columns, self._forms = np.divmod(lanes, 3)
        children = np.stack([forest.left[nodes], forest.right[nodes]], axis=1)
        children[negated] = children[negated, ::-1]

        self._tables = _category_tables(forest, nodes[coded])
        output = np.full(len(forest.left), CONSTANT)
        output[forest.roots] = forest.outputs
        self._code = np.full((len(nodes), 6), CONSTANT, dtype=np.int32)
        self._code[:, LANE], self._code[:, TARGET] = lane, register[nodes]
        self._code[:, IF_TRUE : IF_FALSE + 1] = register[children]
        self._code[coded, TABLE], self._code[:, OUTPUT] = np.arange(coded.sum()), output[nodes]
        limits = _limits(forest.threshold[nodes], negated, dtype)
        self._constants = np.column_stack([limits, forest.value[children]]).astype(dtype)
        self._n_registers = 2 * depth + 2
        # Trees without a split have no instruction.
        self._intercept = forest.intercept + np.bincount(forest.outputs, forest.value[forest.roots], forest.n_outputs)

    def lanes(self, encoded: Matrix) -> Matrix:
        """(rows, encoded columns) -> (lanes, rows)."""
        lanes = np.ascontiguousarray(encoded.T[self.columns], dtype=self._dtype)
        for lane, form in zip(lanes, self._forms, strict=True):
            if form == 1:
                np.negative(lane, out=lane)
            elif form == 2:
                unknown = 32 * self._tables.shape[1]
                known = np.where((lane < 0) | (lane > unknown), unknown, lane)
                lane[:] = np.nan_to_num(known + 1, nan=0)
        return lanes

    def run(self, lanes: Matrix, picks: Indices, source_of_lane: Indices) -> Floats:
        """Raw outputs of spliced rows, where row n takes each lane from row `picks[source_of_lane, n]`."""
        totals = np.zeros((len(self._intercept), -(-picks.shape[1] // BLOCK) * BLOCK))
        block = np.zeros((len(lanes), BLOCK), dtype=self._dtype)
        registers = np.zeros((self._n_registers, BLOCK), dtype=self._dtype)
        _run(lanes, picks, source_of_lane, self._code, self._constants, self._tables, block, registers, totals)
        return totals[:, : picks.shape[1]].T + self._intercept


def _children_first(forest: Forest) -> tuple[Indices, int, Indices]:
    """The splits in post-order, the greatest depth, and the register that holds each split's value."""
    splits = forest.left != LEAF
    levels = [forest.roots[splits[forest.roots]]]
    register = np.zeros(len(splits), dtype=np.int64)
    while len(parents := levels[-1]):
        register[forest.left[parents]], register[forest.right[parents]] = 2 * len(levels), 2 * len(levels) + 1
        children = np.concatenate([forest.left[parents], forest.right[parents]])
        levels.append(children[splits[children]])
    size = np.zeros(len(splits), dtype=np.int64)
    for parents in reversed(levels):
        size[parents] = 1 + size[forest.left[parents]] + size[forest.right[parents]]
    place = np.zeros(len(splits), dtype=np.int64)
    place[forest.roots] = np.cumsum(size[forest.roots])
    for parents in levels:
        place[forest.right[parents]] = place[parents] - 1
        place[forest.left[parents]] = place[parents] - 1 - size[forest.right[parents]]
    nodes = np.concatenate(levels)
    return nodes[np.argsort(place[nodes])], len(levels), np.where(splits, register, CONSTANT)


def _limits(thresholds: Floats, negated: NDArray[np.bool_], dtype: np.dtype[Any]) -> Matrix:
    """Limits in the lanes' own precision for `value <= threshold`, or for its opposite on a negated lane."""
    lowest = dtype.type(-np.inf)
    with np.errstate(over="ignore"):
        limits = thresholds.astype(dtype)
        limits = np.where(limits > thresholds, np.nextafter(limits, lowest), limits)
        opposite = np.where(limits == np.inf, np.nan, np.nextafter(-limits, lowest))
    return np.where(negated, opposite, limits)


def _category_tables(forest: Forest, nodes: Indices) -> NDArray[np.uint32]:
    """For each node, a bit set of what goes left: bit 0 for a missing value, and bit k + 1 for code k."""
    width = max((int(codes.max(initial=0)) for codes in forest.categories.values()), default=0) + 2
    tables = np.zeros((len(nodes), -(-width // 32) * 32), dtype=np.bool_)
    tables[:, 0] = forest.missing_left[nodes]
    for table, node in zip(tables, nodes, strict=True):
        table[forest.categories[node] + 1] = True
    return np.packbits(tables, axis=1, bitorder="little").view("<u4")


@helper
def _test_categories(words: NDArray[np.uint32], codes: Matrix, passed: Matrix) -> None:
    for row in range(BLOCK):
        passed[row] = 0
    for at in range(len(words)):
        word, first = words[at], np.int32(32 * at)
        for row in range(BLOCK if word else 0):
            bit = np.uint32(np.int32(codes[row]) - first)
            member = np.uint32(word >> (bit & np.uint32(31))) & np.uint32(bit < 32)
            passed[row] = 1 if member else passed[row]


@kernel
def _run(
    lanes: Matrix,
    picks: Indices,
    source_of_lane: Indices,
    code: NDArray[np.int32],
    constants: Matrix,
    tables: NDArray[np.uint32],
    block: Matrix,
    registers: Matrix,
    totals: Floats,
) -> None:
    for start in range(0, picks.shape[1], BLOCK):
        # Unsigned indices spare the test for negative ones, which would stop the loops from vectorising.
        first = np.uint64(start)
        for lane in range(len(lanes)):
            source = np.uint64(source_of_lane[lane])
            for row in range(min(BLOCK, picks.shape[1] - start)):
                block[lane, row] = lanes[lane, np.uint64(picks[source, first + np.uint64(row)])]
        for at in range(len(code)):
            tested, target = np.uint32(code[at, LANE]), np.uint32(code[at, TARGET])
            yes, no = np.uint32(code[at, IF_TRUE]), np.uint32(code[at, IF_FALSE])
            yes_leaf, no_leaf = code[at, IF_TRUE] == CONSTANT, code[at, IF_FALSE] == CONSTANT
            limit, yes_value, no_value = constants[at, 0], constants[at, 1], constants[at, 2]
            if code[at, TABLE] != CONSTANT:
                _test_categories(tables[code[at, TABLE]], block[tested], registers[SPARE])
                for row in range(BLOCK):
                    one = yes_value if yes_leaf else registers[yes, row]
                    other = no_value if no_leaf else registers[no, row]
                    registers[target, row] = one if registers[SPARE, row] > 0 else other
            elif yes_leaf and no_leaf:
                for row in range(BLOCK):
                    registers[target, row] = yes_value if block[tested, row] <= limit else no_value
            elif yes_leaf:
                for row in range(BLOCK):
                    other = registers[no, row]
                    registers[target, row] = yes_value if block[tested, row] <= limit else other
            elif no_leaf:
                for row in range(BLOCK):
                    one = registers[yes, row]
                    registers[target, row] = one if block[tested, row] <= limit else no_value
            else:
                for row in range(BLOCK):
                    one, other = registers[yes, row], registers[no, row]
                    registers[target, row] = one if block[tested, row] <= limit else other
            if code[at, OUTPUT] != CONSTANT:
                output = np.uint32(code[at, OUTPUT])
                for row in range(BLOCK):
                    totals[output, first + np.uint64(row)] += registers[target, row]
