"""The search that only asks for scores. It tries every point where there are few, and otherwise samples and refines."""

import math
from collections.abc import Callable

import numpy as np

from governance.data.rows import Integers, Mask
from governance.subjects.counterfactuals.axes import Axis, cheapest_different, clashes, costs, homes

EXHAUSTIVE_POINTS = 60_000
SAMPLED_POINTS, REFINING_POINTS, ROUNDS = 10_000, 600, 10


def scan(axes: list[Axis], succeeds: Callable[[Integers], Mask], known: Integers) -> tuple[Integers, bool]:
    """The best points, among them any `known` to succeed, and whether every point was tried."""
    home, sizes = homes(axes), np.array([len(axis) for axis in axes])

    def successes(points: Integers) -> Integers:
        for pair in clashes(axes):
            points = points[~(points != home)[:, pair].all(axis=1)]
        return points[succeeds(points)] if len(points) else points

    if math.prod(sizes.tolist()) <= EXHAUSTIVE_POINTS:
        return cheapest_different(axes, successes(np.indices(tuple(sizes)).reshape(len(axes), -1).T)), True

    # The same person always gets the same advice.
    random = np.random.default_rng(0)
    pool = np.vstack([known, successes(_sample(home, sizes, random))])
    for round_ in range(ROUNDS if len(pool) else 0):
        nearby = [_nearby(axes, best, 0.55**round_, random) for best in cheapest_different(axes, pool)]
        pool = np.vstack([pool, successes(np.unique(np.vstack(nearby), axis=0))])
    return cheapest_different(axes, pool), False


def _sample(home: Integers, sizes: Integers, random: np.random.Generator) -> Integers:
    """Mostly points that move few axes, by amounts of every order of size."""
    shape = (SAMPLED_POINTS, len(home))
    far = random.integers(sizes, size=shape) - home
    reach = np.where(random.random(shape) < 0.5, 1, np.maximum(1, np.abs(far)) ** -random.random(shape))
    moved = random.random(shape).argsort(axis=1) < random.geometric(0.4, size=(SAMPLED_POINTS, 1))
    points: Integers = np.unique(home + moved * np.rint(far * reach).astype(np.intp), axis=0)
    return points


def _nearby(axes: list[Axis], best: Integers, radius: float, random: np.random.Generator) -> Integers:
    """Cheaper points around the best one, some of which leave one of its axes at home."""
    home, shape = homes(axes), (REFINING_POINTS, len(axes))
    width = (best != home) * (1 + radius * np.abs(best - home))
    shift = np.rint(width * random.uniform(-1, 1, shape)).astype(np.intp) * (random.random(shape) < 0.7)
    points = np.where(random.random(shape) < 0.1, home, best + shift).clip(0, [len(axis) - 1 for axis in axes])
    cheaper: Integers = points[costs(axes, points) < costs(axes, best[None])]
    return cheaper
