"""Check that a workspace, or a single PDF, is as it was issued, and name whatever is not."""

import hashlib
import json
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from cryptography import x509

from governance.errors import InputError, SetupError
from governance.evidence.document import EVIDENCE_FILE
from governance.records import Record
from governance.registry.ledger import NO_HASH, Entry, Ledger
from governance.registry.relocation import relocate_mlflow
from governance.registry.store import file_digests, folder_of
from governance.signing.keys import read_certificates
from governance.signing.pades import Signed, examine
from governance.wording import counted
from governance.workspace import Workspace

APPROVAL_FILE = "approval.json"
_NAMES = {
    "card.issued": "card",
    "card.approved": "approval",
    "model.registered": "model version",
    "monitoring.issued": "monitoring card",
}


class Problem(Record):
    subject: str
    fault: str


class Verification(Record):
    valid: bool
    checked: list[str]
    problems: list[Problem]


def verify(workspace: Workspace | None, pdf: Path | None = None, certificates: Sequence[Path] = ()) -> Verification:
    """A PDF with `certificates` is checked on its own, unless a workspace is named too. None is the default one."""
    trusted = [each for path in certificates for each in read_certificates(path)]
    if workspace is None and pdf and trusted:
        alone: list[str] = []
        faults = _check_pdf(pdf, None, trusted, alone)
        return Verification(valid=not faults, checked=alone, problems=faults)
    workspace = workspace or Workspace.at(None)
    checked, problems = list[str](), list[Problem]()
    ledger = Ledger(workspace) if workspace.has_ledger() else None
    if ledger:
        # Certificates that come with a PDF speak of that PDF; approvals have signers of their own.
        problems += check_workspace(ledger, [] if pdf else trusted, checked)
        problems += _champions(ledger)
        # Verifying is the first step after a restore. An archive that cannot be written is just as valid.
        with suppress(SetupError):
            relocate_mlflow(workspace)
    elif workspace.has_records():
        problems.append(Problem(subject="The ledger", fault="is missing"))
    elif pdf is None:
        raise InputError(f"{workspace.root} is not a workspace. Pass --workspace, or name a PDF to check.")
    if pdf:
        problems += _check_pdf(pdf, ledger, trusted, checked)
    return Verification(valid=not problems, checked=checked, problems=problems)


def check_workspace(ledger: Ledger, trusted: Sequence[x509.Certificate], checked: list[str]) -> list[Problem]:
    workspace = ledger.workspace
    # Listed before the entries are read, so that a card issued meanwhile does not look unrecorded.
    folders = {path for kind in workspace.VOUCHED for path in (workspace.root / kind).glob("*/[!.]*") if path.is_dir()}
    entries = ledger.entries()
    problems = list(_chain(entries))
    vouching = [entry for entry in entries if entry.kind in _NAMES and entry.hash == entry.content_hash()]
    for entry in vouching:
        problems += _files(entry, workspace)
    for folder in sorted(folders - {workspace.root / entry.facts["folder"] for entry in vouching}):
        fault = "is not recorded: its ledger entry was removed or altered"
        problems.append(Problem(subject=folder.relative_to(workspace.root).as_posix(), fault=fault))

    # The last signed document carries the head of the chain, and so vouches for every entry and file before it.
    signed = [entry for entry in vouching if "signer" in entry.facts]
    for entry in signed:
        problems += _head(entry.facts["head"], entries, _name(entry))
    if signed and (pdf := next(folder_of(signed[-1], workspace).glob("*.pdf"), None)):
        examined = examine(pdf.read_bytes(), trusted or _own_certificates(workspace))
        problems += _signature(examined, _name(signed[-1])) or _against_ledger(pdf, examined, entries)
    checked.append(f"the chain of {len(entries):,} ledger entries")
    checked += [counted(sum(entry.kind == kind for entry in vouching), name) for kind, name in _NAMES.items()]
    return problems


def _champions(ledger: Ledger) -> Iterator[Problem]:
    """MLflow lets anyone move an alias, and whatever serves the model follows it."""
    database = ledger.workspace.mlflow_database
    if not database.is_file():
        return
    intact = (entry for entry in ledger.entries() if entry.hash == entry.content_hash())
    approved = {entry.model: entry.facts["model_version"] for entry in intact if entry.kind == "card.approved"}
    audited = {entry.model for entry in ledger.entries()}
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as store,
    ):
        for name, version in store.execute(
            "SELECT name, version FROM registered_model_aliases WHERE alias = 'champion'"
        ):
            if name in audited and int(version) != approved.get(name):
                fault = f"points to version {version}, which is not the one last approved"
                yield Problem(subject=f"MLflow's champion alias of {name}", fault=fault)


def _name(entry: Entry) -> str:
    if entry.kind == "model.registered":
        return f"Model version {entry.facts['model_version']} of {entry.model}"
    if entry.kind == "monitoring.issued":
        return f"Monitoring card {entry.facts['number']} of {entry.model}"
    card = f"{entry.card_version or entry.facts['card_version']} of {entry.model}"
    return f"Card {card}" if entry.kind == "card.issued" else f"The approval of card {card}"


def _chain(entries: list[Entry]) -> Iterator[Problem]:
    position, previous = 0, NO_HASH
    for entry in entries:
        subject = f"Ledger entry {entry.position}"
        if entry.position != position + 1:
            gap = (
                f"entry {position + 1}"
                if entry.position == position + 2
                else f"entries {position + 1} to {entry.position - 1}"
            )
            yield Problem(subject="The ledger", fault=f"has lost {gap}")
        elif entry.previous_hash != previous:
            yield Problem(subject=subject, fault=f"does not follow from entry {position}: one of the two was replaced")
        if entry.hash != entry.content_hash():
            yield Problem(subject=subject, fault="was altered")
        position, previous = entry.position, entry.hash


def _files(entry: Entry, workspace: Workspace) -> Iterator[Problem]:
    expected: dict[str, str] = entry.facts["files"]
    found = {entry.facts["folder"]: file_digests(folder_of(entry, workspace))}
    if copy := entry.facts.get("copy"):
        found[copy] = file_digests(workspace.root / copy)
    elif address := entry.facts.get("remote_copy"):
        found[address] = _remote_digests(address, workspace)
    for folder, digests in found.items():
        # MLflow's folder for a card also holds its figures, and the model.
        extra = digests.keys() if entry.kind == "model.registered" or folder == entry.facts["folder"] else ()
        for name in sorted({*expected, *extra}):
            if digests.get(name) != expected.get(name):
                fault = "is missing" if name not in digests else "was altered" if name in expected else "was added"
                yield Problem(subject=f"{_name(entry)}: {folder}/{name}", fault=fault)


def _remote_digests(address: str, workspace: Workspace) -> dict[str, str]:
    # MLflow takes seconds to import, and a workspace with its own store does not need it.
    from governance.registry.fetching import download

    with tempfile.TemporaryDirectory() as folder:
        try:
            return file_digests(download(address, workspace, Path(folder)))
        except InputError:
            return {}


def _head(head: dict[str, object], entries: list[Entry], holder: str) -> list[Problem]:
    found = next((entry for entry in entries if entry.position == head["position"]), None)
    if found and found.hash == head["hash"]:
        return []
    fault = "was rewritten at or before" if found else "no longer has"
    return [Problem(subject="The ledger", fault=f"{fault} entry {head['position']}, which this carries: {holder}")]


def _own_certificates(workspace: Workspace) -> list[x509.Certificate]:
    return [each for path in sorted(workspace.keys.glob("certificate-*.pem")) for each in read_certificates(path)]


def _signature(signed: Signed, subject: str) -> list[Problem]:
    if signed.fault:
        return [Problem(subject=subject, fault=signed.fault)]
    if not signed.trusted:
        fault = f"is intact, but its signer is not trusted ({signed.signer}). Pass their certificate with --certificate"
        return [Problem(subject=subject, fault=fault)]
    return []


def _check_pdf(
    pdf: Path, ledger: Ledger | None, trusted: Sequence[x509.Certificate], checked: list[str]
) -> list[Problem]:
    if not pdf.is_file():
        raise InputError(f"{pdf}: no such file. Check the path.")
    own = _own_certificates(ledger.workspace) if ledger else []
    signed = examine(pdf.read_bytes(), trusted or own)
    checked.append(f"the signature of {pdf.name}" + (f" ({signed.signer})" if signed.signer else ""))
    problems = _signature(signed, pdf.name)
    if ledger and not signed.fault:
        problems += _against_ledger(pdf, signed, ledger.entries())
    return problems


def _against_ledger(pdf: Path, signed: Signed, entries: list[Entry]) -> list[Problem]:
    """A signed card or approval shows where the ledger stood, so it exposes a ledger that was cut or rewritten."""
    attachments = signed.attachments or {}
    if EVIDENCE_FILE in attachments:
        head = json.loads(attachments[EVIDENCE_FILE])["lineage"]["ledger_head"]
    elif APPROVAL_FILE in attachments:
        head = json.loads(attachments[APPROVAL_FILE])["ledger_head"]
    else:
        return []
    problems = _head(head, entries, pdf.name)
    digests = {
        hashlib.sha256(content).hexdigest() for content in (pdf.read_bytes(), attachments.get(EVIDENCE_FILE)) if content
    }
    intact = (entry for entry in entries if entry.kind in _NAMES and entry.hash == entry.content_hash())
    if not any(digests <= set(entry.facts["files"].values()) for entry in intact):
        fault = f"does not record {pdf.name}: its tail was cut off, or the PDF comes from another workspace"
        problems.append(Problem(subject="The ledger", fault=fault))
    return problems
