"""The exact search, for a model that is a sum of trees. It knows the whole domain of use but for rules and water."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from governance.data.rows import Integers, Mask
from governance.models.base import Matrix
from governance.models.forest import LEAF, Forest
from governance.subjects.counterfactuals import branching
from governance.subjects.counterfactuals.axes import MOST_COUNTERFACTUALS, Axis, clashes, homes, rows_at, single_moves
from governance.subjects.counterfactuals.levers import Lever
from governance.subjects.decider import Decider

# Each link, and its inverse.
_LINKS = {"identity": (np.positive, np.positive), "logit": (logit, expit), "log": (np.log, np.exp)}
# Decides a sum that lands on the threshold itself, as a single tree's can.
_TIE = 1e-10


@dataclass(frozen=True)
class Found:
    points: Integers
    # Whether no cheaper or further point can exist.
    complete: bool


class TreeSearch:
    def __init__(self, decider: Decider, forest: Forest, inputs: list[str | None]) -> None:
        """`inputs` names, for each encoded column, the one input that it is computed from."""
        self._decider, self._forest, self._inputs = decider, forest, np.array(inputs, dtype=object)
        self._splits = splits = np.flatnonzero(forest.left != LEAF)
        # Trees repeat their splits, and each distinct one is tabulated once.
        own_kind = np.where(forest.is_categorical[splits], splits + 2, forest.missing_left[splits])
        kinds = pd.MultiIndex.from_arrays([forest.feature[splits], np.nan_to_num(forest.threshold[splits]), own_kind])
        self._test_of_split = kinds.factorize()[0]
        self._tests = splits[np.unique(self._test_of_split, return_index=True)[1]]
        self._test_input = self._inputs[forest.feature[self._tests]]
        self._columns = {column.name: column for column in decider.domain.inputs}
        self._tables = [np.array(pair.points) for pair in decider.domain.plausibility.pairs]
        self._runs: dict[str, Integers] = {}

    @classmethod
    def of(cls, decider: Decider, levers: Sequence[Lever]) -> "TreeSearch | None":
        """None unless the model is one sum of trees, in which no split mixes a movable input with another."""
        model, features = decider.scorer.model, decider.features
        forest, sources = model.forest, model.sources(len(features))
        if forest is None or sources is None or forest.n_outputs > 1 or model.link not in _LINKS:
            return None
        movable = {name for lever in levers for name in lever.touched}
        names = [{features[at] for at in source} for source in sources]
        if any(len(each) > 1 and each & movable for each in names) or not (forest.left != LEAF).any():
            return None
        return cls(decider, forest, [min(each) if len(each) == 1 else None for each in names])

    def search(self, row: pd.DataFrame, score: float, axes: list[Axis], budget: int) -> Found | None:
        """None if the trees do not give this person's score, as where the model applies a link of its own."""
        kept = [self._distinct_moves(row, axis) for axis in axes]
        thin = [axis.keep(moves) for axis, moves in zip(axes, kept, strict=True)]
        rows = rows_at(row, thin, single_moves(thin))
        encoded, starts = self._encode(rows), np.cumsum([0, *map(len, thin)])
        at_home = encoded[thin[0].home]
        if not np.isclose(self._score(self._forest.predict(at_home[None])[0, 0]), score, rtol=1e-4, atol=1e-5):
            return None
        bins = np.array([each.binned(each.read(rows[name])) for name, each in self._columns.items()])
        home, last = homes(thin), np.array([len(axis) - 1 for axis in thin])
        cost = np.array([np.pad(axis.cost, (0, last.max() + 1 - len(axis))) for axis in thin])
        found, complete = [], True
        for allowed in _compatible(set(range(len(thin))), clashes(thin)):
            owners = {name: at for at in allowed for name in thin[at].columns}
            trees, pairs = self._trees(encoded, at_home, starts, owners), self._pairs(bins, home[0], starts, owners)
            forbidden = ~np.isin(np.arange(len(thin)), list(allowed)) & np.eye(len(thin), dtype=bool)
            space = branching.Space(cost, home, last, forbidden[forbidden.any(axis=1)])
            work = branching.Work.of(trees, pairs, space)
            for _ in range(MOST_COUNTERFACTUALS):
                best = home.copy()
                complete &= branching.cheapest(trees, pairs, space, work, budget, best) > 0
                if (best == home).all():
                    break
                found.append([np.flatnonzero(moves)[move] for moves, move in zip(kept, best, strict=True)])
                space = space._replace(forbidden=np.vstack([space.forbidden, best != home]))
        return Found(np.array(found, dtype=np.intp).reshape(-1, len(axes)), complete)

    def _encode(self, rows: pd.DataFrame) -> Matrix:
        return self._decider.scorer.model.encode(self._decider.scorer.prepare(rows))

    @property
    def _swapped(self) -> bool:
        return self._decider.scorer.classes != self._decider.scorer.model_classes

    def _score(self, raw: float) -> float:
        score = float(_LINKS[self._decider.scorer.model.link][1](raw))
        return 1 - score if self._swapped else score

    def _distinct_moves(self, row: pd.DataFrame, axis: Axis) -> Mask:
        """Of each run of moves that neither the trees nor the domain can tell apart, the one nearest to home."""
        lever = axis.lever
        if lever.spread is None:
            return np.ones(len(axis), dtype=bool)
        if any(effect.per_unit is not None for effect in lever.effects):
            runs = self._number_runs(rows_at(row, [axis], single_moves([axis])), list(axis.columns))
        else:
            if lever.column not in self._runs:
                rows = row.take([0] * len(lever.values)).assign(**{lever.column: lever.values})
                self._runs[lever.column] = self._number_runs(rows, [lever.column])
            runs = self._runs[lever.column][axis.origin]
        runs[axis.home] = -1
        differs = runs[1:] != runs[:-1]
        return np.insert(differs, axis.home, True)

    def _number_runs(self, rows: pd.DataFrame, names: list[str]) -> Integers:
        forest, encoded = self._forest, self._encode(rows)
        marks = [each.binned(each.read(rows[name])) for name, each in self._columns.items() if name in names]
        for at in np.flatnonzero(np.isin(self._inputs, names)):
            tests, values = self._tests[forest.feature[self._tests] == at], encoded[:, at]
            ranks = (
                values if forest.is_categorical[tests].any() else np.sort(forest.threshold[tests]).searchsorted(values)
            )
            marks.append(np.where(np.isnan(values), -1, ranks))
        return np.cumsum(np.diff(marks, prepend=0).any(axis=0))

    def _trees(self, encoded: Matrix, at_home: Matrix, starts: Integers, owners: dict[str, int]) -> branching.Trees:
        forest, splits, rule = self._forest, self._splits, self._decider.rule
        test_axis = np.full(len(self._tests), -1)
        for name, axis in owners.items():
            test_axis[self._test_input == name] = axis
        open_tests = np.flatnonzero(test_axis >= 0)
        lefts = np.zeros((len(open_tests), np.diff(starts).max() + 1), dtype=np.int32)
        for axis in set(owners.values()):
            mine = test_axis[open_tests] == axis
            nodes = self._tests[open_tests[mine]]
            values = encoded[starts[axis] : starts[axis + 1], forest.feature[nodes]].T
            goes_left = forest.goes_left(np.broadcast_to(nodes[:, None], values.shape), values)
            lefts[mine, 1 : values.shape[1] + 1] = goes_left.cumsum(axis=1)

        test = np.full(len(forest.left), -1)
        test[splits] = np.where(test_axis >= 0, np.cumsum(test_axis >= 0) - 1, -1)[self._test_of_split]
        went_left = forest.goes_left(self._tests, at_home[forest.feature[self._tests]])[self._test_of_split]
        skip = np.arange(len(forest.left))
        skip[splits] = np.where(
            test[splits] >= 0, splits, np.where(went_left, forest.left[splits], forest.right[splits])
        )
        while not np.array_equal(further := skip[skip], skip):
            skip = further

        sign = -self._decider.harm if self._swapped else self._decider.harm
        link = _LINKS[self._decider.scorer.model.link][0]
        threshold = link(1 - rule.threshold if self._swapped else rule.threshold)
        limit = float(sign * (threshold - forest.intercept[0]) - self._decider.harm * _TIE)
        children = skip[forest.left], skip[forest.right]
        return branching.Trees(
            skip[forest.roots], *children, test, sign * forest.value, limit, test_axis[open_tests], lefts
        )

    def _pairs(self, bins: Integers, home: int, starts: Integers, owners: dict[str, int]) -> branching.Pairs:
        plausibility = self._decider.domain.plausibility
        axis = np.array([owners.get(name, -1) for name in self._columns])
        moves = np.where(axis[:, None] < 0, home, starts[axis, None] + np.arange(np.diff(starts).max()))
        width = max(column.bins for column in self._columns.values())
        points = np.zeros((len(self._tables), width, width), dtype=np.intp)
        for padded, table in zip(points, self._tables, strict=True):
            padded[: table.shape[0], : table.shape[1]] = table
        sides = np.array([(pair.first, pair.second) for pair in plausibility.pairs], dtype=np.intp).reshape(-1, 2)
        by_move = np.take_along_axis(bins, moves.clip(max=bins.shape[1] - 1), axis=1)
        # Splitting on a column that is in no pair would settle nothing.
        axis[~np.isin(np.arange(len(axis)), sides)] = -1
        return branching.Pairs(axis, by_move, sides, points, plausibility.threshold if self._tables else 0)


def _compatible(axes: set[int], pairs: list[tuple[int, int]]) -> Iterator[set[int]]:
    """Sets of axes with no clashing pair, which between them cover every such set."""
    clash = next((pair for pair in pairs if axes.issuperset(pair)), None)
    if clash is None:
        yield axes
        return
    for dropped in clash:
        yield from _compatible(axes - {dropped}, pairs)
