"""Runs and model versions in MLflow: on SQLite inside the workspace, unless MLFLOW_TRACKING_URI is set."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import unquote, urlparse

import sqlalchemy as sa
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from governance.evidence.document import Evidence
from governance.records import canonical_json
from governance.registry.packaging import Package
from governance.workspace import Workspace

MODEL_FOLDER = "model"
TRACKING_VARIABLE = "MLFLOW_TRACKING_URI"


def tracking_uri(workspace: Workspace) -> str:
    local = sa.URL.create("sqlite", database=str(workspace.mlflow_database))
    return os.environ.get(TRACKING_VARIABLE) or local.render_as_string()


class Tracking:
    """One audit's MLflow run. It uses a client of its own, and leaves MLflow's global state alone."""

    def __init__(self, workspace: Workspace, name: str, run: str) -> None:
        self._workspace, self._name = workspace, name
        uri = tracking_uri(workspace)
        # A server places artifacts itself; a database would put them in the current folder.
        location = None if uri.startswith("http") else (workspace.mlflow_artifacts / name).as_uri()
        # Two processes that create the tables at once crash.
        with workspace.lock("mlflow"):
            if not os.environ.get(TRACKING_VARIABLE):
                # SQLite would ignore the umask, and so lock a team's other accounts out.
                workspace.mlflow_database.touch()
            self._client = MlflowClient(uri, uri)
            experiment = self._client.get_experiment_by_name(name)
            if experiment and experiment.lifecycle_stage == "deleted":
                self._client.restore_experiment(experiment.experiment_id)
            experiment_id = experiment.experiment_id if experiment else self._client.create_experiment(name, location)
        self._run = self._client.create_run(experiment_id, tags={"governance.run": run}).info
        self.run_id: str = self._run.run_id

    def has_version(self, number: int, identity: str) -> bool:
        found = self._client.search_model_versions(f"name = '{self._name}' and tags.identity = '{identity}'")
        return any(int(each.version) == number for each in found)

    def register(self, package: Package) -> int:
        if not self._client.search_registered_models(f"name = '{self._name}'"):
            self._client.create_registered_model(self._name)
        self._client.log_artifacts(self.run_id, str(package.folder), MODEL_FOLDER)
        source, tags = f"{self._run.artifact_uri}/{MODEL_FOLDER}", {"identity": package.identity or ""}
        return int(self._client.create_model_version(self._name, source, self.run_id, tags=tags).version)

    def local_copy(self, path: str = "") -> str | None:
        """Where in the workspace the run's artifacts are; None if they are elsewhere."""
        address = urlparse(self._run.artifact_uri)
        folder = Path(unquote(address.path), path)
        inside = address.scheme in ("", "file") and folder.is_relative_to(self._workspace.root)
        return folder.relative_to(self._workspace.root).as_posix() if inside else None

    def log_results(self, evidence: Evidence, card_folder: Path, figures: Sequence[tuple[str, str]]) -> None:
        now, data = int(time.time() * 1000), evidence.data
        metrics = [
            Metric(name + suffix, value, now, 0)
            for name, estimate in evidence.metrics.items()
            for suffix, value in (("", estimate.value), ("_low", estimate.low), ("_high", estimate.high))
            if value is not None
        ]
        settings: dict[str, object] = {
            "task": evidence.model.task,
            "library": evidence.model.library,
            "seed": evidence.lineage.seed,
        }
        if decision := evidence.model.decision:
            settings |= {"threshold": decision.threshold, "adverse": decision.adverse}
        parameters = [Param(key, str(value)[:6000]) for key, value in (settings | evidence.model.parameters).items()]
        tags = _tags(evidence) | {
            "model_version": str(evidence.model.version),
            "mlflow.runName": f"card {evidence.card_version}",
        }
        self._client.log_batch(self.run_id, metrics, parameters, [RunTag(*tag) for tag in tags.items()])
        source = canonical_json({"uri": data.files[0].name}).decode()
        training = Dataset(data.files[0].name, data.fingerprint[:32], "local", source)
        self._client.log_inputs(self.run_id, [DatasetInput(training, [InputTag("mlflow.data.context", "training")])])
        self._client.log_artifacts(self.run_id, str(card_folder))
        for position, (title, drawing) in enumerate(figures, start=1):
            slug = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:60]
            self._client.log_text(self.run_id, drawing, f"figures/{position:02}-{slug}.svg")

    def finish(self, evidence: Evidence) -> None:
        """Show the verdict on the version. Called only once the ledger holds the card."""
        for key, value in (_tags(evidence) | {"card_run": self.run_id}).items():
            self._client.set_model_version_tag(self._name, str(evidence.model.version), key, value)
        self._client.set_terminated(self.run_id)

    def fail(self) -> None:
        self._client.set_terminated(self.run_id, "FAILED")


def set_champion(workspace: Workspace, name: str, version: int, tags: Mapping[str, str]) -> None:
    client = MlflowClient(tracking_uri(workspace), tracking_uri(workspace))
    for key, value in tags.items():
        client.set_model_version_tag(name, str(version), key, value)
    client.set_registered_model_alias(name, "champion", str(version))


def _tags(evidence: Evidence) -> dict[str, str]:
    return {
        "verdict": evidence.verdict,
        "card_version": str(evidence.card_version),
        "data_fingerprint": evidence.data.fingerprint,
    }
