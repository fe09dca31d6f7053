"""The path game without tables, for trees of any depth and for pairwise interactions.

Going down, each edge multiplies the chance of getting there, as a function of the chance t that a player is
present. Coming back up, it credits its player with the integral of the subtree's worth times its own effect.
"""

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees.bins import Binned
from governance.attribution.trees.compiling import in_parallel, kernel
from governance.attribution.trees.edges import Edges, Ints, fails
from governance.attribution.trees.vectors import WIDTH, filled, load, quadrature, store, total, vector_space
from governance.models.base import Floats

BLOCK = 32
# What the explained row has done with an edge's player so far.
PASSES, FAILS_HERE, FAILED_ABOVE = 0, 1, 2
STATES = 3


def add_path_values(
    edges: Edges,
    walked: NDArray[np.bool_],
    rows: Binned,
    values: Floats,
    threads: int,
    pairs: Floats | None = None,
) -> float:
    """Add the contributions of the walked leaves to `values`, and return their share of the base value.

    `walked` flags those leaves and all nodes above them. If `pairs` is given, (rows, players, players), twice
    each interaction value is added to it, split in some way between its two mirrored cells.
    """
    levels = int(edges.depth.max()) + 1
    rule = quadrature(max(1, -(-int(edges.width.max()) // (2 * WIDTH))))
    interactions = np.empty((0, 0, 0)) if pairs is None else pairs
    expected = np.zeros(1)

    def work(first: int, last: int) -> None:
        chance, worth = vector_space(levels * BLOCK), vector_space(levels * BLOCK)
        effects, ratios = vector_space(levels * STATES), vector_space(STATES)
        state, path = np.zeros((levels, BLOCK), dtype=np.uint8), np.empty(levels, dtype=np.int64)
        scratch = (chance, worth, effects, ratios, state, path, np.empty(levels))
        for points in rule.reshape(-1, 2 * WIDTH):
            for start in range(first, last, BLOCK):
                count = min(BLOCK, last - start)
                expected[0] = _walk(edges, walked, rows, start, count, points, values, interactions, *scratch)

    in_parallel(work, 0, rows.shape[1], threads, least=BLOCK)
    return float(expected[0])


@kernel
def _walk(
    edges: Edges, walked: NDArray[np.bool_], rows: Binned, start: int, count: int, rule: Floats,
    values: Floats, pairs: Floats,
    chance: Floats, worth: Floats, effects: Floats, ratios: Floats, state: NDArray[np.uint8], path: Ints,
    cover: Floats,
) -> float:  # fmt: skip
    t, one = load(rule, 0), filled(1.0)
    rest = one - t
    pairs = pairs[start:]
    expected, node, level = 0.0, 0, 0
    while True:
        while node < len(walked) and not walked[node]:
            node = edges.end[node]

        # Close the edges that do not lead to this node.
        while level >= max(1, edges.depth[node] if node < len(walked) else 1):
            player, states = edges.player[path[level]], state[level]
            credited = values[player, start:]
            for row in range(count):
                below = load(worth, level * BLOCK + row)
                store(worth, (level - 1) * BLOCK + row, load(worth, (level - 1) * BLOCK + row) + below)
                credit = below * load(effects, level * STATES + states[row])
                credited[row] += total(credit)
                for above in range(1, level if len(pairs) else 0):
                    both = total(credit * load(effects, above * STATES + state[above, row]))
                    pairs[row, player, edges.player[path[above]]] += both
            level -= 1
        if node == len(walked):
            return expected

        level = edges.depth[node]
        path[level] = node
        cover[level] = edges.fraction[node] * (cover[level - 1] if level else 1.0)
        expected += cover[level] * edges.value[node]
        value = filled(edges.value[node])
        if level == 0:
            for row in range(count):
                store(chance, row, load(rule, 1))
                store(worth, row, value)
        else:
            previous = edges.previous[node]
            old = filled(edges.player_fraction[previous] if previous >= 0 else 1.0)
            new = filled(edges.player_fraction[node])
            old_factor, new_factor = t + old * rest, t + new * rest
            store(ratios, PASSES, new_factor / old_factor)
            store(ratios, FAILS_HERE, new * rest / old_factor)
            store(ratios, FAILED_ABOVE, filled(edges.fraction[node]))
            # An edge higher up has claimed its effect for this whole subtree, so only the change counts.
            claimed = (one - old) / old_factor
            store(effects, level * STATES + PASSES, (one - new) / new_factor - claimed)
            store(effects, level * STATES + FAILS_HERE, filled(-1.0) / rest - claimed)
            store(effects, level * STATES + FAILED_ABOVE, filled(0.0))

            ranks, states = rows[edges.column[node], start:], state[level]
            earlier = state[edges.depth[previous] if previous >= 0 else 0]
            for row in range(count):
                states[row] = min(FAILED_ABOVE, fails(edges, node, ranks[row]) + 2 * earlier[row])
                reached = load(chance, (level - 1) * BLOCK + row) * load(ratios, states[row])
                store(chance, level * BLOCK + row, reached)
                store(worth, level * BLOCK + row, reached * value)
        node += 1
