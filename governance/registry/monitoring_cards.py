"""Issue monitoring cards, and read issued ones. They are numbered apart from the model's audit cards."""

from pathlib import Path

from governance.evidence.document import EVIDENCE_FILE
from governance.monitoring.document import MonitoringEvidence
from governance.registry.cards import CARD_FILE, read_vouched
from governance.registry.ledger import Entry, Ledger
from governance.registry.store import commit_folder
from governance.workspace import Workspace


def monitoring_entries(ledger: Ledger, name: str) -> list[Entry]:
    return [entry for entry in ledger.entries(name) if entry.kind == "monitoring.issued"]


def latest_monitoring(ledger: Ledger, name: str, model_version: int | None = None) -> MonitoringEvidence | None:
    """By default on any version of the model."""
    for entry in reversed(monitoring_entries(ledger, name)):
        if model_version in (None, entry.facts["model_version"]):
            return MonitoringEvidence.model_validate_json(read_vouched(ledger, entry, EVIDENCE_FILE))
    return None


def monitoring_folder(workspace: Workspace, name: str, number: int) -> Path:
    return workspace.root / "monitoring" / name / f"v{number}"


def stage_monitoring_card(folder: Path, evidence: MonitoringEvidence, pdf: bytes) -> None:
    folder.mkdir()
    (folder / CARD_FILE).write_bytes(pdf)
    (folder / EVIDENCE_FILE).write_bytes(evidence.canonical())


def issue_monitoring_card(evidence: MonitoringEvidence, staged: Path, ledger: Ledger, copy: str | None) -> Path:
    """`copy` is MLflow's folder for the run, where that lies inside the workspace."""
    name, lineage = evidence.model.name, evidence.lineage
    place = monitoring_folder(ledger.workspace, name, evidence.card_version)
    details = {
        "number": evidence.card_version,
        "verdict": evidence.verdict,
        "model_version": evidence.model.version,
        "data_sha256": evidence.data.sha256,
        "mlflow_run": lineage.mlflow_run,
        "copy": copy,
        "head": lineage.ledger_head,
        "signer": evidence.signatory.sha256,
    }
    commit_folder(ledger, staged, place, "monitoring.issued", lineage.run, name, details)
    return place
