"""Advice for one person. Whichever search proposes it, the real model and the real domain have the last word."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from governance.data.rows import Integers, Mask
from governance.records import Record
from governance.subjects.counterfactuals.axes import Axis, axes_of, cheapest_different, costs, rows_at
from governance.subjects.counterfactuals.exact import TreeSearch
from governance.subjects.counterfactuals.levers import Lever
from governance.subjects.counterfactuals.scanning import scan
from governance.subjects.decider import Decider
from governance.subjects.values import Value, plain

# A count rather than a time, so that the same person always gets the same letter.
MOST_BOXES = 100_000

# "smallest" and "none_exists" are proven. "found" and "ran_out" are what an unfinished search gives instead.
Search = Literal["smallest", "found", "none_exists", "ran_out", "nothing_changeable", "outside_domain", "not_needed"]


class Counterfactual(Record):
    # Every input that would differ, by an action or as its effect.
    changes: dict[str, Value]
    actions: list[str]
    score: float
    cost: float


class Adviser:
    def __init__(self, decider: Decider, levers: list[Lever], boxes: int = MOST_BOXES) -> None:
        self._decider, self._levers, self._boxes = decider, levers, boxes
        self._trees = TreeSearch.of(decider, levers) if levers else None
        # A home that stays where it is stays on land, and looking that up takes as long as the search.
        moves_house = any(lever.touched & set(decider.domain.coordinates) for lever in levers)
        self._domain = decider.domain if moves_house else decider.domain.model_copy(update={"coordinates": []})

    def advise(self, row: pd.DataFrame, score: float) -> tuple[Search, list[Counterfactual]]:
        """For one row that lies in the domain and whose score is adverse."""
        if not self._levers:
            return "nothing_changeable", []
        person = row.iloc[0].to_dict()
        if not (axes := axes_of(self._levers, person)):
            return "none_exists", []
        found = self._trees.search(row, score, axes, self._boxes) if self._trees else None
        points = cheapest_different(axes, found.points) if found else np.empty((0, len(axes)), dtype=np.intp)
        advice, complete = self._confirmed(row, person, axes, points), bool(found and found.complete)
        if not found or len(advice) < len(points) or not (complete or advice):

            def succeeds(tried: Integers) -> Mask:
                return self._judge(rows_at(row, axes, tried))[0]

            points, complete = scan(axes, succeeds, points[succeeds(points)] if len(points) else points)
            advice = self._confirmed(row, person, axes, points)
        if advice:
            return "smallest" if complete else "found", advice
        return "none_exists" if complete else "ran_out", []

    def _judge(self, rows: pd.DataFrame) -> tuple[Mask, list[float]]:
        scores = self._decider.score(rows)
        return ~self._decider.rule.is_adverse(scores) & self._domain.assess(rows).inside, scores.tolist()

    def _confirmed(
        self, row: pd.DataFrame, person: dict[Any, Any], axes: list[Axis], points: Integers
    ) -> list[Counterfactual]:
        if not len(points):
            return []
        confirmed = []
        judged = zip(points, costs(axes, points), *self._judge(rows_at(row, axes, points)), strict=True)
        for point, cost, succeeds, score in judged:
            moved = [(axis, move) for axis, move in zip(axes, point, strict=True) if move != axis.home]
            after = {name: plain(values[move]) for axis, move in moved for name, values in axis.columns.items()}
            changes = {name: value for name, value in after.items() if value != plain(person[name])}
            if succeeds:
                actions = [axis.lever.column for axis, _ in moved]
                confirmed.append(Counterfactual(changes=changes, actions=actions, score=score, cost=cost))
        return confirmed
