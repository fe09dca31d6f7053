"""How often explainers ask about impossible rows, what the model says there, and what that does to attributions."""

import math
from dataclasses import dataclass

from governance.checks.manifold.chains import Chains, pooled, ranked_players, run_chains, shares
from governance.checks.manifold.probes import SPLICES, Asked, draw_probes, score_style
from governance.checks.measurement import Audited
from governance.data.rows import Floats, Mask
from governance.exhibits import Cell, Estimate, Exhibit, Table
from governance.privacy import SMALLEST_GROUP
from governance.statistics.intervals import Share, ratio_of_sums
from governance.wording import Style, percent

# Ten made-up rows could all stem from one person; this many cannot.
FEWEST_QUERIES = 5 * SMALLEST_GROUP
SHOWN_PLAYERS = 5


@dataclass(frozen=True)
class Questioned:
    exhibits: list[Exhibit]
    method: str
    limits_of_use: list[str]


def question_explainers(audited: Audited) -> Questioned:
    probes = audited.once(draw_probes)
    if len(probes.background) < 2 * SMALLEST_GROUP:
        return Questioned([], "The people are too few to show what explainers would ask.", [])
    outside = {name: ~audited.domain.assess(each.frame).inside for name, each in probes.by_explainer.items()}
    exhibits: list[Exhibit] = [_queries(audited, probes.by_explainer, outside)]
    method, limits_of_use = probes.describe(audited.spec.seed), []
    if refused := sum(each.refused for each in probes.by_explainer.values()):
        method += f" The model gave no score for {refused:,} of them, which are left out."

    players = pooled(ranked_players(audited))
    if outside[SPLICES].any():
        limit = (
            f"Of the rows that SHAP makes up by splicing real ones, {percent(outside[SPLICES].mean())} are implausible."
        )
        chains = run_chains(audited, players) if len(players) > 1 else None
        if chains and chains.values().prod(axis=2).sum() > 0:
            table, moved = _attributions(chains, [label for label, _ in players])
            exhibits.append(table)
            limit += f" Leaving them out {moved}."
            method += (
                f" Attributions were {chains.describe()}. In {percent(1 - chains.inside.any(axis=3).mean())} of "
                "coalitions no query was plausible, so all were kept."
            )
        limits_of_use.append(limit)
    return Questioned(exhibits, method, limits_of_use)


def _queries(audited: Audited, asked: dict[str, Asked], outside: dict[str, Mask]) -> Table:
    rule, style = audited.scores.rule, score_style(audited)

    def means(values: Floats, implausible: Mask) -> list[Cell]:
        return [
            float(values[which].mean()) if which.sum() >= FEWEST_QUERIES else None
            for which in (~implausible, implausible)
        ]

    def line(name: str) -> list[Cell]:
        score, implausible = audited.model.score(asked[name].predictions), outside[name]
        adverse = means(rule.is_adverse(score).astype(float), implausible) if rule else []
        return [name, Share.of(implausible).estimate() if len(score) else None, *means(score, implausible), *adverse]

    decisions: list[tuple[str, Style]] = [("Adverse inside", "percent"), ("Adverse outside", "percent")]
    return Table(
        title="What explainers ask the model",
        caption="The share of each explainer's queries that lie outside the domain of use, and the model's mean answer "
        f"inside and outside it. A mean of under {FEWEST_QUERIES} queries is not shown.",
        columns=[
            ("Explainer", "text"),
            ("Outside", "percent"),
            ("Score inside", style),
            ("Score outside", style),
            *(decisions if rule else []),
        ],
        rows=[line(name) for name in asked],
    )


def _attributions(chains: Chains, labels: list[str]) -> tuple[Table, str]:
    usual, plausible = chains.values(), chains.values(chains.inside)
    moved = f"moves a row's attributions by {_distance(usual, plausible).worded('percent')} of their size"
    table = Table(
        title="Attributions from plausible rows alone",
        caption=f"The leading inputs' estimated shares of all contributions. Leaving out implausible queries {moved}.",
        columns=[("Input", "text"), ("From all queries", "percent"), ("From plausible queries", "percent")],
        rows=[list(line) for line in zip(labels[:SHOWN_PLAYERS], shares(usual), shares(plausible), strict=False)],
    )
    return table, moved


def _distance(usual: Floats, other: Floats) -> Estimate:
    """Relative, as a root mean square. Multiplying two independent estimates leaves out their sampling noise."""
    squared = ratio_of_sums((other - usual).prod(axis=2).sum(axis=1), usual.prod(axis=2).sum(axis=1)).estimate()
    return Estimate(**{name: math.sqrt(max(0.0, end)) for name, end in squared})
