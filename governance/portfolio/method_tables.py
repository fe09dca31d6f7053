"""What the card adds for one method only: the choice of sampler, direct and indirect effects, and LIME."""

import numpy as np

from governance.data.dataset import Dataset
from governance.exhibits import Cell, Exhibit, Table
from governance.portfolio.attributions import PortfolioAttributions
from governance.portfolio.methods import build_explainer
from governance.portfolio.view import View
from governance.statistics.intervals import mean

MOST_LINES = 12
LIME_ROWS = 200


def method_tables(attributions: PortfolioAttributions, dataset: Dataset, view: View, order: list[int]) -> list[Exhibit]:
    shown = order[:MOST_LINES]
    tables = [*_sampler_table(attributions), *_effects_table(attributions, view, shown)]
    return tables + (_lime_tables(attributions, dataset, view, shown) if view.spec.attribution.method == "lime" else [])


def _sampler_table(attributions: PortfolioAttributions) -> list[Exhibit]:
    sampling = attributions.sampling
    if sampling is None or not sampling.ranking:
        return []
    from governance.attribution.dependent.criterion import HELD_OUT_ROWS, HELD_OUT_SHARE

    held_out = min(HELD_OUT_ROWS, int(sampling.donors * HELD_OUT_SHARE))
    only = " The other samplers need complete numeric inputs." if len(sampling.ranking) == 1 else ""
    table = Table(
        title="Choice of sampler",
        caption="MSEv is the mean squared gap between a row's output and the output that a sampler expects from part "
        f"of that row, on {held_out} training rows that were held out from the samplers. The lowest was chosen. "
        f"It ranks samplers, and its size means nothing else.{only}",
        columns=[("Sampler", "text"), ("MSEv", "number")],
        rows=[[name, loss.estimate(lowest=0)] for name, loss in sampling.ranking.items()],
    )
    return [table]


def _effects_table(attributions: PortfolioAttributions, view: View, shown: list[int]) -> list[Exhibit]:
    values, direct = attributions.values, attributions.direct
    if direct is None:
        return []
    sizes = np.array([attributions.mean_size(part) for part in (direct, values - direct, values)]).round(12)
    table = Table(
        title="Direct and indirect effects",
        caption=f"Mean sizes ({view.scale}). An indirect effect acts through inputs that come later in the ordering, "
        "or beside it in a list without confounding. The ordering is declared, not proven. In each row the two add "
        "up to the contribution; their sizes need not, because they can pull opposite ways.",
        columns=[("Input", "text"), ("Direct", "number"), ("Indirect", "number"), ("Contribution", "number")],
        rows=[[view.labels[at], *sizes[:, at]] for at in shown],
    )
    return [table]


def _lime_tables(attributions: PortfolioAttributions, dataset: Dataset, view: View, shown: list[int]) -> list[Exhibit]:
    scorer, rows = attributions.scorer, attributions.explained.rows.sample(LIME_ROWS, view.spec.seed)
    train, players = dataset.train, attributions.players
    engine = build_explainer(scorer, train.frame, train.weight, players, view.spec, "lime", draws="observed")
    found = engine.explain(scorer.prepare(rows.frame))
    weight = rows.weight if rows.weight.any() else np.ones(len(rows))
    sizes = np.average(np.abs(found.values).mean(axis=2), axis=0, weights=weight)
    shapley = attributions.mean_size(attributions.values)

    def figures(*names: str) -> list[Cell]:
        return [mean(found.extras[name], weight).estimate(highest=1) for name in names]

    weights = Table(
        title="LIME beside the Shapley values",
        caption=f"LIME's linear surrogate was fitted around each of {len(rows)} seeded rows. A weight says how much "
        "higher the output is while the input stays in the row's own quartile or category. The weights do not add "
        "up to the output.",
        columns=[("Input", "text"), ("Share of LIME's weights", "percent"), ("Share of the Shapley values", "percent")],
        rows=[[view.labels[at], sizes[at] / (sizes.sum() or 1), shapley[at] / (shapley.sum() or 1)] for at in shown],
    )
    trust = Table(
        title="How far LIME's surrogates can be trusted",
        caption="Means over the same rows. The fit is R² on the made-up rows around each. Stability is the overlap "
        "of the main inputs between fits with different seeds. For both, 1 is perfect.",
        columns=[("Surrogate", "text"), ("Local fit", "ratio"), ("Stability", "ratio")],
        rows=[
            ["Linear", *figures("local_fit", "stability")],
            ["Small decision tree", *figures("rules_fit", "rules_stability")],
        ],
    )
    return [weights, trust]
