"""Cutting trees into pieces small enough to tabulate, and packing the pieces into panels.

A piece is a run of neighbouring leaves. A row's code in a piece has one bit for each player tested above the
leaves' common ancestor, and one for each split below it. A panel is a set of pieces that together involve few
enough players for their tables to share one narrow row layout.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees.compiling import kernel
from governance.attribution.trees.edges import Edges, Ints
from governance.attribution.trees.vectors import WIDTH

# Players in a panel: two vectors. A code also has this many bits at most.
LANES = 2 * WIDTH
# More bits mean fewer look-ups per row but larger tables. These keep the rows in use within the cache.
PIECE_BITS = 10
PANEL_CODES = 16384
PANEL_PIECES = 32
OPEN_PANELS = 48


class Plan(NamedTuple):
    """Pieces are listed panel by panel. `panel_start` and `code_start` have a closing entry."""

    first_leaf: Ints
    last_leaf: Ints
    ancestor: Ints
    #: The edges whose failure sets a bit of the code are `test_edge[test_start:test_stop]`.
    test_start: Ints
    test_stop: Ints
    test_edge: Ints
    test_bit: Ints
    #: Where each piece's codes begin, when those of all pieces are laid end to end.
    code_start: Ints
    panel_start: Ints
    #: (panels, LANES): the player in each lane, or -1.
    lane_player: Ints


def make_plan(edges: Edges, tabulated: NDArray[np.bool_], n_players: int) -> Plan:
    """Plan tables for the leaves flagged in `tabulated`, none of which may have more than LANES players."""
    n_leaves = int(tabulated.sum())
    pieces = np.empty((6, n_leaves), dtype=np.int64)
    tests = np.empty((2, int(edges.depth[tabulated].sum())), dtype=np.int64)
    count = _cut(edges, tabulated, pieces, tests)

    panel = np.empty(count, dtype=np.int64)
    lane_player = np.full((count, LANES), -1, dtype=np.int64)
    member = np.zeros((OPEN_PANELS, n_players), dtype=np.bool_)
    usage = np.zeros((count, 3), dtype=np.int64)
    n_panels = _pack(
        pieces, edges.player[tests[0, : pieces[4, :count].max(initial=0)]], panel, lane_player, member, usage
    )

    order = np.argsort(panel, kind="stable")
    first, last, ancestor, test_start, test_stop, bits = np.ascontiguousarray(pieces[:, order])
    return Plan(
        *(first, last, ancestor, test_start, test_stop, tests[0], tests[1]),
        code_start=np.concatenate([[0], np.cumsum(1 << bits)]),
        panel_start=np.searchsorted(panel[order], np.arange(n_panels + 1)),
        lane_player=lane_player[:n_panels],
    )


@kernel
def _cut(edges: Edges, tabulated: NDArray[np.bool_], pieces: Ints, tests: Ints) -> int:
    count = n_tests = first = 0
    while first < len(tabulated):
        if not tabulated[first]:
            first += 1
            continue
        # Even a deep leaf shares a piece with its sibling, which costs at most one more bit.
        limit = min(max(PIECE_BITS, edges.width[first] + 1), LANES)
        last = ancestor = reach = first
        between = 0
        for node in range(first + 1, len(tabulated)):
            if edges.parent[node] < 0:
                break
            if edges.end[node] > node + 1:
                between += 1
                continue
            while edges.end[reach] <= node:
                reach = edges.parent[reach]
            if not tabulated[node] or edges.width[reach] + edges.depth[first] - edges.depth[reach] + between > limit:
                break
            last, ancestor = node, reach

        pieces[0, count], pieces[1, count], pieces[2, count], pieces[3, count] = (
            first,
            last,
            ancestor,
            n_tests,
        )
        bits = edges.width[ancestor]
        node = first
        while edges.parent[node] >= 0:
            if node > ancestor:
                tests[0, n_tests], tests[1, n_tests] = edges.parent[node] + 1, bits
                bits += 1
            else:
                tests[0, n_tests], tests[1, n_tests] = node, edges.slot[node]
            n_tests += 1
            node = edges.parent[node]
        for node in range(first + 1, last):
            if edges.end[node] > node + 1:
                tests[0, n_tests], tests[1, n_tests] = node + 1, bits
                bits += 1
                n_tests += 1
        pieces[4, count], pieces[5, count] = n_tests, bits
        count += 1
        first = last + 1
    return count


@kernel
def _pack(pieces: Ints, tested: Ints, panel: Ints, lane_player: Ints, member: NDArray[np.bool_], usage: Ints) -> int:
    """Put each piece in the recent panel to which it adds fewest players. `usage`: lanes, pieces, codes."""
    n_panels = 0
    for piece in range(len(panel)):
        start, stop, codes = pieces[3, piece], pieces[4, piece], 1 << pieces[5, piece]
        best, fewest = n_panels, LANES + 1
        for candidate in range(max(0, n_panels - OPEN_PANELS), n_panels):
            if usage[candidate, 1] == PANEL_PIECES or usage[candidate, 2] + codes > PANEL_CODES:
                continue
            # A player tested twice counts twice, which errs on the safe side.
            added = 0
            for test in range(start, stop):
                added += not member[candidate % OPEN_PANELS, tested[test]]
            if added < fewest and usage[candidate, 0] + added <= LANES:
                best, fewest = candidate, added
        present = member[best % OPEN_PANELS]
        if best == n_panels:
            n_panels += 1
            for player in range(len(present)):
                present[player] = False
        for test in range(start, stop):
            if not present[tested[test]]:
                present[tested[test]] = True
                lane_player[best, usage[best, 0]] = tested[test]
                usage[best, 0] += 1
        usage[best, 1] += 1
        usage[best, 2] += codes
        panel[piece] = best
    return n_panels
