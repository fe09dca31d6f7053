"""The interventional game without tables, for leaves with many players or for very few rows.

Each explained row goes down every tree with a list of the background rows that could still complete a path
with it: those that fail no player whom the explained row fails too. The lists shrink quickly.
"""

from functools import cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees.bins import Binned
from governance.attribution.trees.compiling import in_parallel, kernel
from governance.attribution.trees.edges import Edges, Ints, fails
from governance.attribution.trees.vectors import WIDTH, bit_count, filled, load, store, vector_space
from governance.models.base import Floats

# The players that a row fails are the bits of one signed integer.
MAX_WIDTH = 63
BLOCK = 2048
BITS_OF_BYTE = ((np.arange(256)[:, None] >> np.arange(WIDTH)) & 1).astype(np.float64).ravel()


@cache
def _credits() -> Floats:
    """[a, b]: the value of each of a players who must be present, when b others must be absent."""
    sizes = range(MAX_WIDTH + 1)
    return np.array([[1 / (a * comb(a + b, a)) if a else 0.0 for b in sizes] for a in sizes])


def add_interventional_values(
    edges: Edges,
    walked: NDArray[np.bool_],
    rows: Binned,
    values: Floats,
    threads: int,
    background: Binned,
    weights: Floats,
) -> float:
    """Add the contributions of the walked leaves to `values`, and return their share of the base value."""
    levels = int(edges.depth.max()) + 1
    expected = np.zeros(rows.shape[1])

    def work(first: int, last: int) -> None:
        lists = np.empty((levels, 2, BLOCK + 1), dtype=np.int64)
        scratch = (lists, np.empty((3, levels), dtype=np.int64), np.empty(MAX_WIDTH, dtype=np.int64))
        constants = (_credits(), BITS_OF_BYTE, vector_space(MAX_WIDTH // WIDTH + 1))
        for start in range(0, len(weights), BLOCK):
            block = np.ascontiguousarray(background[:, start : start + BLOCK]), weights[start : start + BLOCK]
            _walk(edges, walked, rows, first, last, *block, values, expected, *scratch, *constants)

    in_parallel(work, 0, rows.shape[1], threads)
    return float(expected[0])


@kernel
def _walk(
    edges: Edges, walked: NDArray[np.bool_], rows: Binned, first: int, last: int,
    background: Binned, weights: Floats, values: Floats, expected: Floats,
    lists: Ints, levels: Ints, slot_player: Ints, credits: Floats, bits_of_byte: Floats, sums: Floats,
) -> None:  # fmt: skip
    length, own_failures, n_own = levels[0], levels[1], levels[2]
    for donor in range(len(weights)):
        lists[0, 0, donor], lists[0, 1, donor] = donor, 0
    length[0], own_failures[0], n_own[0] = len(weights), 0, 0

    root = 0
    while root < len(walked):
        for row in range(first, last):
            node = root
            while node < edges.end[root]:
                if not walked[node]:
                    node = edges.end[node]
                    continue
                level = edges.depth[node]
                donors, failures = lists[level, 0], lists[level, 1]
                if level:
                    slot = edges.slot[node]
                    slot_player[slot] = edges.player[node]
                    own = own_failures[level - 1] | fails(edges, node, rows[edges.column[node], row]) << slot
                    own_failures[level], n_own[level] = (
                        own,
                        n_own[level - 1] + (own != own_failures[level - 1]),
                    )
                    ranks, kept = background[edges.column[node]], np.uint64(0)
                    above, failed_above = lists[level - 1, 0], lists[level - 1, 1]
                    for item in range(length[level - 1]):
                        failed = failed_above[item] | fails(edges, node, ranks[np.uint64(above[item])]) << slot
                        donors[kept], failures[kept] = above[item], failed
                        kept += np.uint64(failed & own == 0)
                    length[level] = kept
                    if kept == 0:
                        node = edges.end[node]
                        continue

                if edges.end[node] == node + 1:
                    absent, width = n_own[level], edges.width[node]
                    n_bytes = (width + WIDTH - 1) // WIDTH
                    for byte in range(n_bytes):
                        store(sums, byte, filled(0.0))
                    loss = reached = 0.0
                    for item in range(length[level]):
                        failed, weight = failures[item], weights[np.uint64(donors[item])]
                        present = bit_count(failed)
                        reached += weight * (present == 0)
                        loss += weight * credits[np.uint64(absent), present]
                        gain = filled(weight * credits[present, np.uint64(absent)])
                        for byte in range(n_bytes):
                            flags = load(bits_of_byte, (failed >> (WIDTH * byte)) & 255)
                            store(sums, byte, load(sums, byte) + gain * flags)
                    expected[row] += edges.value[node] * reached
                    for slot in range(width):
                        share = sums[slot] - loss * ((own_failures[level] >> slot) & 1)
                        values[slot_player[slot], row] += edges.value[node] * share
                node += 1
        root = edges.end[root]
