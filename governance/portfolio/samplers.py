"""How an audit sets up the sampler of a method that respects dependence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from governance.data.dataset import Dataset
from governance.data.rows import sample_positions
from governance.models.served import Scorer
from governance.portfolio.methods import Lineup, engine_groups, named_sampler, not_numbers
from governance.spec.audit import AuditSpec
from governance.statistics.intervals import Normal

DRAWS = 128
MOST_COLUMNS = 32
# Each further player doubles the conditional distributions to learn, so they are then learnt from fewer rows.
FEW_PLAYERS, DONORS_FOR_FEW, DONORS_FOR_MANY = 8, 25_000, 5_000
HELD_OUT_ROWS, FEWEST_HELD_OUT = 200, 10


@dataclass(frozen=True)
class Sampling:
    sampler: str
    options: dict[str, Any]
    # With `auto`: each candidate's MSEv, best first, and the rows that it was measured on.
    ranking: dict[str, Normal]
    held_out_rows: int


def choose_sampling(dataset: Dataset, scorer: Scorer, players: Lineup, spec: AuditSpec) -> Sampling | None:
    if (sampler := named_sampler(spec)) is None:
        return None
    donors = DONORS_FOR_FEW if len(players) <= FEW_PLAYERS else DONORS_FOR_MANY
    options: dict[str, Any] = {"samples": DRAWS, "max_background": donors, "max_columns": MOST_COLUMNS}
    if sampler != "auto":
        return Sampling(sampler, options, {}, 0)

    from governance.attribution.dependent import SAMPLERS, msev

    background, held = dataset.train, dataset.test.sample(HELD_OUT_ROWS, spec.seed)
    if dataset.test is background:
        chosen = sample_positions(len(background), min(HELD_OUT_ROWS, len(background) // 4), spec.seed)
        background, held = background.take(~np.isin(np.arange(len(background)), chosen)), background.take(chosen)
    if len(held) < FEWEST_HELD_OUT:
        return Sampling("ctree", options, {}, 0)
    # The winner has to cope with the whole portfolio, and not only with the rows that it is compared on.
    candidates = ["ctree"] if not_numbers(dataset, spec, scorer.model) else SAMPLERS
    table = msev(
        scorer.model,
        scorer.prepare(held.frame),
        scorer.prepare(background.frame),
        candidates,
        spec.attribution.scale,
        engine_groups(scorer, players),
        spec.seed,
        background.weight if spec.data.weight else None,
        **options,
    )
    ranking = {name: Normal(each.value, each.standard_error) for name, each in table.items()}
    return Sampling(next(iter(ranking)), options, ranking, len(held))
