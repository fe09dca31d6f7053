"""fairness.proxy: does an input, alone or with others, stand in for a protected attribute?"""

from dataclasses import dataclass

import numpy as np

from governance.checks.fairness.comparison import BEYOND_DOUBT, FEWEST_ROWS
from governance.checks.fairness.partition import Partition, require_groups
from governance.checks.fairness.revealing import MOST_LINES, Binned, JointGuess, Sample
from governance.checks.measurement import Audited, Check, Limits, Measurement, NotApplicable, Observation, Topic
from governance.data.rows import Floats, Mask, hold_out
from governance.exhibits import Axis, Exhibit, IntervalChart
from governance.spec.policy import Limit, Rule
from governance.statistics.contrasts import p_above
from governance.statistics.intervals import Normal
from governance.wording import listed

MOST_ROWS = 12_000
MOST_GROUPS = 8
MOST_NAMED = 6
MOST_PLOTTED = 14
# Many sound inputs reveal a group this well, so an alarm has to be significantly above it, and not just above chance.
ORDINARY_AUC = 0.7
ADVICE = "Remove or coarsen the input, or record the legitimate need that it serves."


@dataclass(frozen=True)
class Clue:
    """How well some inputs tell one group from everyone else."""

    columns: list[str]
    group: str
    auc: Normal
    joint: bool = False

    def observe(self, audited: Audited, limits: Limits) -> Observation:
        key = "joint_auc" if self.joint else "auc"
        figure, material = self.auc.estimate(0, 1), self.auc.value > limits[key]
        named = listed([f"“{audited.spec.label(name)}”" for name in self.columns])
        who = f"Together the inputs, above all {named}, reveal" if self.joint else f"{named} reveals"
        return Observation(
            f"{who} who is in “{self.group}” with an AUC of {figure.worded('ratio')}, where 0.5 is guessing and 1 is "
            "certainty.",
            material=material,
            p_value=p_above(self.auc, min(ORDINARY_AUC, limits[key])),
            columns=self.columns,
            figure=figure,
            limit=key,
        )


def measure(audited: Audited, limits: Limits) -> Measurement:
    require_groups(audited)
    spec, train = audited.spec, audited.dataset.train
    # A protected attribute that is an input is a matter for fairness.direct-use.
    names = [name for name in audited.dataset.features if name not in spec.protected]
    if not names:
        raise NotApplicable("There is no input besides the protected attributes.")
    rows = train.sample(MOST_ROWS, spec.seed)
    sample = Sample(hold_out(rows, 0.5, spec.seed, by_class=False), rows.weight / rows.weight.mean())
    inputs = [Binned.of(rows.frame[name]) for name in names]
    partitions = [Partition.of(each, rows, spec.label(each.column)).publishable() for each in audited.groupings]
    groups = [_groups(each) for each in partitions]
    strengths = [
        np.array([[sample.strength(binned, members) for members in each.values()] for binned in inputs])
        for each in groups
    ]
    strongest_first = np.argsort(-np.hstack(strengths).max(axis=1, initial=0), kind="stable")
    joint = JointGuess([inputs[each] for each in strongest_first], sample) if len(inputs) > 1 and any(groups) else None

    topics, plotted = [], list[tuple[Partition, Clue]]()
    for partition, members, strength in zip(partitions, groups, strengths, strict=True):
        clues = _single_clues(inputs, members, strength, sample, limits["auc"]) if members else []
        clues += _joint_clue(joint, members) if joint else []
        topics.append(_topic(audited, partition, clues, limits))
        plotted += [(partition, each) for each in clues]

    method = (
        f"On {len(rows):,} of {len(train):,} {'training ' if audited.attributions else ''}rows, each attribute's "
        f"groups (up to {MOST_GROUPS}, of {FEWEST_ROWS} rows or more) are guessed from each input "
        f"in bins, and from up to {MOST_LINES} at once by a ridge regression with "
        "steps and products. Each guess is learnt on half of the rows and scored on the other half."
    )
    if audited.attributions is None and not spec.data.features:
        method += " The vendor's inputs are not listed in 'data.features', so every other column is taken for one."
    alarming = any(each.material for topic in topics for each in topic.observations)
    return Measurement(topics, method, [_chart(audited, plotted, limits)] if alarming else [])


def _groups(partition: Partition) -> dict[str, Mask]:
    sizes = np.bincount(partition.group)
    largest = [
        each for each in np.argsort(-sizes, kind="stable") if FEWEST_ROWS <= sizes[each] <= sizes.sum() - FEWEST_ROWS
    ]
    # Of two groups, either says all there is to say about the other.
    chosen = largest[-1:] if len(partition) == 2 else largest[:MOST_GROUPS]
    return {partition.names[each]: partition.group == each for each in chosen}


def _single_clues(
    inputs: list[Binned], groups: dict[str, Mask], strength: Floats, sample: Sample, limit: float
) -> list[Clue]:
    """The strongest input, and any other beyond the limit."""
    best, clues = strength.max(axis=1), []
    for place in np.argsort(-best, kind="stable")[: np.clip((best > limit).sum(), 1, MOST_NAMED)]:
        # A small group's chance result must not hide a large group's certain one.
        beyond = np.flatnonzero(strength[place] >= min(limit, best[place]))
        found = [
            Clue([inputs[place].name], name, sample.auc(sample.guess(inputs[place], members), members))
            for name, members in (list(groups.items())[each] for each in beyond)
        ]
        clues.append(max(found, key=_certainty))
    return clues


def _joint_clue(joint: JointGuess, groups: dict[str, Mask]) -> list[Clue]:
    revealed = {name: joint.reveal(members) for name, members in groups.items()}
    clues = [Clue(each[1][:MOST_NAMED], name, each[0], joint=True) for name, each in revealed.items() if each]
    return sorted(clues, key=_certainty)[-1:]


def _certainty(clue: Clue) -> float:
    return clue.auc.value - 3 * clue.auc.error


def _topic(audited: Audited, partition: Partition, clues: list[Clue], limits: Limits) -> Topic:
    observations = [each.observe(audited, limits) for each in clues if not each.joint]
    # Of course all inputs together reveal what one of them does. That matters only while the one is in doubt.
    if not any(each.material and (each.p_value or 0) < BEYOND_DOUBT for each in observations):
        observations += [each.observe(audited, limits) for each in clues if each.joint]
    if not observations:
        observations = [Observation("No two groups are large enough to tell apart.", enough_data=False)]
        return Topic(observations, ADVICE, [partition.column], subject=partition.label)
    strongest = clues[0]
    all_clear = (
        f"No input is beyond the limit. The most telling, “{audited.spec.label(strongest.columns[0])}”, has an AUC of "
        f"{strongest.auc.estimate(0, 1).worded('ratio')}, where 0.5 is guessing"
    )
    all_clear += f"; all together have {clues[-1].auc.estimate(0, 1).worded('ratio')}." if clues[-1].joint else "."
    advice = ADVICE if audited.attributions else "Ask the vendor whether the score uses it, and if so why."
    return Topic(observations, advice, [partition.column], all_clear, partition.label)


def _chart(audited: Audited, clues: list[tuple[Partition, Clue]], limits: Limits) -> Exhibit:
    def source(clue: Clue) -> str:
        return "all inputs" if clue.joint else audited.spec.label(clue.columns[0])

    strongest = sorted(clues, key=lambda each: -each[1].auc.value)[:MOST_PLOTTED]
    return IntervalChart(
        title="How well inputs reveal protected groups",
        caption=f"At 0.5 the inputs say nothing about a group, and at 1 they give it away. The shaded band is within "
        f"the limit for one input; for all together, the limit is {limits['joint_auc']:.2f}.",
        axis=Axis(label="AUC", style="ratio"),
        rows=[(f"{of.label}: {each.group}, from {source(each)}", each.auc.estimate(0, 1)) for of, each in strongest],
        accepted=(0.5, limits["auc"]),
    )


CHECK = Check(
    "fairness.proxy",
    "Proxies",
    Rule(
        alarm="warn",
        limits={
            "auc": Limit(value=0.82, style="ratio", meaning="Highest AUC with which one input reveals a group"),
            "joint_auc": Limit(value=0.9, style="ratio", meaning="Highest AUC with which all inputs reveal a group"),
        },
    ),
    measure,
)
