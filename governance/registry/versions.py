"""The workspace's own copy of each model version, which scores rows without importing MLflow."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from governance.errors import InputError, SetupError, TamperingError
from governance.models.served import SETTINGS_FILE, Scorer
from governance.registry.history import sign_offs
from governance.registry.ledger import Entry, Ledger
from governance.registry.store import commit_folder, file_digests, folder_of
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
                f"Version {self.number} of {self.name} cannot score rows: it is a vendor's score, a function or an "
                "image classifier, or its model holds people's rows and was not stored. Audit a model file instead."
            )
        return Scorer.load(self.folder, trust_code=trust_code)


def reusable_version(ledger: Ledger, name: str, identity: str | None) -> Entry | None:
    """The latest version with this identity whose files, and MLflow's copies in the workspace, are intact."""
    for entry in reversed(_registered(ledger, name).values()):
        if identity and entry.facts["identity"] == identity:
            copies = [ledger.workspace.root / entry.facts["copy"]] if entry.facts.get("copy") else []
            if all(
                file_digests(each) == entry.facts["files"] for each in (folder_of(entry, ledger.workspace), *copies)
            ):
                return entry
    return None


def last_version(ledger: Ledger, name: str) -> int:
    return max(_registered(ledger, name), default=0)


def keep_version(
    package: Path, name: str, number: int, run: str, ledger: Ledger, details: Mapping[str, object]
) -> Entry:
    if number in _registered(ledger, name):
        raise SetupError(
            f"MLflow has issued version {number} of {name} a second time, so it is not the store that this "
            "workspace has used so far. Restore that store, or correct MLFLOW_TRACKING_URI."
        )
    place = ledger.workspace.model_folder(name, number)
    commit_folder(ledger, package, place, "model.registered", run, name, {"model_version": number, **details})
    return _registered(ledger, name)[number]


def open_version(workspace: Workspace, name: str, number: int | None = None) -> Version:
    """By default the champion, or without one the version of the latest card. Altered files are refused."""
    ledger = Ledger.existing(workspace)
    latest, approvals = ledger.cards(name)[-1], sign_offs(ledger, name)
    champion = approvals[-1].model_version if approvals else None
    number = number or champion or int(latest.facts["model_version"])
    registered = _registered(ledger, name)
    if number not in registered:
        raise InputError(f"{name} has no version {number}. Its versions are: {', '.join(map(str, registered))}.")
    folder = folder_of(registered[number], workspace)
    record = VersionRecord.read(folder) if file_digests(folder) == registered[number].facts["files"] else None
    if record is None:
        raise TamperingError(f"The files in {folder} are not those that were registered. Restore them from a backup.")
    return Version(name, number, number == champion, folder, record)


def _registered(ledger: Ledger, name: str) -> dict[int, Entry]:
    return {entry.facts["model_version"]: entry for entry in ledger.entries(name, "model.registered")}
