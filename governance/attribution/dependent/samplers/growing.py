"""Growing a conditional inference tree, and finding a row's leaf in it.

As in R's party, a node is split on the predictor most significantly associated with the responses, at the cut
that maximises the largest standardised difference in any one response.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from governance.attribution.dependent.background import Indices, Mask
from governance.attribution.dependent.samplers.independence import log_p_values
from governance.attribution.dependent.samplers.sums import dot
from governance.attribution.trees.compiling import helper, kernel
from governance.models.base import Floats

Orders = NDArray[np.int32]

# The fields of a node. Its right child follows its left one, and a leaf has no predictor.
START, STOP, PREDICTOR, LEFT_CHILD, GAP_SIDE = range(5)
NONE, LEFT, RIGHT = -1, 0, 1
# Besides `min_leaf`, each side of a split holds at least this share of the node, as in party.
MIN_SHARE = 0.01
PREDICTORS_TRIED = 2


class Tree(NamedTuple):
    """Each node's rows are `members[START:STOP]`. `sides` gives each category's side at a categorical split."""

    nodes: Indices
    cuts: Floats
    sides: NDArray[np.int8]
    members: Orders


def grow(
    design: Floats,
    bounds: Indices,
    values: Floats,
    n_levels: Indices,
    orders: Orders,
    weights: Floats,
    *,
    significance: float,
    min_split: int,
    min_leaf: int,
) -> Tree:
    """Grow a tree.

    `design` holds the columns that are tested, laid out by `bounds` as `log_p_values` describes. `values` holds
    the predictors themselves, and `n_levels` is zero for numeric ones. `orders`, which is overwritten, sorts the
    rows by each predictor with NaN last, and finally in the order wanted within leaves.
    """
    n_rows, width = len(weights), int(n_levels.max())
    most = 2 * (n_rows // min_leaf) + 3
    nodes, cuts = np.full((most, 5), NONE), np.zeros(most)
    nodes[0, START], nodes[0, STOP] = 0, n_rows
    sides = np.full((most, width), NONE, dtype=np.int8)
    # Šidák's correction for testing every predictor.
    log_level = math.log(1 - (1 - significance) ** (1 / len(values)))
    work = _Work(
        np.empty_like(design),
        np.zeros((len(design), len(design))),
        np.empty(len(values)),
        np.empty((3, n_rows)),
        np.empty((2, n_rows), dtype=np.int32),
        np.empty((3, width)),
        np.empty(width, dtype=np.int64),
    )
    tree = Tree(nodes, cuts, sides, orders[-1])
    count = _grow(design, bounds, values, n_levels, orders, weights, log_level, min_split, min_leaf, tree, work)
    return Tree(nodes[:count].copy(), cuts[:count].copy(), sides[:count].copy(), orders[-1].copy())


class _Work(NamedTuple):
    """Working space. `block` is the node's design, centred and scaled by the roots of the weights."""

    block: Floats
    factor: Floats
    log_p: Floats
    by_row: Floats
    places: Orders
    by_level: Floats
    ranking: Indices


@kernel
def _grow(
    design: Floats,
    bounds: Indices,
    values: Floats,
    n_levels: Indices,
    orders: Orders,
    weights: Floats,
    log_level: float,
    min_split: int,
    min_leaf: int,
    tree: Tree,
    work: _Work,
) -> int:
    nodes, block, log_p, by_row, places = tree.nodes, work.block, work.log_p, work.by_row, work.places
    members, count = tree.members, 1
    for node in range(len(nodes)):
        start, stop = nodes[node, START], nodes[node, STOP]
        size = stop - start
        if node >= count or size < min_split:
            continue
        rows = members[start:stop]
        total = squares = 0.0
        for at in range(size):
            weight = weights[rows[at]]
            by_row[0, at], by_row[1, at], places[0, rows[at]] = weight, math.sqrt(weight), at
            total, squares = total + weight, squares + weight * weight
        for column in range(len(design)):
            # Counting from the first value leaves a constant column at exactly zero.
            origin = design[column, rows[0]]
            for at in range(size):
                block[column, at] = design[column, np.uint32(rows[at])] - origin
            mean = dot(block[column], by_row[0], size) / total
            for at in range(size):
                block[column, at] = (block[column, at] - mean) * by_row[1, at]
        log_p_values(block, size, bounds, total * total / squares, work.factor, log_p)

        least = max(min_leaf, math.ceil(size * MIN_SHARE + 1))
        for _ in range(PREDICTORS_TRIED):
            best = 0
            for predictor in range(len(log_p)):
                best = predictor if log_p[predictor] < log_p[best] - 1e-9 else best
            if log_p[best] >= log_level:
                break
            if n_levels[best]:
                found = _split_levels(values[best], rows, bounds[0], least, total, tree.sides[node], work)
            else:
                tree.cuts[node], nodes[node, GAP_SIDE], found = _split_numbers(
                    values[best], orders[best, start:stop], bounds[0], least, total, work
                )
            if found:
                nodes[node, PREDICTOR], nodes[node, LEFT_CHILD] = best, count
                middle = _partition(values[best], n_levels[best] > 0, orders, tree, node, places)
                nodes[count, START], nodes[count, STOP] = start, middle
                nodes[count + 1, START], nodes[count + 1, STOP] = middle, stop
                if nodes[node, GAP_SIDE] == NONE:
                    nodes[node, GAP_SIDE] = LEFT if middle - start >= stop - middle else RIGHT
                count += 2
                break
            log_p[best] = 0.0
    return count


@helper
def _precision(block: Floats, response: int, size: int) -> float:
    squares = dot(block[response], block[response], size)
    return 1 / squares if squares > 0 else 0.0


@helper
def _split_numbers(
    values: Floats, order: Orders, n_responses: int, least: int, total: float, work: _Work
) -> tuple[float, int, bool]:
    """The best cut, the side for missing values if the node has any, and whether any cut was admissible."""
    block, by_row, places, size = work.block, work.by_row, work.places, len(order)
    known = size
    while known and math.isnan(values[order[known - 1]]):
        known -= 1
    best, cut, gap_side = 0.0, 0.0, NONE
    for missing_first in range(2 if known < size else 1):
        shift, mass = missing_first * (size - known), 0.0
        for rank in range(size):
            at = rank - shift if rank >= shift else rank - shift + size
            places[1, rank] = places[0, order[at]]
            mass += by_row[0, places[1, rank]]
            ends_run = at < known and (at + 1 == size or values[order[at]] != values[order[at + 1]])
            admissible = ends_run and least <= rank + 1 <= size - least and mass < total
            by_row[2, rank] = 1 / (mass * (total - mass)) if admissible else 0.0
        for response in range(n_responses):
            precision, running = _precision(block, response, size), 0.0
            for rank in range(size - least):
                place = np.uint32(places[1, rank])
                running += block[response, place] * by_row[1, place]
                statistic = running * running * by_row[2, rank] * precision
                if statistic > best:
                    best = statistic
                    cut = values[order[rank - shift]] if rank - shift + 1 < known else np.inf
                    gap_side = NONE if known == size else (LEFT if missing_first else RIGHT)
    return cut, gap_side, best > 0


@helper
def _split_levels(
    codes: Floats, rows: Orders, n_responses: int, least: int, total: float, sides: NDArray[np.int8], work: _Work
) -> bool:
    """Fill `sides` with the best division of the node's categories, which orders them by one response's mean."""
    block, by_row, ranking = work.block, work.by_row, work.ranking
    counts, masses, sums = work.by_level[0], work.by_level[1], work.by_level[2]
    for level in range(len(counts)):
        counts[level] = masses[level] = 0.0
    n_seen = 0
    for at in range(len(rows)):
        level = int(codes[rows[at]])
        if counts[level] == 0:
            ranking[n_seen] = level
            n_seen += 1
        counts[level] += 1
        masses[level] += by_row[0, at]
    best = 0.0
    for response in range(n_responses):
        for rank in range(n_seen):
            sums[ranking[rank]] = 0.0
        for at in range(len(rows)):
            sums[np.uint32(codes[rows[at]])] += block[response, at] * by_row[1, at]
        for rank in range(1, n_seen):
            level, place = ranking[rank], rank
            while place and sums[ranking[place - 1]] / masses[ranking[place - 1]] > sums[level] / masses[level]:
                ranking[place] = ranking[place - 1]
                place -= 1
            ranking[place] = level
        precision, last_left = _precision(block, response, len(rows)), NONE
        count = mass = running = 0.0
        for rank in range(n_seen - 1):
            level = ranking[rank]
            count, mass, running = count + counts[level], mass + masses[level], running + sums[level]
            statistic = running * running * precision / (mass * (total - mass))
            if least <= count <= len(rows) - least and statistic > best:
                best, last_left = statistic, rank
        for rank in range(n_seen if last_left != NONE else 0):
            sides[ranking[rank]] = LEFT if rank <= last_left else RIGHT
    return best > 0


@helper
def _side(value: float, categorical: bool, nodes: Indices, cuts: Floats, sides: NDArray[np.int8], node: int) -> int:
    """Where a value goes. One of a kind that the node never saw follows the majority."""
    side = NONE
    if not math.isnan(value):
        side = sides[node, int(value)] if categorical else int(value > cuts[node])
    return int(nodes[node, GAP_SIDE] if side == NONE else side)


@helper
def _partition(values: Floats, categorical: bool, orders: Orders, tree: Tree, node: int, places: Orders) -> int:
    """Move the node's left rows ahead of its right ones in every order, and return where they meet."""
    nodes, cuts, sides, members = tree
    start, stop = nodes[node, START], nodes[node, STOP]
    for at in range(start, stop):
        places[0, members[at]] = _side(values[members[at]], categorical, nodes, cuts, sides, node)
    n_left = 0
    for which in range(len(orders)):
        order, n_left, n_right = orders[which, start:stop], 0, 0
        for at in range(len(order)):
            row = order[at]
            # Writing to both sides avoids a branch that cannot be predicted.
            order[np.uint64(n_left)] = places[1, np.uint64(n_right)] = row
            side = places[0, np.uint32(row)]
            n_left, n_right = n_left + 1 - side, n_right + side
        for at in range(n_right):
            order[np.uint64(n_left + at)] = places[1, at]
    return int(start + n_left)


@kernel
def descend(tree: Tree, categorical: Mask, queries: Floats, leaves: Indices) -> None:
    """Fill `leaves` with the node that each of (predictors, queries) ends in."""
    nodes, cuts, sides, _ = tree
    for query in range(len(leaves)):
        node = 0
        while nodes[node, PREDICTOR] != NONE:
            predictor = nodes[node, PREDICTOR]
            side = _side(queries[predictor, query], categorical[predictor], nodes, cuts, sides, node)
            node = nodes[node, LEFT_CHILD] + side
        leaves[query] = node
