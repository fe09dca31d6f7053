"""Put a finished card in its place for good."""

import os
from pathlib import Path

from governance.evidence.document import Evidence, Files
from governance.portfolio.store import ATTRIBUTIONS_FILE, SCORES_FILE
from governance.records import file_digest
from governance.registry.ledger import Ledger
from governance.workspace import Workspace

CARD_FILE = "card.pdf"
EVIDENCE_FILE = "evidence.json"


def stage_card(folder: Path, evidence: Evidence, pdf: bytes) -> None:
    folder.mkdir()
    for name, content in ((CARD_FILE, pdf), (EVIDENCE_FILE, evidence.canonical())):
        with (folder / name).open("wb") as file:
            file.write(content)
            file.flush()
            # The ledger is about to vouch for these bytes, so they must survive a power cut.
            os.fsync(file.fileno())


def issue_card(evidence: Evidence, card: Path, personal: Path, workspace: Workspace, ledger: Ledger) -> Files:
    """Move the staged folders into place, then record them. A card is issued once the ledger says so."""
    name, version, run = evidence.model.name, evidence.card_version, evidence.lineage.run
    card = workspace.move_in(card, workspace.card_folder(name, version), run)
    personal = workspace.move_in(personal, workspace.personal_folder(name, version), run)
    for file in card.iterdir():
        file.chmod(0o444 & file.stat().st_mode)
    details = {
        "verdict": evidence.verdict,
        "model_version": evidence.model.version,
        "model_identity": evidence.model.identity,
        "mlflow_run": evidence.lineage.mlflow_run,
        "card_sha256": file_digest(card / CARD_FILE),
        "evidence_sha256": file_digest(card / EVIDENCE_FILE),
    }
    ledger.append("card.issued", run, name, details, card_version=version)
    return Files(
        card=card / CARD_FILE,
        evidence=card / EVIDENCE_FILE,
        scores=personal / SCORES_FILE,
        attributions=personal / ATTRIBUTIONS_FILE if evidence.attribution else None,
    )
