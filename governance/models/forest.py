"""The neutral form of a tree ensemble, into which every library's trees are read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

LEAF = -1
SINGLE = float(np.finfo(np.float32).eps)
# Far above float64's own rounding, since our sums pass through more steps than the library's.
DOUBLE = 1e-12


@dataclass(frozen=True)
class Forest:
    """Trees whose leaves add up, with `intercept`, to a model's raw output.

    Node arrays run over all trees, and children are positions in them. A row goes left if its value is at
    most `threshold`, or, at a node listed in `categories`, if its value is one of those codes. NaN goes left
    where `missing_left` is set. Each tree adds to one output.
    """

    roots: NDArray[np.int64]
    outputs: NDArray[np.int64]
    intercept: NDArray[np.float64]
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    missing_left: NDArray[np.bool_]
    value: NDArray[np.float64]
    cover: NDArray[np.float64]
    categories: Mapping[int, NDArray[np.int64]] = field(default_factory=dict)
    #: The relative precision in which the library adds its trees up.
    precision: float = DOUBLE

    @classmethod
    def from_trees(
        cls,
        *,
        sizes: ArrayLike,
        outputs: ArrayLike,
        intercept: ArrayLike,
        left: ArrayLike,
        right: ArrayLike,
        feature: ArrayLike,
        threshold: ArrayLike,
        missing_left: ArrayLike,
        value: ArrayLike,
        cover: ArrayLike,
        categories: Mapping[int, NDArray[np.int64]] | None = None,
        precision: float = DOUBLE,
    ) -> "Forest":
        """Join trees laid end to end, each with its root first and children counted from that root."""
        counts = np.asarray(sizes, dtype=np.int64)
        roots = np.cumsum(counts) - counts
        offset = np.repeat(roots, counts)
        leaf = np.asarray(left) < 0
        return cls(
            roots=roots,
            outputs=np.asarray(outputs, dtype=np.int64),
            intercept=np.asarray(intercept, dtype=np.float64).ravel(),
            left=np.where(leaf, LEAF, np.asarray(left, dtype=np.int64) + offset),
            right=np.where(leaf, LEAF, np.asarray(right, dtype=np.int64) + offset),
            feature=np.where(leaf, 0, np.asarray(feature, dtype=np.int64)),
            threshold=np.asarray(threshold, dtype=np.float64),
            missing_left=np.asarray(missing_left, dtype=np.bool_),
            value=np.where(leaf, np.asarray(value, dtype=np.float64), 0.0),
            cover=np.asarray(cover, dtype=np.float64),
            categories=categories or {},
            precision=precision,
        )

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The number of nodes in each tree."""
        return np.diff(self.roots, append=len(self.left))

    @cached_property
    def is_categorical(self) -> NDArray[np.bool_]:
        """Which nodes split on a set of categories."""
        flags = np.zeros(len(self.left), dtype=np.bool_)
        flags[list(self.categories)] = True
        return flags

    @cached_property
    def rounding(self) -> float:
        """How far rounding alone can take the library's output from the exact sum of the trees."""
        largest = np.maximum.reduceat(np.abs(self.value), self.roots).sum() if len(self.roots) else 0.0
        reach = np.abs(self.intercept).max() + largest / self.n_outputs
        return float(self.precision * reach * (4 + np.sqrt(len(self.roots))))

    def predict(self, matrix: NDArray[np.floating[Any]]) -> NDArray[np.float64]:
        """The raw output for encoded rows. Written to be plainly right; the libraries are faster."""
        node = np.tile(self.roots, len(matrix))
        moving = np.flatnonzero(self.left[node] != LEAF)
        while len(moving):
            at = node[moving]
            left = self.goes_left(at, matrix[moving // len(self.roots), self.feature[at]])
            node[moving] = np.where(left, self.left[at], self.right[at])
            moving = moving[self.left[node[moving]] != LEAF]
        leaves = self.value[node].reshape(len(matrix), len(self.roots))
        totals = [leaves[:, self.outputs == output].sum(axis=1) for output in range(self.n_outputs)]
        return np.stack(totals, axis=1) + self.intercept

    def probe(self, n_rows: int, n_columns: int, dtype: DTypeLike, *, missing: bool = True) -> NDArray[Any]:
        """Encoded rows that sit on the thresholds and one step either side, where misreadings show."""
        random = np.random.default_rng(0)
        matrix = np.zeros((n_rows, n_columns), dtype=dtype)
        splits = np.flatnonzero((self.left != LEAF) & (self.is_categorical | (np.abs(self.threshold) < 1e38)))
        if len(splits):
            splits = splits[np.argsort(self.feature[splits].astype(np.int32), kind="stable")]
            used, first, count = np.unique(self.feature[splits], return_index=True, return_counts=True)
            nodes = splits[first + random.integers(count, size=(n_rows, len(used)))]
            values = np.where(self.is_categorical[nodes], 0, self.threshold[nodes]).astype(dtype)
            values = np.nextafter(values, values + random.integers(-1, 2, values.shape).astype(dtype))
            for row, column in np.argwhere(self.is_categorical[nodes]):
                codes = self.categories[nodes[row, column]]
                values[row, column] = codes[random.integers(len(codes))] if len(codes) else 0
            matrix[:, used] = values
        if missing:
            matrix[random.random(matrix.shape) < 0.1] = np.nan
        return matrix

    def goes_left(self, nodes: NDArray[np.int64], values: NDArray[np.floating[Any]]) -> NDArray[np.bool_]:
        left = values <= self.threshold[nodes]
        if self.categories:
            asks = self.is_categorical[nodes]
            codes = np.clip(np.nan_to_num(values[asks], nan=-1), -1, 2**31 - 1).astype(np.int64)
            left[asks] = np.isin((nodes[asks] << 32) + codes, self._memberships)
        return np.where(np.isnan(values), self.missing_left[nodes], left)

    @cached_property
    def _memberships(self) -> NDArray[np.int64]:
        return np.concatenate([(node << 32) + codes for node, codes in self.categories.items()])


def join(arrays: Sequence[ArrayLike]) -> NDArray[Any]:
    """Lay one field of several trees end to end."""
    return np.concatenate(arrays) if len(arrays) else np.zeros(0)


def bitset_members(words: ArrayLike) -> NDArray[np.int64]:
    """The positions of the set bits in a sequence of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.asarray(words, dtype="<u4").view(np.uint8), bitorder="little"))
