"""monitoring.attributions: do the same inputs drive the scores, as strongly and in the same direction?"""

from dataclasses import dataclass

import numpy as np

from governance.checks.measurement import Limits, Measurement, Observation, Topic
from governance.checks.stability.comparisons import Population
from governance.exhibits import Table
from governance.monitoring.monitored import Monitored
from governance.portfolio.attributions import PortfolioAttributions
from governance.spec.policy import Limit, Rule
from governance.statistics.contrasts import difference, p_not
from governance.statistics.intervals import Normal
from governance.wording import percent

CODE, TITLE = "monitoring.attributions", "Stability of the attributions"
RULE = Rule(
    alarm="warn",
    limits={
        "shift": Limit(
            value=0.2, style="number", meaning="Largest move of a mean contribution, in the output's standard deviation"
        ),
        "share": Limit(value=0.05, meaning="Largest change in an input's share of all contributions"),
    },
)
MOST_SHOWN = 10


@dataclass(frozen=True)
class Contribution:
    # One for each output.
    means: list[Normal]
    share: Normal


def measure(monitored: Monitored, limits: Limits) -> Measurement:
    after, before = monitored.require_model(), monitored.reference.attributions
    assert before is not None
    weight = before.explained.rows.weight
    spreads = [float(np.cov(each, aweights=weight, ddof=0)) ** 0.5 or 1.0 for each in before.output.T]
    shifts, shares, observations = {}, {}, []
    for (player, columns), old, new in zip(after.players.items(), *map(_contributions, (before, after)), strict=True):
        label = monitored.spec.label(player)
        moves = map(difference, new.means, old.means)
        scaled = [Normal(move.value / by, move.error / by) for move, by in zip(moves, spreads, strict=True)]
        shift, change = max(scaled, key=lambda each: abs(each.value)), difference(new.share, old.share)
        shifts[player], shares[player] = shift.estimate(), (old.share.value, new.share.value)
        observations += [
            Observation(
                f"The mean contribution of {label} has moved by {shift.estimate().worded('index')} standard "
                f"deviations of the output; the limit is {limits['shift']:.2f}.",
                material=abs(shift.value) > limits["shift"],
                # The largest of several classes' moves was picked.
                p_value=min(1.0, len(scaled) * p_not(shift, 0)),
                screening=True,
                columns=columns,
                figure=shift.estimate(),
                limit="shift",
            ),
            Observation(
                f"{label} makes up {percent(new.share.value)} of all contributions, against "
                f"{percent(old.share.value)} in the training rows.",
                material=abs(change.value) > limits["share"],
                p_value=p_not(change, 0),
                screening=True,
                columns=columns,
                figure=change.estimate(),
                limit="share",
            ),
        ]
    observations.sort(key=lambda each: -abs(each.figure.value) / (limits[each.limit or ""] or 1) if each.figure else 0)
    shown = sorted(shifts, key=lambda player: -abs(shifts[player].value))[:MOST_SHOWN]
    table = Table(
        title="The contributions that moved most",
        caption="The move of each input's mean contribution since training, in standard deviations of the model's "
        "output, and its share of all contributions by size.",
        columns=[("Input", "text"), ("Move", "index"), ("Share in training", "percent"), ("Share now", "percent")],
        rows=[[monitored.spec.label(player), shifts[player], *shares[player]] for player in shown],
    )
    method = (
        f"Contributions by the {after.method} method against the training rows, for {len(after.positions):,} of the "
        f"{len(monitored.dataset.test):,} monitored rows and {len(before.positions):,} of the "
        f"{len(monitored.dataset.train):,} training rows. Any sample is seeded."
    )
    advice = "Find why these inputs act differently. The reasons that customers are given change with them."
    all_clear = f"No contribution has changed beyond both its limit and chance. {observations[0].statement}"
    return Measurement([Topic(observations, advice, all_clear=all_clear)], method, [table], shifts)


def _contributions(attributions: PortfolioAttributions) -> list[Contribution]:
    side, sizes = Population("", attributions.explained), np.abs(attributions.values).mean(axis=2)
    weight, total = side.rows.weight, sizes.sum(axis=1)
    # A ratio of sums is a mean of each row's own share, weighted by that row's total.
    own = np.divide(sizes, total[:, None], out=np.zeros_like(sizes), where=total[:, None] > 0)
    return [
        Contribution(
            [side.average(output, weight) for output in attributions.values[:, at].T],
            side.average(own[:, at], weight * total if total.any() else weight),
        )
        for at in range(sizes.shape[1])
    ]
