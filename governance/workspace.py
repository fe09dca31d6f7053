"""The folder that holds everything an audit stores. Naming a path here creates nothing."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout

from governance.errors import InputError

VARIABLE = "GOVERNANCE_WORKSPACE"
DEFAULT = Path("governance-workspace")


@dataclass(frozen=True)
class Workspace:
    root: Path
    # The folders whose contents the ledger vouches for, each with a subfolder per model.
    VOUCHED: ClassVar = ("cards", "models", "approvals")

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None) -> "Workspace":
        return cls(Path(path or os.environ.get(VARIABLE) or DEFAULT).expanduser().resolve())

    def create(self) -> None:
        try:
            (self.root / "locks").mkdir(parents=True, exist_ok=True)
            self.personal.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{self.root} cannot be a workspace: {error.strerror}. Choose another with --workspace."
            ) from None

    def lock(self, name: str) -> FileLock:
        """The system releases it when its holder dies, so a killed run blocks nobody."""
        return FileLock(self.root / "locks" / f"{name}.lock")

    def is_running(self, run: str) -> bool:
        try:
            with self.lock(f"run-{run}").acquire(blocking=False):
                return False
        except Timeout:
            return True

    def staging(self, run: str) -> Path:
        return self.root / f".staging-{run}"

    def personal_staging(self, run: str) -> Path:
        return self.personal / f".staging-{run}"

    def clear_run(self, run: str) -> None:
        for folder in (self.staging(run), self.personal_staging(run)):
            shutil.rmtree(folder, ignore_errors=True)
        Path(self.lock(f"run-{run}").lock_file).unlink(missing_ok=True)

    @property
    def keys(self) -> Path:
        return self.root / "keys"

    @property
    def ledger(self) -> Path:
        return self.root / "ledger.db"

    @property
    def mlflow_database(self) -> Path:
        return self.root / "mlflow.db"

    @property
    def mlflow_artifacts(self) -> Path:
        return self.root / "mlflow"

    @property
    def prefect(self) -> Path:
        return self.root / "prefect"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def personal(self) -> Path:
        """The one place that holds people's rows, and so the one that erasure has to reach."""
        return self.root / "personal"

    def card_folder(self, name: str, card_version: int) -> Path:
        return self.root / "cards" / name / f"v{card_version}"

    def model_folder(self, name: str, version: int) -> Path:
        return self.root / "models" / name / f"v{version}"

    def personal_folder(self, name: str, card_version: int) -> Path:
        return self.personal / name / f"v{card_version}"
