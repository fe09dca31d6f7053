"""Branch and bound over boxes of moves, compiled. A box gives each axis a first and a last move."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees.compiling import helper, kernel
from governance.data.rows import Floats, Integers, Mask


class Trees(NamedTuple):
    """The trees with every split on an unchangeable input already taken. Low sums are favourable."""

    roots: Integers
    left: Integers
    right: Integers
    # −1 at a leaf.
    test: Integers
    value: Floats
    limit: float
    test_axis: Integers
    # (tests, moves + 1): how many of the axis's earlier moves go left.
    lefts: NDArray[np.int32]


class Pairs(NamedTuple):
    """The domain's tables of plausible combinations, whose points must reach `least`."""

    # (columns,) and (columns, moves): the axis that moves each column, or −1, and its bin after each move.
    axis: Integers
    bins: Integers
    # (pairs, 2) and (pairs, bins, bins).
    sides: Integers
    points: Integers
    least: int


class Space(NamedTuple):
    cost: Floats
    home: Integers
    last: Integers
    # (sets, axes): the axes of a set may not all move.
    forbidden: Mask


class Work(NamedTuple):
    """A stack of boxes, each with the trees that it leaves undecided and the sum of the others."""

    boxes: Integers
    roots: Integers
    counts: Integers
    sums: Floats
    nodes: Integers
    point: Integers
    doubt: Floats
    spans: Integers

    @classmethod
    def of(cls, trees: Trees, pairs: Pairs, space: Space) -> "Work":
        # Each split takes at least one move out of a box.
        depth, axes = int(space.last.sum()) + 2, len(space.home)
        return cls(
            boxes=np.empty((depth, axes, 2), np.intp),
            roots=np.empty((depth, len(trees.roots)), np.intp),
            counts=np.empty(depth, np.intp),
            sums=np.empty(depth),
            nodes=np.empty(len(trees.left) + 1, np.intp),
            point=np.empty(axes, np.intp),
            doubt=np.empty((axes, 2)),
            spans=np.empty((len(pairs.axis), 3), np.intp),
        )


@kernel
def cheapest(trees: Trees, pairs: Pairs, space: Space, work: Work, budget: int, best: Integers) -> int:
    """Write the cheapest favourable, plausible point to `best`. Returns what is left of the budget of boxes."""
    boxes, point, bound = work.boxes, work.point, np.inf
    for axis in range(len(point)):
        boxes[0, axis, 0], boxes[0, axis, 1] = 0, space.last[axis]
    for at in range(len(trees.roots)):
        work.roots[0, at] = trees.roots[at]
    work.counts[0], work.sums[0], top = len(trees.roots), 0.0, 0
    while top >= 0 and budget > 0:
        budget -= 1
        box = boxes[top]
        cost = _narrow(space, box, point, bound)
        may_be_plausible, axis = _plausible(pairs, box, point, work.spans) if cost < bound else (False, -1)
        lowest, at_point = _sums(trees, work, top) if may_be_plausible else (np.inf, np.inf)
        if at_point <= trees.limit and axis < 0:
            bound, lowest = cost, np.inf
            for each in range(len(point)):
                best[each] = point[each]
        if lowest > trees.limit:
            top -= 1
            continue
        cut = (box[axis, 0] + box[axis, 1]) // 2
        if at_point > trees.limit:
            axis = 0
            for each in range(len(point)):
                axis = each if work.doubt[each, 0] > work.doubt[axis, 0] else axis
            cut = min(max(int(work.doubt[axis, 1] / work.doubt[axis, 0]), box[axis, 0]), box[axis, 1] - 1)
        for each in range(len(point)):
            boxes[top + 1, each, 0], boxes[top + 1, each, 1] = box[each, 0], box[each, 1]
        for at in range(work.counts[top]):
            work.roots[top + 1, at] = work.roots[top, at]
        work.counts[top + 1], work.sums[top + 1] = work.counts[top], work.sums[top]
        # The half with the cheapest point is searched first.
        lower = top + 1 if point[axis] <= cut else top
        boxes[lower, axis, 1], boxes[2 * top + 1 - lower, axis, 0] = cut, cut + 1
        top += 1
    return budget


@helper
def _narrow(space: Space, box: Integers, point: Integers, bound: float) -> float:
    """Find the box's cheapest point and its cost, and drop the moves that are forbidden or too dear."""
    cost = 0.0
    for axis in range(len(point)):
        point[axis] = min(max(space.home[axis], box[axis, 0]), box[axis, 1])
        cost += space.cost[axis, point[axis]]
    for at in range(len(space.forbidden)):
        unmoved, last = 0, 0
        for axis in range(len(point)):
            if space.forbidden[at, axis] and point[axis] == space.home[axis]:
                unmoved, last = unmoved + 1, axis
        if unmoved == 0:
            return np.inf
        if unmoved == 1:
            box[last, 0] = box[last, 1] = point[last]
    for axis in range(len(point)):
        allowance = bound - cost + space.cost[axis, point[axis]]
        while box[axis, 0] < point[axis] and space.cost[axis, box[axis, 0]] >= allowance:
            box[axis, 0] += 1
        while box[axis, 1] > point[axis] and space.cost[axis, box[axis, 1]] >= allowance:
            box[axis, 1] -= 1
    return cost


@helper
def _plausible(pairs: Pairs, box: Integers, point: Integers, spans: Integers) -> tuple[bool, int]:
    """Whether any point of the box may be plausible, and an axis to split unless its cheapest point is."""
    widest, split = 0, -1
    for column in range(len(pairs.axis)):
        axis = pairs.axis[column]
        low = high = here = pairs.bins[column, point[axis] if axis >= 0 else 0]
        if axis >= 0:
            for move in range(box[axis, 0], box[axis, 1] + 1):
                low, high = min(low, pairs.bins[column, move]), max(high, pairs.bins[column, move])
        spans[column, 0], spans[column, 1], spans[column, 2] = low, high, here
        if high - low > widest:
            widest, split = high - low, axis
    most = at_point = 0
    for pair in range(len(pairs.sides)):
        at_point += pairs.points[pair, spans[pairs.sides[pair, 0], 2], spans[pairs.sides[pair, 1], 2]]
    if at_point >= pairs.least:
        return True, -1
    for pair in range(len(pairs.sides)):
        first, second = pairs.sides[pair, 0], pairs.sides[pair, 1]
        largest = pairs.points[pair, spans[first, 2], spans[second, 2]]
        for a in range(spans[first, 0], spans[first, 1] + 1):
            for b in range(spans[second, 0], spans[second, 1] + 1):
                largest = max(largest, pairs.points[pair, a, b])
        most += largest
    return most >= pairs.least, split


@helper
def _sums(trees: Trees, work: Work, top: int) -> tuple[float, float]:
    """A lower bound on the trees' sum within the box, and the sum at its cheapest point.

    Each undecided tree also votes for its first open split, with the spread of the leaves that it can reach.
    """
    box, nodes, doubt, lefts = work.boxes[top], work.nodes, work.doubt, trees.lefts
    for axis in range(len(doubt)):
        doubt[axis, 0] = doubt[axis, 1] = 0.0
    lowest, at_point, kept = 0.0, 0.0, 0
    for at in range(work.counts[top]):
        node, waiting, first, cut = work.roots[top, at], 0, -1, 0
        low, high = np.inf, -np.inf
        while True:
            test = trees.test[node]
            if test < 0:
                if low == np.inf:
                    # The walk follows the cheapest point first.
                    here = trees.value[node]
                low, high = min(low, trees.value[node]), max(high, trees.value[node])
                if waiting == 0:
                    break
                waiting -= 1
                node = nodes[waiting]
                continue
            axis = trees.test_axis[test]
            start, stop, move = box[axis, 0], box[axis, 1] + 1, work.point[axis]
            going_left = lefts[test, stop] - lefts[test, start]
            point_left = lefts[test, move + 1] > lefts[test, move]
            if 0 < going_left < stop - start:
                nodes[waiting] = trees.right[node] if point_left else trees.left[node]
                waiting += 1
                if first < 0:
                    starts_left = lefts[test, start + 1] > lefts[test, start]
                    first, cut = node, start + going_left if starts_left else stop - going_left
            node = trees.left[node] if point_left else trees.right[node]
        if low == high:
            work.sums[top] += low
            continue
        work.roots[top, kept] = first
        kept += 1
        lowest, at_point = lowest + low, at_point + here
        axis = trees.test_axis[trees.test[first]]
        doubt[axis, 0] += high - low
        doubt[axis, 1] += (high - low) * (cut - 0.5)
    work.counts[top] = kept
    return lowest + work.sums[top], at_point + work.sums[top]
