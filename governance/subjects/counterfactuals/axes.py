"""One person's options. An axis lists the moves of one lever, and a point picks a move on every axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from governance.data.rows import Floats, Integers, Mask
from governance.labels import label_key
from governance.subjects.counterfactuals.levers import Consequence, Lever, as_numbers

MOST_COUNTERFACTUALS = 3


@dataclass(frozen=True)
class Axis:
    lever: Lever
    # For each move, the values of the lever's own column and of those that it affects.
    columns: dict[str, NDArray[Any]]
    # It never falls on the way out from `home`, the move that changes nothing.
    cost: Floats
    home: int
    # Each move's position among the lever's values.
    origin: Integers

    def __len__(self) -> int:
        return len(self.cost)

    def keep(self, moves: Mask) -> "Axis":
        """These moves, and staying put."""
        kept = moves | (np.arange(len(self)) == self.home)
        columns = {name: values[kept] for name, values in self.columns.items()}
        home = int(kept[: self.home].sum())
        return replace(self, columns=columns, cost=self.cost[kept], home=home, origin=self.origin[kept])


def axes_of(levers: Sequence[Lever], person: Mapping[Any, Any]) -> list[Axis]:
    """A number that is missing cannot be moved by any amount, so it has no axis."""
    axes = (_axis(each, person) for each in levers if each.spread is None or not pd.isna(person[each.column]))
    return [axis for axis in axes if len(axis) > 1]


def _axis(lever: Lever, person: Mapping[Any, Any]) -> Axis:
    now = person[lever.column]
    reach = lever.most or np.inf
    low, high = 0 if lever.way == "increase" else -reach, 0 if lever.way == "decrease" else reach
    if lever.spread is None:
        allowed = np.array([label_key(each) != label_key(now) for each in lever.values], dtype=bool)
        if lever.way or lever.most:
            gap = as_numbers(lever.values) - as_numbers([now])
            allowed &= (gap >= low) & (gap <= high)
        origin, home = np.flatnonzero(allowed), 0
        shift = np.insert(np.ones(len(origin)), home, 0.0)
    else:
        gap = lever.values - now
        origin = np.flatnonzero((gap >= low) & (gap <= high) & (gap != 0))
        home = int(np.searchsorted(gap[origin], 0))
        shift = np.insert(gap[origin], home, 0.0)
    columns = {lever.column: np.insert(lever.values[origin], home, now)}
    valid = np.ones(len(shift), dtype=bool)
    for effect in lever.effects:
        before = person[effect.column]
        unchanged = np.full(len(shift), before, dtype=object if isinstance(effect.becomes, str) else float)
        after = columns[effect.column] = _affected(effect, columns.get(effect.column, unchanged), shift)
        if (column := effect.domain) and column.categories is None:
            valid &= ~(after < (-np.inf if column.low is None else column.low))
            valid &= ~(after > (np.inf if column.high is None else column.high))
        if after.dtype != object:
            # A value that is already beyond a limit may come closer to it.
            valid &= ~(after < np.fmin(effect.limits[0], before)) & ~(after > np.fmax(effect.limits[1], before))
    axis = Axis(lever, columns, np.abs(shift) / (lever.spread or 1), home, np.insert(origin, home, -1))
    return axis if valid.all() else axis.keep(valid)


def _affected(effect: Consequence, before: NDArray[Any], shift: Floats) -> NDArray[Any]:
    applies = {"increase": shift > 0, "decrease": shift < 0, None: shift != 0}[effect.when]
    after = before.copy()
    if effect.per_unit is None:
        after[applies] = effect.becomes
    else:
        after[applies] = (before + effect.per_unit * shift)[applies].round(0 if effect.whole else 9)
    return after


def homes(axes: Sequence[Axis]) -> Integers:
    return np.array([axis.home for axis in axes], dtype=np.intp)


def clashes(axes: Sequence[Axis]) -> list[tuple[int, int]]:
    """Pairs of levers that touch one column. Nothing says what both together would do, so they are not combined."""
    return [(a, b) for a, b in combinations(range(len(axes)), 2) if axes[a].columns.keys() & axes[b].columns.keys()]


def costs(axes: Sequence[Axis], points: Integers) -> Floats:
    total: Floats = np.sum([axis.cost[moves] for axis, moves in zip(axes, points.T, strict=True)], axis=0)
    return total


def rows_at(row: pd.DataFrame, axes: Sequence[Axis], points: Integers) -> pd.DataFrame:
    """The person's row as it would be at each point."""
    changed: dict[str, NDArray[Any]] = {}
    for axis, moves in zip(axes, points.T, strict=True):
        for name, values in axis.columns.items():
            changed[name] = np.where(moves == axis.home, changed.get(name, values[moves]), values[moves])
    rows = row.take(np.zeros(len(points), dtype=np.intp)).reset_index(drop=True)
    for name, values in changed.items():
        rows[name] = pd.array(values, dtype="str") if values.dtype == object else values
    return rows


def single_moves(axes: Sequence[Axis]) -> Integers:
    """Every point that leaves home along one axis alone, axis by axis."""
    points = np.tile(homes(axes), (sum(map(len, axes)), 1))
    along = np.repeat(np.arange(len(axes)), [len(axis) for axis in axes])
    points[np.arange(len(points)), along] = np.concatenate([np.arange(len(axis)) for axis in axes])
    return points


def cheapest_different(axes: Sequence[Axis], points: Integers) -> Integers:
    """The cheapest point, then each time the cheapest that does not move all that an earlier one moves."""
    left = points[np.argsort(costs(axes, points), kind="stable")]
    home, chosen = homes(axes), list[Integers]()
    while len(left) and len(chosen) < MOST_COUNTERFACTUALS:
        chosen.append(left[0])
        left = left[~(left != home)[:, left[0] != home].all(axis=1)]
    return np.array(chosen, dtype=np.intp).reshape(-1, len(axes))
