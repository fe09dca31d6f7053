"""Train a sound model by default: regularised, stopped early, and monotone where that is declared."""

import re
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from governance.data.dataset import Dataset
from governance.data.features import common_categories, is_categorical
from governance.labels import commonest_spellings
from governance.models.encoding import OTHER, Input, encode
from governance.models.training.problem import Fit, Kind, Problem
from governance.spec.audit import AuditSpec

_DIRECTIONS = {"increasing": 1, "decreasing": -1, None: 0}


@dataclass(frozen=True)
class Trained:
    fit: Fit
    inputs: list[Input]


def train(dataset: Dataset, spec: AuditSpec) -> Trained:
    inputs = _learn_inputs(dataset, spec)
    problem = Problem(
        rows=dataset.train,
        inputs=encode(dataset.train.frame, inputs),
        kind=_kind(spec),
        classes=len(dataset.target.classes),
        directions=[_DIRECTIONS[spec.entry(each.name).direction] for each in inputs],
        seed=spec.seed,
    )
    trainer = _trainer(spec)
    return Trained(trainer.fit(problem, trainer.settings(dict(spec.model.params), _kind(spec))), inputs)


def check_settings(spec: AuditSpec) -> None:
    """Refuse a misspelt setting before anything is written."""
    if spec.model.params:
        _trainer(spec).settings(dict(spec.model.params), _kind(spec))


def _trainer(spec: AuditSpec) -> Any:
    # Imported by name, so that an audit loads only the library that it trains with.
    return import_module(f"{__name__}.{spec.model.trainer}_trainer")


def _kind(spec: AuditSpec) -> Kind:
    assert spec.task != "image"
    return "rate" if spec.data.exposure else spec.task


def _learn_inputs(dataset: Dataset, spec: AuditSpec) -> list[Input]:
    inputs: list[Input] = []
    taken: set[str] = set()
    for name in dataset.features:
        alias = re.sub(r'[\[\]<{}:,"\x00-\x1f]', "_", name)
        while alias.replace(" ", "_") in taken:
            alias += "_"
        taken.add(alias.replace(" ", "_"))

        column, categories = dataset.train.frame[name], None
        if is_categorical(column, spec):
            spellings, common = commonest_spellings(column), common_categories(column, dataset.train)
            categories = [spellings[key] for key in common]
            if len(common) < len(spellings) and OTHER not in categories:
                categories.append(OTHER)
        inputs.append(Input(name, alias, categories))
    return inputs
