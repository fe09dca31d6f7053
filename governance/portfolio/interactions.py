"""The pairs of inputs that act together most strongly."""

import numpy as np

from governance.attribution import Players
from governance.attribution.interactions import interaction_strengths
from governance.exhibits import Exhibit, Table
from governance.portfolio.attributions import PortfolioAttributions
from governance.portfolio.view import View

ROWS = 200
MOST_PAIRS = 5


def interaction_table(attributions: PortfolioAttributions, view: View) -> list[Exhibit]:
    """Nothing for a model without trees, or without interactions."""
    scorer = attributions.scorer
    rows = attributions.explained.rows.sample(ROWS, view.spec.seed)
    frame = scorer.prepare(rows.frame)
    players = Players.of(scorer.model, list(frame.columns), attributions.groups)
    if scorer.model.forest is None or players.of_encoded(scorer.model) is None:
        return []
    strengths = interaction_strengths(scorer.model, frame, groups=attributions.groups).to_numpy()
    first, second = np.triu_indices(len(strengths), k=1)
    # Each pair's effect is split between its two cells.
    pairs = 2 * strengths[first, second]
    strongest = [at for at in np.argsort(-pairs, kind="stable")[:MOST_PAIRS] if pairs[at] > 1e-6 * strengths.sum()]
    table = Table(
        title="Inputs that act together",
        caption="The mean size of what a pair adds beyond its two separate effects, on the model's raw scale, and "
        f"its share of all effects. Shapley interaction values by the trees' own counts, on {len(rows)} seeded rows.",
        columns=[("Input", "text"), ("Together with", "text"), ("Mean size", "number"), ("Share", "percent")],
        rows=[
            [view.labels[first[at]], view.labels[second[at]], pairs[at], pairs[at] / strengths.sum()]
            for at in strongest
        ],
    )
    return [table] if strongest else []
