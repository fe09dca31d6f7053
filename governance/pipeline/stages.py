"""The stages of an audit, in order. The caller decides how each is run, for example as a Prefect task."""

import shutil
import tempfile
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

from governance.checks.measurement import Audited
from governance.data.contract import Validation
from governance.evidence.assembly import Issue, assemble
from governance.evidence.attributions import summarise
from governance.evidence.document import AttributionFacts, Evidence
from governance.pipeline import analysis
from governance.pipeline.intake import Intake
from governance.portfolio.store import write_attributions, write_scores
from governance.records import digest
from governance.registry.cards import issue_card, stage_card
from governance.registry.ledger import Ledger
from governance.registry.packaging import package_model
from governance.registry.tracking import Tracking
from governance.registry.versions import keep_version
from governance.report.card import render_card
from governance.serving.model import ServedModel
from governance.serving.scoring import Scores
from governance.workspace import Workspace

T = TypeVar("T")


class Runner(Protocol):
    def __call__(self, stage: str, work: Callable[[], T], /) -> T: ...


def run_directly(stage: str, work: Callable[[], T], /) -> T:
    return work()


class Audit:
    """One run. Until its last stage, nothing that it writes is visible outside the ledger and MLflow."""

    def __init__(self, intake: Intake, workspace: Workspace) -> None:
        self._intake, self._workspace = intake, workspace
        self._spec = intake.spec
        self._run = uuid.uuid4().hex
        self._personal = workspace.personal / f".{self._run}"
        self._tracking: Tracking | None = None
        workspace.create()
        self._ledger = Ledger(workspace)

    def run(self, runner: Runner = run_directly) -> Evidence:
        fixed_before = {
            "audit_file_sha256": self._intake.audit_file_sha256,
            "policy_sha256": digest(self._intake.policy),
        }
        self._ledger.append("run.started", self._run, self._spec.name, fixed_before)
        self._personal.mkdir()
        try:
            with tempfile.TemporaryDirectory(dir=self._workspace.root, prefix=".staging-") as staging:
                evidence = self._stages(runner, Path(staging))
        except BaseException as error:
            self._record_failure(error)
            raise
        finally:
            shutil.rmtree(self._personal, ignore_errors=True)
        return evidence

    def _stages(self, runner: Runner, staging: Path) -> Evidence:
        validation = runner("Validate the data", lambda: analysis.validate(self._intake))
        model, scores = runner(
            "Train the model" if self._spec.model.trainer else "Score the rows",
            lambda: analysis.serve(self._intake),
        )
        audited, summary = runner("Explain the portfolio", lambda: self._explain(validation, model, scores))
        judgement = runner("Run the checks", lambda: analysis.run_checks(self._intake, audited))
        # Runs of one model take turns from here, so that its versions are issued in order and without gaps.
        with self._workspace.lock(f"model-{self._spec.name}"):
            tracking, issue = runner("Register the model", lambda: self._register(audited, staging / "model"))
            evidence = assemble(audited, judgement, summary, self._intake.policy, issue)
            runner("Render the card", lambda: self._render(evidence, tracking, staging / "card"))
            return runner("Record the card", lambda: self._record(evidence, tracking, staging / "card"))

    def _explain(
        self, validation: Validation, model: ServedModel, scores: Scores
    ) -> tuple[Audited, AttributionFacts | None]:
        audited = analysis.explain(self._intake, validation, model, scores)
        write_scores(self._personal, audited.dataset, scores, self._spec)
        if audited.attributions is None:
            return audited, None
        write_attributions(self._personal, audited.attributions, self._spec)
        return audited, summarise(audited.attributions, audited.dataset, model, scores, self._spec)

    def _register(self, audited: Audited, folder: Path) -> tuple[Tracking, Issue]:
        package = package_model(audited, folder, self._intake.stored)
        tracking = self._tracking = Tracking(self._workspace, self._spec.name, self._run)
        registered = tracking.register(package)
        keep_version(folder, self._spec.name, registered.version, self._run, self._workspace, self._ledger)
        return tracking, Issue(
            run=self._run,
            card_version=self._ledger.next_card_version(self._spec.name),
            mlflow_run=tracking.run_id,
            model_version=registered.version,
            identity=package.identity or digest(self._run),
            reused=registered.reused,
            stored=package.model_file is not None,
            audit_file_sha256=self._intake.audit_file_sha256,
        )

    def _render(self, evidence: Evidence, tracking: Tracking, folder: Path) -> None:
        card = render_card(evidence)
        stage_card(folder, evidence, card.pdf)
        tracking.log_results(evidence, folder, card.figures)

    def _record(self, evidence: Evidence, tracking: Tracking, folder: Path) -> Evidence:
        files = issue_card(evidence, folder, self._personal, self._workspace, self._ledger)
        tracking.finish(evidence)
        return evidence.model_copy(update={"files": files})

    def _record_failure(self, error: BaseException) -> None:
        # Whatever stopped the run, such as a full disk, may stop these too, and must not be hidden by them.
        with suppress(Exception):
            self._ledger.append("run.failed", self._run, self._spec.name, {"error": type(error).__name__})
        with suppress(Exception):
            if self._tracking:
                self._tracking.fail()
