"""Kernels that count a background's codes, turn the counts into tables, and look rows up in them.

Indices are cast to unsigned in inner loops, which spares Numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from governance.attribution.trees.bins import Binned
from governance.attribution.trees.compiling import helper, kernel
from governance.attribution.trees.edges import Edges, Ints, mark_failures
from governance.attribution.trees.plan import LANES, PANEL_PIECES, Plan
from governance.attribution.trees.vectors import WIDTH, filled, load, store, strided, total, vector_space
from governance.models.base import Floats

BLOCK = 2048
# Rows whose sums are gathered before they are handed to the players.
TILE = 64


class Scratch(NamedTuple):
    """One thread's work space."""

    codes: Binned
    pattern: Binned
    #: Per player of a leaf: the bits of the code that matter, the values they need, and its lane.
    conditions: Ints
    fractions: Floats
    mass: Floats
    polynomial: Floats
    integrals: Floats
    leaf_table: Floats
    sums: Floats

    @classmethod
    def allocate(cls, n_codes: int) -> "Scratch":
        return cls(
            # The padding keeps the pieces' codes from competing for the same cache lines.
            codes=np.empty((PANEL_PIECES, BLOCK + 32), dtype=np.uint16),
            pattern=np.empty(n_codes, dtype=np.uint16),
            conditions=np.empty((3, LANES), dtype=np.int64),
            fractions=np.empty(LANES),
            mass=np.empty(n_codes),
            polynomial=vector_space(n_codes),
            integrals=np.empty((2, n_codes)),
            leaf_table=vector_space(2 * n_codes),
            sums=vector_space(2 * TILE),
        )


@helper
def _encode(edges: Edges, plan: Plan, panel: int, binned: Binned, start: int, count: int, codes: Binned) -> None:
    """Fill `codes`, (pieces, rows), for one panel and `count` rows from `start`."""
    for piece in range(plan.panel_start[panel], plan.panel_start[panel + 1]):
        own = codes[piece - plan.panel_start[panel]]
        # `look_up` reads up to three codes past the last row.
        for row in range(count + 3):
            own[row] = 0
        for test in range(plan.test_start[piece], plan.test_stop[piece]):
            mark_failures(edges, plan.test_edge[test], binned, start, own[:count], plan.test_bit[test])


@kernel
def count_codes(
    edges: Edges, plan: Plan, first: int, last: int, origin: int,
    background: Binned, weights: Floats, counts: Floats, scratch: Scratch,
) -> None:  # fmt: skip
    """Add up the background's weight on each code of some panels. `counts` begins at code `origin`."""
    codes = scratch.codes
    for panel in range(first, last):
        starts = plan.code_start[plan.panel_start[panel] : plan.panel_start[panel + 1]]
        for start in range(0, len(weights), BLOCK):
            block = weights[start : start + BLOCK]
            _encode(edges, plan, panel, background, start, len(block), codes)
            # Neighbouring rows often share a code, so taking the pieces in turn avoids waiting on one sum.
            for row in range(len(block)):
                weight = block[row]
                for piece in range(len(starts)):
                    counts[np.uint64(starts[piece] - origin + codes[piece, row])] += weight


@helper
def _read_leaf(edges: Edges, plan: Plan, panel: int, piece: int, leaf: int, scratch: Scratch) -> None:
    """Work out, for each of the piece's codes, which of the leaf's players fail: its pattern."""
    mask, needed, lane = scratch.conditions[0], scratch.conditions[1], scratch.conditions[2]
    for slot in range(edges.width[leaf]):
        mask[slot] = needed[slot] = lane[slot] = 0
        scratch.fractions[slot] = 1.0
    edge = leaf
    while edges.parent[edge] >= 0:
        slot = bit = edges.slot[edge]
        if edge > plan.ancestor[piece]:
            left = edges.parent[edge] + 1
            test = plan.test_start[piece]
            while plan.test_edge[test] != left:
                test += 1
            bit = plan.test_bit[test]
            needed[slot] |= (edge != left) << bit
        mask[slot] |= 1 << bit
        scratch.fractions[slot] *= edges.fraction[edge]
        while plan.lane_player[panel, lane[slot]] != edges.player[edge]:
            lane[slot] += 1
        edge = edges.parent[edge]

    pattern = scratch.pattern[: plan.code_start[piece + 1] - plan.code_start[piece]]
    for code in range(len(pattern)):
        pattern[code] = 0
    for slot in range(edges.width[leaf]):
        bits, wanted, flag = np.uint16(mask[slot]), np.uint16(needed[slot]), np.uint16(1 << slot)
        for code in range(len(pattern)):
            pattern[code] |= flag if np.uint16(np.uint16(code) & bits) != wanted else np.uint16(0)


@helper
def _solve_leaf(width: int, value: float, rule: Floats, scratch: Scratch) -> None:
    """Tabulate a leaf's Shapley values for each pattern of the explained row, given the background's `mass`.

    Let each player be present with chance t. The leaf is then reached with chance G(t), the mean over the
    background of a product with one factor per player: 1 if both rows pass, t if only the explained row does,
    1 - t if only the background row does, and 0 otherwise. That is a Kronecker product, so one butterfly per
    player gives G for all patterns. A Shapley value is the integral over t of a player's marginal effect.
    """
    size, chance, lane = 1 << width, scratch.polynomial, scratch.conditions[2]
    t = load(rule, 0)
    rest = filled(1.0) - t
    for pattern in range(size):
        store(chance, pattern, filled(value * scratch.mass[pattern]))
    for slot in range(width):
        bit = 1 << slot
        for pair in range(size >> 1):
            passing = pair + (pair & -bit)
            passed = load(chance, passing)
            store(chance, passing, passed + t * load(chance, passing + bit))
            store(chance, passing + bit, passed * rest)

    over_t, over_rest = scratch.integrals[0], scratch.integrals[1]
    weight_t, weight_rest = load(rule, 1) / t, load(rule, 1) / rest
    for pattern in range(size):
        over_t[pattern] = total(load(chance, pattern) * weight_t)
        over_rest[pattern] = total(load(chance, pattern) * weight_rest)
        store(scratch.leaf_table, 2 * pattern, filled(0.0))
        store(scratch.leaf_table, 2 * pattern + 1, filled(0.0))
    for slot in range(width):
        bit, column = 1 << slot, scratch.leaf_table[lane[slot] :]
        for pair in range(size >> 1):
            passes = np.uint64(pair + (pair & -bit))
            fails = passes + np.uint64(bit)
            column[passes * np.uint64(LANES)] = over_t[passes] - over_t[fails] - over_rest[fails]
            column[fails * np.uint64(LANES)] = -over_rest[fails]


@kernel
def build_tables(
    edges: Edges, plan: Plan, first: int, last: int, origin: int,
    counts: Floats, rule: Floats, tables: Floats, expected: Floats, scratch: Scratch,
) -> None:  # fmt: skip
    """Fill some panels' tables, from code to contributions, and each piece's share of the base value.

    Empty `counts` select the path game. It is the interventional game against a background in which each
    player passes independently, as often as the training cover says.
    """
    mass = scratch.mass
    for panel in range(first, last):
        for piece in range(plan.panel_start[panel], plan.panel_start[panel + 1]):
            begin, n_codes = (
                plan.code_start[piece] - origin,
                plan.code_start[piece + 1] - plan.code_start[piece],
            )
            for vector in range(2 * begin, 2 * (begin + n_codes)):
                store(tables, vector, filled(0.0))
            expected[piece] = 0.0
            for leaf in range(plan.first_leaf[piece], plan.last_leaf[piece] + 1):
                if edges.end[leaf] > leaf + 1:
                    continue
                width = edges.width[leaf]
                _read_leaf(edges, plan, panel, piece, leaf, scratch)
                if len(counts):
                    for pattern in range(1 << width):
                        mass[pattern] = 0.0
                    own = counts[begin:]
                    for code in range(n_codes):
                        mass[scratch.pattern[code]] += own[code]
                else:
                    mass[0] = 1.0
                    for slot in range(width):
                        for pattern in range(1 << slot):
                            mass[pattern + (1 << slot)] = mass[pattern] * (1 - scratch.fractions[slot])
                            mass[pattern] *= scratch.fractions[slot]
                expected[piece] += edges.value[leaf] * mass[0]
                _solve_leaf(width, edges.value[leaf], rule, scratch)
                for code in range(n_codes):
                    to, source = 2 * (begin + code), 2 * scratch.pattern[code]
                    store(tables, to, load(tables, to) + load(scratch.leaf_table, source))
                    store(tables, to + 1, load(tables, to + 1) + load(scratch.leaf_table, source + 1))


@kernel
def look_up(
    edges: Edges, plan: Plan, first: int, last: int, tables: Floats,
    rows: Binned, first_row: int, last_row: int, values: Floats, scratch: Scratch,
) -> None:  # fmt: skip
    """Add some panels' contributions to `values`, (players, rows). `tables` begins with panel `first`."""
    origin, sums, codes = plan.code_start[plan.panel_start[first]], scratch.sums, scratch.codes
    for panel in range(first, last):
        starts = plan.code_start[plan.panel_start[panel] : plan.panel_start[panel + 1]]
        for start in range(first_row, last_row, BLOCK):
            count = min(BLOCK, last_row - start)
            _encode(edges, plan, panel, rows, start, count, codes)
            for tile in range(0, count, TILE):
                size = min(TILE, count - tile)
                # Four rows at a time keep more loads in flight.
                for row in range(0, size, 4):
                    a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = filled(0.0)
                    for piece in range(len(starts)):
                        begin, own = starts[piece] - origin, codes[piece]
                        at = np.uint64(tile + row)
                        a, b = 2 * (begin + own[at]), 2 * (begin + own[at + np.uint64(1)])
                        c, d = 2 * (begin + own[at + np.uint64(2)]), 2 * (begin + own[at + np.uint64(3)])
                        a0, a1 = a0 + load(tables, a), a1 + load(tables, a + 1)
                        b0, b1 = b0 + load(tables, b), b1 + load(tables, b + 1)
                        c0, c1 = c0 + load(tables, c), c1 + load(tables, c + 1)
                        d0, d1 = d0 + load(tables, d), d1 + load(tables, d + 1)
                    for offset, vector in enumerate((a0, a1, b0, b1, c0, c1, d0, d1)):
                        store(sums, 2 * row + offset, vector)
                for lane in range(LANES):
                    if plan.lane_player[panel, lane] >= 0:
                        target = values[plan.lane_player[panel, lane], start + tile :]
                        for vector in range(size // WIDTH):
                            column = strided(sums, vector * WIDTH * LANES + lane, LANES)
                            store(target, vector, load(target, vector) + column)
                        for row in range(size - size % WIDTH, size):
                            target[row] += sums[row * LANES + lane]
