"""One output's trees in depth-first order, each node described by the edge that leads into it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees.bins import Binned, Bins
from governance.attribution.trees.compiling import helper, kernel
from governance.models.base import Floats
from governance.models.forest import LEAF, Forest

Ints = NDArray[np.int64]


class Edges(NamedTuple):
    """A node's left child comes right after it, and its subtree stops before `end`. Roots have no parent."""

    parent: Ints
    end: Ints
    depth: Ints
    player: Ints
    #: The nearest edge above that tests the same player, or -1.
    previous: Ints
    #: The player's place among the distinct players on the path, and how many there are so far.
    slot: Ints
    width: Ints
    #: The share of the parent's training cover that took this edge, and the product of this player's shares.
    fraction: Floats
    player_fraction: Floats
    value: Floats
    #: The test that a row must pass to take the edge, as in `Bins`.
    column: NDArray[np.int32]
    low: NDArray[np.uint16]
    span: NDArray[np.uint16]
    offset: Ints
    lookup: NDArray[np.uint8]


def read_edges(forest: Forest, output: int, bins: Bins, owners: Ints) -> Edges:
    """`owners` gives the player behind each encoded column."""
    own = forest.outputs == output
    roots, room = forest.roots[own], int(forest.sizes[own].sum())
    links, shares = np.empty((8, room), dtype=np.int64), np.empty((2, room))
    count = _traverse(roots, forest.left, forest.right, owners[forest.feature], forest.cover, links, shares)
    source, parent, end, depth, player, previous, slot, width = links[:, :count]

    split = source[np.maximum(parent, 0)]
    is_left = parent == np.arange(count) - 1
    low, span, offset = bins.low[split], bins.span[split], bins.offset[split]
    return Edges(
        *(parent, end, depth, player, previous, slot, width),
        fraction=shares[0, :count],
        player_fraction=shares[1, :count],
        value=forest.value[source],
        column=bins.column[split],
        # Ranks wrap around, so the ranks that go right are one stretch too.
        low=np.where(is_left, low, low + span + 1),
        span=np.where(is_left, span, ~span - 1),
        offset=np.where(is_left | (offset < 0), offset, offset + len(bins.lookup)),
        lookup=np.concatenate([bins.lookup, 1 - bins.lookup]),
    )


@kernel
def _traverse(roots: Ints, left: Ints, right: Ints, tested: Ints, cover: Floats, links: Ints, shares: Floats) -> int:
    source, parent, end, depth = links[0], links[1], links[2], links[3]
    player, previous, slot, width = links[4], links[5], links[6], links[7]
    node = 0
    for root in roots:
        at, above = root, -1
        while at != LEAF:
            source[node], parent[node], previous[node] = at, above, -1
            depth[node] = player[node] = slot[node] = width[node] = 0
            shares[0, node] = shares[1, node] = 1.0
            if above >= 0:
                split = source[above]
                depth[node], player[node] = depth[above] + 1, tested[split]
                both = cover[left[split]] + cover[right[split]]
                shares[0, node] = shares[1, node] = cover[at] / both if both > 0 else 0.5
                same = above
                while parent[same] >= 0 and player[same] != player[node]:
                    same = parent[same]
                slot[node], width[node] = width[above], width[above] + 1
                if parent[same] >= 0:
                    previous[node], slot[node], width[node] = same, slot[same], width[above]
                    shares[1, node] *= shares[1, same]

            above, at = node, left[at]
            node += 1
            # After a leaf, close subtrees until one was a left child, and go on with its sibling.
            while at == LEAF and above >= 0:
                end[above] = node
                if parent[above] >= 0 and parent[above] == above - 1:
                    at = right[source[parent[above]]]
                above = parent[above]
    return node


@helper
def mark_failures(edges: Edges, edge: int, binned: Binned, start: int, codes: Binned, bit: int) -> None:
    """Set `bit` in the code of each row, counted from `start`, that may not take the edge."""
    ranks = binned[edges.column[edge], start:]
    flag, nothing = np.uint16(1 << bit), np.uint16(0)
    if edges.offset[edge] < 0:
        low, span = edges.low[edge], edges.span[edge]
        for row in range(len(codes)):
            codes[row] |= flag if np.uint16(ranks[row] - low) > span else nothing
    else:
        allowed = edges.lookup[edges.offset[edge] :]
        for row in range(len(codes)):
            codes[row] |= (1 - allowed[ranks[row]]) << bit


@helper
def fails(edges: Edges, edge: int, rank: np.uint16) -> bool:
    """Whether one row, with this rank in the edge's column, may not take it."""
    if edges.offset[edge] < 0:
        return bool(np.uint16(rank - edges.low[edge]) > edges.span[edge])
    return bool(edges.lookup[edges.offset[edge] + rank] == 0)
