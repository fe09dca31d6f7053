"""Runs and model versions in MLflow: on SQLite inside the workspace, unless MLFLOW_TRACKING_URI is set."""

import os
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from governance.evidence.document import Evidence
from governance.records import canonical_json, file_digest
from governance.registry.packaging import Package
from governance.workspace import Workspace

MODEL_FOLDER = "model"
TRACKING_VARIABLE = "MLFLOW_TRACKING_URI"


@dataclass(frozen=True)
class Registered:
    version: int
    reused: bool


def tracking_uri(workspace: Workspace) -> str:
    local = sa.URL.create("sqlite", database=str(workspace.mlflow_database))
    return os.environ.get(TRACKING_VARIABLE) or local.render_as_string()


class Tracking:
    """One audit's MLflow run. It uses a client of its own, and leaves MLflow's global state alone."""

    def __init__(self, workspace: Workspace, name: str, run: str) -> None:
        self._name = name
        uri = tracking_uri(workspace)
        # A server places artifacts itself; a database would put them in the current folder.
        location = None if uri.startswith("http") else (workspace.mlflow_artifacts / name).as_uri()
        # Two processes that create the tables at once crash.
        with workspace.lock("mlflow"):
            self._client = MlflowClient(uri, uri)
            experiment = self._client.get_experiment_by_name(name)
            if experiment and experiment.lifecycle_stage == "deleted":
                self._client.restore_experiment(experiment.experiment_id)
            experiment_id = experiment.experiment_id if experiment else self._client.create_experiment(name, location)
        self._run = self._client.create_run(experiment_id, tags={"governance.run": run}).info
        self.run_id: str = self._run.run_id

    def register(self, package: Package) -> Registered:
        """The version with this identity, if its model file is intact; otherwise a new one."""
        if not self._client.search_registered_models(f"name = '{self._name}'"):
            self._client.create_registered_model(self._name)
        if package.identity:
            query = f"name = '{self._name}' and tags.identity = '{package.identity}'"
            for found in sorted(self._client.search_model_versions(query), key=lambda each: -int(each.version)):
                if found.run_id and self._is_intact(found.run_id, found.tags, package):
                    return Registered(int(found.version), reused=True)
        self._client.log_artifacts(self.run_id, str(package.folder), MODEL_FOLDER)
        tags = {
            "identity": package.identity,
            "model_sha256": package.model_file and file_digest(package.model_file),
        }
        created = self._client.create_model_version(
            self._name,
            f"{self._run.artifact_uri}/{MODEL_FOLDER}",
            self.run_id,
            tags={key: value for key, value in tags.items() if value},
        )
        return Registered(int(created.version), reused=False)

    def _is_intact(self, run_id: str, tags: Mapping[str, str], package: Package) -> bool:
        if package.model_file is None:
            return True
        with tempfile.TemporaryDirectory() as folder:
            try:
                path = self._client.download_artifacts(run_id, f"{MODEL_FOLDER}/{package.model_file.name}", folder)
            except (MlflowException, OSError):
                return False
            return file_digest(Path(path)) == tags.get("model_sha256")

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


def _tags(evidence: Evidence) -> dict[str, str]:
    return {
        "verdict": evidence.verdict,
        "card_version": str(evidence.card_version),
        "data_fingerprint": evidence.data.fingerprint,
    }
