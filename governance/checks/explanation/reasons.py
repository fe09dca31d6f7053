"""Whether two explanations of the same rows give the same main reasons.

Ranks are never compared, because two inputs of nearly equal weight swap places under any change at all.
"""

from dataclasses import dataclass

import numpy as np

from governance.checks.explanation.study import Cast
from governance.checks.measurement import Observation
from governance.data.rows import Floats
from governance.exhibits import Cell, Table
from governance.statistics.intervals import Share, effective_rows
from governance.wording import listed

MOST_REASONS = 3
MOST_BLAMED = 3
DEFINITION = (
    f"A row's main reasons are its {MOST_REASONS} largest contributions, as far as they reach half of the largest. "
    "One is lost if it changes sign, or if its size relative to the row's largest falls by more than half."
)


@dataclass(frozen=True)
class Comparison:
    lost: Share
    same_first: float
    # The leading players behind most of the lost reasons, the worst first.
    blamed: list[int]

    @classmethod
    def of(cls, first: Floats, second: Floats, cast: Cast, weight: Floats) -> "Comparison":
        """How the main reasons in `first` fare in `second`. Merged players are never a reason."""
        first, second = (_relative(values[:, cast.places]) for values in (first, second))
        rank = np.argsort(np.argsort(-np.abs(first), axis=1, kind="stable"), axis=1)
        main = (rank < MOST_REASONS) & (np.abs(first) >= 0.5)
        lost = main & (np.sign(first) * second < np.abs(first) / 2)
        # Each row counts once, however many main reasons it has.
        by_player = weight @ (lost / np.maximum(main.sum(axis=1, keepdims=True), 1)) / weight.sum()
        worst = np.argsort(-by_player, kind="stable")[:MOST_BLAMED]
        same_first = np.abs(first).argmax(axis=1) == np.abs(second).argmax(axis=1)
        return cls(
            # A mean of fractions varies less than a share of hits, so Wilson's interval errs on the wide side.
            Share(min(1.0, float(by_player.sum())), effective_rows(weight)),
            Share.of(same_first, weight).value,
            [int(at) for at in worst if by_player[at] > by_player.max() / 2],
        )

    def observation(self, opening: str, cast: Cast, limit: float, key: str) -> Observation:
        material = self.lost.value > limit
        above_all = f", above all {listed([f'“{cast.labels[at]}”' for at in self.blamed])}" if material else ""
        return Observation(
            f"{opening} {self.lost.estimate().worded('percent')} of the main reasons{above_all}.",
            material=material,
            p_value=self.lost.p_above(limit),
            columns=[name for at in self.blamed for name in cast.columns[at]],
            figure=self.lost.estimate(),
            limit=key,
        )


def comparison_table(title: str, heading: str, comparisons: dict[str, Comparison]) -> Table:
    rows: list[list[Cell]] = [[name, each.lost.estimate(), each.same_first] for name, each in comparisons.items()]
    return Table(
        title=title,
        caption="A main reason is lost if it reverses or loses over half its weight. The last column is not judged: "
        "near-ties swap places.",
        columns=[(heading, "text"), ("Main reasons lost", "percent"), ("Same first reason", "percent")],
        rows=rows,
    )


def _relative(values: Floats) -> Floats:
    largest = np.abs(values).max(axis=1, keepdims=True)
    return np.asarray(values / np.where(largest > 0, largest, 1))
