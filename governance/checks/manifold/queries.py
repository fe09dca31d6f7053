"""manifold.queries: which rows lie outside the domain of use, among the real ones and those that explainers make up?"""

import math

import numpy as np

from governance.checks.manifold.explainers import question_explainers
from governance.checks.manifold.probes import real_rows
from governance.checks.measurement import Audited, Check, Limits, Measurement, NotApplicable, Observation, Topic
from governance.data.rows import Mask
from governance.domain.guard import REASONS, Assessment, Domain
from governance.domain.plausibility import REJECTED_SHARE
from governance.domain.rules import parse_rule
from governance.exhibits import Cell, Exhibit, Table
from governance.privacy import SMALLEST_GROUP
from governance.spec.policy import Limit, Rule
from governance.statistics.intervals import Share
from governance.wording import Style, counted, percent

FEWEST_ROWS = 30
MOST_BLAMED = 3
DOMAIN_ADVICE = "Send these rows to a person, or retrain on rows like them. `governance score` marks each one."
RULE_ADVICE = "Correct the rows at their source, or the rule if such rows can exist."


def measure(audited: Audited, limits: Limits) -> Measurement:
    dataset, domain = audited.dataset, audited.domain
    if not domain.rules:
        audited.require_model()
    topics, methods, limits_of_use = [], [], []
    exhibits: list[Exhibit] = []
    if domain.inputs:
        populations = {"test": dataset.test, "portfolio": dataset.portfolio}
        assessed = {name: domain.assess(rows.frame) for name, rows in populations.items()}
        # The portfolio is by default all rows, most of which the domain was learnt from.
        judged = ["portfolio", "test"] if dataset.portfolio_is_separate else ["test"]
        observations = [_outside(name, assessed[name], domain, limits["outside"]) for name in judged]
        explainers = question_explainers(audited)
        topics.append(Topic(observations, DOMAIN_ADVICE))
        shown = {name: each for name, each in assessed.items() if populations[name].people >= SMALLEST_GROUP}
        exhibits += [*([_counts(shown)] if shown else []), *explainers.exhibits]
        methods += [_describe(domain), explainers.method]
        outside = ~assessed["portfolio"].inside
        limits_of_use = [
            f"The model's domain of use excludes {outside.sum():,} of {counted(len(outside), 'portfolio row')} "
            f"({percent(outside.mean())}). Scores for such rows are extrapolations.",
            *explainers.limits_of_use,
        ]
    if domain.rules:
        topic, table = _rules(audited, limits["broken"])
        topics.append(topic)
        exhibits.append(table)
        methods.append("Every row was held against the declared rules. An empty cell breaks none.")
    if not topics:
        raise NotApplicable("No input is a number or a category, so no domain of use can be learnt.")
    return Measurement(topics, " ".join(methods), exhibits, limits_of_use=limits_of_use)


def _outside(name: str, assessment: Assessment, domain: Domain, limit: float) -> Observation:
    outside = ~assessment.inside
    share, allowed = Share.of(outside), min(1.0, domain.usual_share + limit)
    counts = np.bincount(assessment.cause[outside], minlength=1)
    leading = [
        assessment.causes[at]
        for at in np.argsort(-counts, kind="stable")[:MOST_BLAMED]
        if counts[at] > counts.max() / 2
    ]
    material, enough = share.value > allowed, len(outside) >= FEWEST_ROWS
    mostly = f" The commonest reason is “{leading[0].describe()}”." if material else ""
    return Observation(
        f"{share.estimate().worded('percent')} of the {name} rows lie outside the model's domain of use, against "
        f"{percent(domain.usual_share)} of its training rows; the limit is {100 * limit:g} points more."
        + (mostly if enough else " The rows are too few to judge."),
        material=material,
        p_value=share.p_above(allowed),
        enough_data=enough,
        columns=[column for cause in leading for column in cause.columns],
        figure=share.estimate(),
        limit="outside",
    )


def _counts(assessed: dict[str, Assessment]) -> Table:
    def line(label: str, masks: list[Mask]) -> list[Cell]:
        return [label, *(cell for mask in masks for cell in (int(mask.sum()), Share.of(mask).estimate()))]

    columns: list[tuple[str, Style]] = [("Reason", "text")]
    for name in assessed:
        columns += [(f"{name.capitalize()} rows", "count"), ("Share", "percent")]
    found = {reason: [each.because(reason) for each in assessed.values()] for reason in REASONS}
    return Table(
        title="Real rows outside the domain of use",
        caption="Each row is counted once, whatever its weight, under the first reason that applies. Reasons that "
        "never apply are left out.",
        columns=columns,
        rows=[
            *(line(reason.capitalize(), masks) for reason, masks in found.items() if any(map(np.any, masks))),
            line("Any reason", [~each.inside for each in assessed.values()]),
        ],
    )


def _rules(audited: Audited, limit: float) -> tuple[Topic, Table]:
    observations = []
    lines: list[list[Cell]] = []
    for where, rows in real_rows(audited).items():
        for rule in map(parse_rule, audited.domain.rules):
            broken, testable = rule.broken(rows.frame), int(rule.testable(rows.frame).sum())
            if not testable:
                empty = f"“{rule.text}” cannot be tested: its columns are empty in the {where}."
                observations.append(Observation(empty, enough_data=False))
                lines.append([rule.text, where, None, None])
                continue
            share = Share(broken.sum() / testable, testable)
            observations.append(
                Observation(
                    f"“{rule.text}” is broken by {broken.sum():,} of {testable:,} {where} ({percent(share.value)}); "
                    f"the limit is {percent(limit)}.",
                    # Every row was read, and a rule says what cannot happen, so nothing is left to chance.
                    material=share.value > limit,
                    columns=list(rule.columns),
                    figure=share.estimate(),
                    limit="broken",
                )
            )
            figures: list[Cell] = [int(broken.sum()), share.estimate()] if testable >= SMALLEST_GROUP else [None, None]
            lines.append([rule.text, where, *figures])
    observations.sort(key=lambda each: -each.figure.value if each.figure else math.inf)
    table = Table(
        title="Declared rules",
        caption="Shares are of the rows that are filled enough for the rule to be tested.",
        columns=[("Rule", "text"), ("Among", "text"), ("Broken by", "count"), ("Share", "percent")],
        rows=lines,
    )
    return Topic(observations, RULE_ADVICE, subject="Rules"), table


def _describe(domain: Domain) -> str:
    learnt = domain.plausibility
    plausible = (
        f"tables of {counted(len(learnt.pairs), 'pair')} of related inputs. These were fitted to "
        f"{learnt.learnt_from:,} training rows, and set to reject {percent(REJECTED_SHARE)} of "
        f"{learnt.calibrated_on:,} others"
        if learnt.pairs
        else "nothing on combinations of inputs, because the training rows are too few or show no two to be related"
    )
    return f"The domain of use holds the inputs' ranges and categories, any declared rules and coast, and {plausible}."


CHECK = Check(
    "manifold.queries",
    "The domain of use",
    Rule(
        alarm="warn",
        limits={
            "outside": Limit(value=0.1, meaning="Largest share of rows outside the domain, beyond that in training"),
            "broken": Limit(value=0.01, meaning="Largest share of rows that break a declared rule"),
        },
    ),
    measure,
)
