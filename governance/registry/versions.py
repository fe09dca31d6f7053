"""The workspace's own copy of each model version, which scores rows without importing MLflow."""

import json
from dataclasses import dataclass
from pathlib import Path

from governance.errors import InputError, SetupError, suggest
from governance.models.served import SETTINGS_FILE, Scorer
from governance.records import file_digest
from governance.registry.ledger import Entry, Ledger
from governance.serving.version import VersionRecord
from governance.workspace import Workspace


@dataclass(frozen=True)
class Version:
    name: str
    number: int
    # Whether a sign-off made this version the champion.
    approved: bool
    folder: Path
    record: VersionRecord

    def scorer(self, *, trust_code: bool = False) -> Scorer:
        if not (self.folder / SETTINGS_FILE).is_file():
            raise InputError(
                f"Version {self.number} of {self.name} cannot score rows: it is a vendor's score or a function, "
                "or its model holds people's rows and was not stored. Audit a model file instead."
            )
        return Scorer.load(self.folder, trust_code=trust_code)


def file_digests(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


def keep_version(package: Path, name: str, number: int, run: str, workspace: Workspace, ledger: Ledger) -> None:
    """Move a packaged model into the workspace, unless that version is there already."""
    if number in _registered(ledger.entries(name)):
        return
    folder = workspace.move_in(package, workspace.model_folder(name, number), run)
    ledger.append("model.registered", run, name, {"model_version": number, "files": file_digests(folder)})


def open_version(workspace: Workspace, name: str, number: int | None = None) -> Version:
    """By default the champion, or without one the version of the latest card. Altered files are refused."""
    ledger = Ledger.existing(workspace)
    entries = ledger.entries(name)
    cards = [entry for entry in entries if entry.kind == "card.issued"]
    if not cards:
        hint = suggest(name, {entry.model for entry in ledger.entries()}) or " Run its audit first."
        raise InputError(f"{workspace.root} has no card for a model called '{name}'.{hint}")
    approvals = [entry for entry in entries if entry.kind == "card.approved"]
    champion = _model_version(approvals[-1]) if approvals else None
    number = number or champion or _model_version(cards[-1])
    registered = _registered(entries)
    if number not in registered:
        raise InputError(f"{name} has no version {number}. Its versions are: {', '.join(map(str, registered))}.")
    folder = workspace.model_folder(name, number)
    record = VersionRecord.read(folder) if file_digests(folder) == registered[number] else None
    if record is None:
        raise SetupError(f"The files in {folder} are not those that were registered. Restore them from a backup.")
    return Version(name, number, number == champion, folder, record)


def _model_version(entry: Entry) -> int:
    return int(json.loads(entry.details)["model_version"])


def _registered(entries: list[Entry]) -> dict[int, dict[str, str]]:
    return {
        _model_version(entry): json.loads(entry.details)["files"]
        for entry in entries
        if entry.kind == "model.registered"
    }
