"""Explain the portfolio against the whole training set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from governance.attribution import Explainer, explainer
from governance.data.dataset import Dataset
from governance.data.rows import Floats, Integers, sample_positions
from governance.errors import InputError, suggest
from governance.models.served import Scorer
from governance.serving.model import Scored
from governance.spec.audit import AuditSpec

CHUNK_ROWS = 200_000
# However dear the model, the card needs this many rows to say anything.
FEWEST_ROWS = 200
LOCATION = "location"


@dataclass(frozen=True)
class PortfolioAttributions:
    scorer: Scorer
    # The columns behind each player, and the groups among them as the engine names their columns.
    players: dict[str, list[str]]
    groups: dict[str, list[str]]
    # The explained rows, and where they are in the portfolio.
    explained: Scored
    positions: Integers
    # Shapes: (rows, players, outputs), then (rows, outputs) twice. Outputs are in the target's class order.
    values: Floats
    base: Floats
    output: Floats
    # With several classes: the positive one, if there is one.
    focus: int | None
    largest_error: float | None
    solver: str
    exact: bool
    cost_per_row: int


def players_of(features: list[str], spec: AuditSpec) -> dict[str, list[str]]:
    """Unless the audit file says otherwise, coordinates act as one: half a location means nothing."""
    groups = spec.attribution.groups
    if groups is None:
        name = LOCATION if LOCATION not in features else "coordinates"
        groups = {name: spec.coordinates} if spec.geo and set(spec.coordinates) <= set(features) else {}
    owners: dict[str, str] = {}
    for name, columns in groups.items():
        for column in columns:
            if column not in features or owners.setdefault(column, name) != name:
                problem = "is in two groups" if column in owners else "is not an input of the model"
                raise InputError(f"'attribution.groups.{name}': '{column}' {problem}. Remove it there.")
        if name in features and name not in columns:
            raise InputError(f"'attribution.groups.{name}' has the name of an input outside it. Rename the group.")
    players: dict[str, list[str]] = {}
    for column in features:
        players.setdefault(owners.get(column, column), []).append(column)
    for name in (name for step in (spec.causal.ordering if spec.causal else []) for name in step):
        if name not in players and name not in features:
            raise InputError(f"'causal.ordering': '{name}' is not an input of the model.{suggest(name, features)}")
    return players


def audit_explainer(
    scorer: Scorer, background: pd.DataFrame, weights: Floats | None, spec: AuditSpec, rows: int
) -> Explainer:
    """The audit file's method, grouping and scale, for the card and for letters alike."""
    alias = {each.name: each.alias for each in scorer.inputs}
    return explainer(
        scorer.model,
        scorer.prepare(background),
        method=spec.attribution.method,
        scale=spec.attribution.scale,
        groups=_groups(scorer, spec),
        seed=spec.seed,
        background_weights=weights,
        **_method_options(spec, alias, rows),
    )


def _groups(scorer: Scorer, spec: AuditSpec) -> dict[str, list[str]]:
    alias = {each.name: each.alias for each in scorer.inputs}
    players = players_of(list(alias), spec)
    return {name: [alias[column] for column in columns] for name, columns in players.items() if columns != [name]}


def explain_portfolio(dataset: Dataset, scorer: Scorer, portfolio: Scored, spec: AuditSpec) -> PortfolioAttributions:
    settings, weights = spec.attribution, dataset.train.weight if spec.data.weight else None
    players, groups = players_of([each.name for each in scorer.inputs], spec), _groups(scorer, spec)
    engine = audit_explainer(scorer, dataset.train.frame, weights, spec, len(portfolio.rows))
    affordable = (
        max(FEWEST_ROWS, settings.budget // engine.cost_per_row) if engine.cost_per_row else len(portfolio.rows)
    )
    positions = sample_positions(len(portfolio.rows), affordable, spec.seed)
    explained = portfolio if len(positions) == len(portfolio.rows) else portfolio.take(positions)
    frame: pd.DataFrame = explained.rows.frame
    chunks = [
        engine.explain(scorer.prepare(frame.iloc[start : start + CHUNK_ROWS]))
        for start in range(0, len(frame), CHUNK_ROWS)
    ]
    total = output_total(scorer, settings.scale)
    errors = [float(each.standard_errors.max()) for each in chunks if each.standard_errors is not None]
    return PortfolioAttributions(
        scorer=scorer,
        players=players,
        groups=groups,
        explained=explained,
        positions=positions,
        values=scorer.aligned(np.concatenate([each.values for each in chunks])),
        base=scorer.aligned(np.concatenate([np.broadcast_to(each.base, each.output.shape) for each in chunks]), total),
        output=scorer.aligned(np.concatenate([each.output for each in chunks]), total),
        focus=dataset.target.positive,
        largest_error=max(errors, default=None),
        solver=chunks[0].solver,
        exact=all(each.exact for each in chunks),
        cost_per_row=engine.cost_per_row,
    )


def output_total(scorer: Scorer, scale: str) -> float:
    """What the outputs for two classes add up to: log-odds cancel, and probabilities make one."""
    return 0.0 if scale == "raw" and scorer.model.link == "logit" else 1.0


def _method_options(spec: AuditSpec, alias: dict[str, str], rows: int) -> dict[str, Any]:
    if spec.attribution.method in ("interventional", "path"):
        return {"expected_rows": rows}
    if spec.attribution.method not in ("asymmetric", "causal") or spec.causal is None:
        return {}
    options = {
        "ordering": [[alias.get(name, name) for name in step] for step in spec.causal.ordering],
        "confounding": spec.causal.confounding,
        "sampler": spec.attribution.sampler,
    }
    return {name: value for name, value in options.items() if value is not None}
