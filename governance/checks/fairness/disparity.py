"""fairness.disparity: do protected groups get the favourable decision equally often?"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from governance.checks.measurement import (
    Audited,
    Check,
    Limits,
    Measurement,
    NotApplicable,
    Observation,
    Topic,
)
from governance.data.groups import UNKNOWN, Grouping
from governance.data.rows import Mask
from governance.exhibits import Axis, Cell, Estimate, Exhibit, IntervalChart, Table
from governance.privacy import SMALLEST_GROUP
from governance.serving.model import Scored
from governance.spec.policy import Limit, Rule
from governance.statistics.intervals import Share, gap, p_differ, ratio
from governance.wording import counted, percent

FEWEST_ROWS = 30


@dataclass(frozen=True)
class Comparison:
    """One group's rate of one decision, beside the reference group's."""

    group: str
    reference: str
    # None for the favourable decision.
    predicted_class: str | None
    rows: int
    rate: Share
    reference_rate: Share
    enough_data: bool

    @property
    def name(self) -> str:
        return self.group + (f": class {self.predicted_class}" if self.predicted_class else "")

    @property
    def ratio(self) -> Estimate | None:
        return None if self.group == self.reference else ratio(self.rate, self.reference_rate)

    @property
    def evenness(self) -> float:
        """The smaller rate over the larger: the reference group may itself be the one that is worse off."""
        low, high = sorted((self.rate.value, self.reference_rate.value))
        return low / high if high else 1.0


def measure(audited: Audited, limits: Limits) -> Measurement:
    if not audited.groupings:
        raise NotApplicable("No protected attribute is named under 'protected', so fairness was not measured.")
    populations = {"test rows": audited.scores.test}
    if audited.dataset.portfolio_is_separate:
        populations["portfolio"] = audited.scores.portfolio

    topics, tables = [], list[Exhibit]()
    plotted: dict[str, list[tuple[str, Estimate]]] = {where: [] for where in populations}
    for grouping in audited.groupings:
        label, observations = audited.spec.label(grouping.column), list[Observation]()
        for where, scored in populations.items():
            if grouping.column not in scored.rows.frame:
                continue
            comparisons, withheld = _compare(audited, grouping, scored)
            observations += _observe(where, comparisons, withheld, limits)
            tables += [_table(label, where, comparisons, withheld)] if comparisons else []
            plotted[where] += [
                (f"{label}: {each.name}", each.ratio)
                for each in comparisons
                if each.ratio and each.enough_data and not each.predicted_class
            ]
        observations.sort(key=lambda each: not each.enough_data)
        advice = "Find the inputs that carry the gap, and justify it or choose a less discriminatory model."
        all_clear = f"No group differs materially. {observations[0].statement}"
        topics.append(Topic(observations, advice, [grouping.column], all_clear, label))

    method = (
        f"Measured on the {' and the '.join(populations)}, in full. Each group is compared with the reference group "
        "(the largest, unless declared) in both directions, by a score test. Rates have Wilson's interval, gaps "
        f"Newcombe's, and ratios Donner and Zou's. A group of fewer than {FEWEST_ROWS} rows is not judged, and one "
        f"of fewer than {SMALLEST_GROUP} people is not shown."
    )
    charts = [_chart(where, rows, limits["ratio"]) for where, rows in plotted.items() if rows]
    return Measurement(topics, method, charts + tables)


def _compare(audited: Audited, grouping: Grouping, scored: Scored) -> tuple[list[Comparison], int]:
    """The comparisons for every group that may be shown, and the number of groups that may not."""
    rows, groups = scored.rows, grouping.assign(scored.rows.frame)
    present = rows.weight > 0
    members = {str(name): (groups == name).to_numpy() & present for name in groups[present].unique().sort_values()}
    shown = {name: mask for name, mask in members.items() if len(np.unique(rows.person[mask])) >= SMALLEST_GROUP}
    if not shown:
        return [], len(members)
    largest = max(shown, key=lambda name: (name != UNKNOWN, rows.weight[shown[name]].sum()))
    reference = grouping.reference if grouping.reference in shown else largest

    decisions: dict[str | None, Mask] = {None: scored.decision == 0}
    if audited.scores.rule is None:
        classes = audited.dataset.target.classes
        decisions = {classes[each]: scored.decision == each for each in np.unique(scored.decision)}
    comparisons = []
    for predicted_class, hits in decisions.items():
        rates = {name: Share.of(hits[mask], rows.weight[mask]) for name, mask in shown.items()}
        for name, rate in rates.items():
            enough = min(rate.rows, rates[reference].rows) >= FEWEST_ROWS - 1e-6
            size = int(shown[name].sum())
            comparisons.append(Comparison(name, reference, predicted_class, size, rate, rates[reference], enough))
    return comparisons, len(members) - len(shown)


def _observe(where: str, comparisons: list[Comparison], withheld: int, limits: Limits) -> Iterator[Observation]:
    others = [each for each in comparisons if each.group != each.reference]
    for each in sorted(others, key=lambda each: each.evenness):
        if not each.enough_data:
            yield Observation(f"Too few rows to compare “{each.group}” with “{each.reference}”.", enough_data=False)
            continue
        decision = f"are put in class {each.predicted_class}" if each.predicted_class else "get the favourable decision"
        in_ratio = f", a ratio of {each.ratio.worded('ratio')}" if each.ratio else ""
        # A rare class has an extreme ratio over a handful of people, so its gap has to be large as well.
        wide = not each.predicted_class or abs(each.rate.value - each.reference_rate.value) > limits["class_gap"]
        yield Observation(
            f"In the {where}, {percent(each.rate.value)} of “{each.group}” {decision} against "
            f"{percent(each.reference_rate.value)} of “{each.reference}”{in_ratio}.",
            material=wide and each.evenness < limits["ratio"],
            p_value=p_differ(each.rate, each.reference_rate),
            figure=each.ratio,
            limit="ratio",
        )
    if withheld:
        statement = f"{counted(withheld, 'group')} of fewer than {SMALLEST_GROUP} people could not be judged."
        yield Observation(statement, enough_data=False)
    elif not others:
        yield Observation(f"The {where} show one group only, so nothing can be compared.", enough_data=False)


def _table(label: str, where: str, comparisons: list[Comparison], withheld: int) -> Exhibit:
    def line(each: Comparison) -> list[Cell]:
        if each.group == each.reference:
            return [f"{each.name} (reference)", each.rows, each.rate.estimate(), None, None]
        return [each.name, each.rows, each.rate.estimate(), gap(each.rate, each.reference_rate), each.ratio]

    left_out = f" Left out: {counted(withheld, 'group')} of fewer than {SMALLEST_GROUP} people." if withheld else ""
    return Table(
        title=f"Decisions by {label}, in the {where}",
        caption=f"Gap and ratio are against the reference group.{left_out}",
        columns=[
            ("Group", "text"),
            ("Rows", "count"),
            ("In this class" if comparisons[0].predicted_class else "Favourable", "percent"),
            ("Gap, points", "points"),
            ("Ratio", "ratio"),
        ],
        rows=[line(each) for each in comparisons],
    )


def _chart(where: str, rows: list[tuple[str, Estimate]], limit: float) -> Exhibit:
    accepted = (limit, 1 / limit) if limit else None
    band = f" The shaded band, {limit:.2f} to {1 / limit:.2f}, is within the limit." if limit else ""
    return IntervalChart(
        title=f"Favourable decisions against the reference group, in the {where}",
        caption="At 1, a group gets the favourable decision as often as its reference group. "
        f"Lines are 95% intervals.{band}",
        axis=Axis(label="Ratio of favourable rates", style="ratio"),
        rows=rows,
        accepted=accepted,
    )


CHECK = Check(
    "fairness.disparity",
    "Outcomes by group",
    Rule(
        alarm="warn",
        limits={
            "ratio": Limit(
                value=0.8,
                style="ratio",
                origin="convention",
                meaning="Lowest ratio of two groups' favourable rates",
            ),
            "class_gap": Limit(value=0.05, meaning="With several classes, the gap that must be exceeded as well"),
        },
    ),
    measure,
)
