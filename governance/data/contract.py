"""The data contract: what the training rows and the dictionary say that later data should look like."""

from dataclasses import dataclass
from typing import Literal

from governance.data.dataset import Dataset
from governance.data.features import common_categories, is_categorical
from governance.data.tables import is_numeric
from governance.labels import label_key, label_keys
from governance.privacy import coarse_range
from governance.records import Record
from governance.spec.audit import AuditSpec


class Clause(Record):
    """One expectation of one column."""

    column: str
    rule: Literal["present", "range", "values"]
    # A declared clause comes from the dictionary; any other was learnt from the training rows.
    declared: bool = False
    low: float | None = None
    high: float | None = None
    values: list[str] = []
    # The share of training rows that break a learnt clause: gaps, and categories too rare to be stored.
    usual_share: float = 0.0


class Contract(Record):
    training_rows: int
    clauses: list[Clause]


@dataclass(frozen=True)
class ClauseResult:
    clause: Clause
    rows: int
    broken: int


@dataclass(frozen=True)
class Validation:
    contract: Contract
    # By set of rows, such as "test".
    results: dict[str, list[ClauseResult]]


def draw_contract(dataset: Dataset, spec: AuditSpec) -> Contract:
    frame = dataset.train.frame
    clauses = []
    for name in dict.fromkeys(filter(None, [*dataset.features, *spec.protected, spec.model.score])):
        column, entry = frame[name], spec.entry(name)
        clauses.append(Clause(column=name, rule="present", usual_share=column.isna().mean()))
        if is_categorical(column, spec):
            if entry.values is None and (values := common_categories(column, dataset.train)):
                rare = column.notna() & ~label_keys(column).isin(values)
                clauses.append(Clause(column=name, rule="values", values=values, usual_share=rare.mean()))
        elif is_numeric(column) and column.notna().any():
            low, high = coarse_range(float(column.min()), float(column.max()))
            clauses.append(Clause(column=name, rule="range", low=low, high=high))
    return Contract(training_rows=len(frame), clauses=clauses + declared_clauses(spec))


def declared_clauses(spec: AuditSpec) -> list[Clause]:
    clauses = []
    for name, entry in spec.dictionary.items():
        if entry.values is not None:
            values = sorted({label_key(code) for code in entry.values})
            clauses.append(Clause(column=name, rule="values", declared=True, values=values))
        if entry.range is not None and entry.range != (None, None):
            clauses.append(Clause(column=name, rule="range", declared=True, low=entry.range[0], high=entry.range[1]))
    return clauses
