"""The types of the evidence document. It holds aggregates, never a person's identifier or row."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import JsonValue

from governance.checks.findings import CheckRecord, Finding, Verdict
from governance.exhibits import Estimate, Exhibit
from governance.records import Record, canonical_json
from governance.spec.policy import Policy
from governance.wording import Style


class Statement(Record):
    """A fact about the set-up, and who stands behind it."""

    text: str
    standing: Literal["declared", "assumed", "computed"]


class DecisionFacts(Record):
    threshold: float
    adverse: Literal["high", "low"]
    assumed: bool


class ModelFacts(Record):
    name: str
    version: int
    # Equal for two versions only if the model, its inputs, its contract and its decision rule are.
    identity: str
    reused: bool
    stored: bool
    task: str
    origin: str
    library: str | None
    description: str
    parameters: dict[str, JsonValue]
    features: list[str]
    classes: list[str]
    score: Statement
    decision: DecisionFacts | None
    rule: Statement


class FileFacts(Record):
    role: str
    name: str
    sha256: str
    rows: int
    notes: list[str]


class ColumnFacts(Record):
    name: str
    label: str
    roles: list[str]
    content: str
    missing: float
    direction: str | None


class DataFacts(Record):
    rows: int
    training_rows: int
    test_rows: int
    portfolio_rows: int
    fingerprint: str
    files: list[FileFacts]
    split: str
    notes: list[str]
    columns: list[ColumnFacts]


class Importance(Record):
    player: str
    label: str
    mean_absolute: float
    share: float


class AttributionFacts(Record):
    method: str
    question: str
    scale: str
    solver: str
    exact: bool
    rows: int
    background_rows: int
    groups: dict[str, list[str]]
    notes: list[str]
    importance: list[Importance]
    exhibits: list[Exhibit]


class Headline(Record):
    label: str
    style: Style
    figure: Estimate


class Lineage(Record):
    run: str
    mlflow_run: str
    seed: int
    audit_file_sha256: str
    policy_sha256: str
    libraries: dict[str, str]


class Files(Record):
    card: Path
    evidence: Path
    scores: Path
    # None for a vendor's score.
    attributions: Path | None


class Evidence(Record):
    format: Literal[1] = 1
    card_version: int
    issued_at: datetime
    verdict: Verdict
    model: ModelFacts
    data: DataFacts
    metrics: dict[str, Estimate]
    headlines: list[Headline]
    findings: list[Finding]
    checks: list[CheckRecord]
    # The number of significance tests that the correction for multiple testing covered.
    tests: int
    attribution: AttributionFacts | None
    # What a reader must know before relying on the card: assumptions, and declarations that had no effect.
    caveats: list[str]
    limits_of_use: list[str]
    declarations: dict[str, str]
    policy: Policy
    lineage: Lineage
    # Where this run put things. Not stored: a workspace can move.
    files: Files | None = None

    def canonical(self) -> bytes:
        return canonical_json(self.model_dump(mode="json", exclude={"files"}))
