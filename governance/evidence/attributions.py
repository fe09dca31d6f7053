"""What the card says about the attributions: aggregates only."""

import numpy as np

from governance.data.dataset import Dataset
from governance.evidence.document import AttributionFacts, Importance
from governance.exhibits import Axis, BarChart, Exhibit
from governance.portfolio.attributions import PortfolioAttributions
from governance.portfolio.beeswarm import beeswarm
from governance.portfolio.composites import composites
from governance.portfolio.interactions import interaction_table
from governance.portfolio.view import View
from governance.privacy import SMALLEST_GROUP
from governance.serving.model import ServedModel
from governance.serving.scoring import Scores
from governance.spec.audit import AuditSpec
from governance.wording import counted, number

MOST_SHOWN = 15
FEWEST_PEOPLE = 4 * SMALLEST_GROUP

_CONDITIONAL = "How much does knowing each input change the expected score, given how the inputs go together?"
QUESTIONS = {
    "interventional": "How much does each input move the score, compared with a value from another row?",
    "path": "How much does each input move the score, if unknown inputs follow the trees' own counts?",
    "asymmetric": "How much does each input move the score, if declared causes are credited before their effects?",
    "causal": "How much would setting each input move the score, directly and through its declared effects?",
}


def summarise(
    attributions: PortfolioAttributions, dataset: Dataset, model: ServedModel, scores: Scores, spec: AuditSpec
) -> AttributionFacts:
    view = View.of(attributions, model, spec, probabilities=scores.are_probabilities)
    weight = attributions.explained.rows.weight
    sizes = np.average(np.abs(attributions.values).mean(axis=2), axis=0, weights=weight if weight.any() else None)
    order = [int(player) for player in np.argsort(-sizes, kind="stable")]
    names, enough = list(attributions.players), len(view.values) >= FEWEST_PEOPLE
    importance = [
        Importance(
            player=names[at],
            label=view.labels[at],
            mean_absolute=sizes[at],
            share=sizes[at] / (sizes.sum() or 1),
        )
        for at in (order if len(view.values) >= SMALLEST_GROUP else [])
    ]
    exhibits: list[Exhibit] = [_importance_chart(importance, view)] if importance else []
    if enough:
        exhibits += [
            beeswarm(view, order[:MOST_SHOWN]),
            *composites(view, scores.rule.threshold if scores.rule else None),
        ]
        exhibits += interaction_table(attributions, view)
    return AttributionFacts(
        method=spec.attribution.method,
        question=QUESTIONS.get(spec.attribution.method, _CONDITIONAL),
        scale=view.scale,
        solver=attributions.solver,
        exact=attributions.exact,
        rows=len(attributions.positions),
        background_rows=len(dataset.train),
        groups={name: columns for name, columns in attributions.players.items() if columns != [name]},
        notes=_notes(attributions, dataset, view, spec, enough=enough),
        importance=importance,
        exhibits=exhibits,
    )


def _importance_chart(importance: list[Importance], view: View) -> BarChart:
    bars = [(each.label, each.share) for each in importance[:MOST_SHOWN]]
    if rest := importance[MOST_SHOWN:]:
        bars.append(
            (
                counted(len(rest), "other input") if rest[1:] else rest[0].label,
                sum(each.share for each in rest),
            )
        )
    return BarChart(
        title="Which inputs matter most",
        caption="Each input's share of all contributions, whichever way they push"
        + (", over all classes." if view.shown_class else "."),
        axis=Axis(label="Share of the mean absolute contribution", style="percent"),
        bars=bars,
    )


def _notes(
    attributions: PortfolioAttributions, dataset: Dataset, view: View, spec: AuditSpec, *, enough: bool
) -> list[str]:
    explained, total = len(attributions.positions), len(dataset.portfolio)
    against = (
        "the trees' own counts" if spec.attribution.method == "path" else f"all {len(dataset.train):,} training rows"
    )
    notes = [f"All {total:,} rows of the portfolio were explained, against {against}."]
    if explained < total:
        notes = [
            f"A seeded sample of {explained:,} of the portfolio's {total:,} rows was explained, against {against}. "
            f"A row costs up to {attributions.cost_per_row:,} predictions, and 'attribution.budget' is "
            f"{spec.attribution.budget:,}."
        ]
    if attributions.exact:
        notes.append("The values are exact.")
    else:
        error = attributions.largest_error
        notes.append(
            "The values are estimates" + (f", with standard errors of at most {number(error, 2)}." if error else ".")
        )
    if view.shown_class:
        notes.append(f"The beeswarm and the waterfalls show class {view.shown_class}.")
    if not enough:
        notes.append(
            f"With fewer than {FEWEST_PEOPLE} {view.unit}, no beeswarm or waterfall is drawn: it would expose them."
        )
    return notes
