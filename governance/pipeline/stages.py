"""The stages of an audit, in order. The caller decides how each is run, for example as a Prefect task."""

import shutil
import tempfile
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Protocol, TypeVar

from governance.checks.catalogue import CHECKS
from governance.checks.judging import Judgement, judge, measure
from governance.checks.measurement import Audited
from governance.data.contract import Validation, declared_clauses, draw_contract
from governance.data.validation import validate_dataset
from governance.evidence.assembly import Issue, assemble
from governance.evidence.attributions import summarise
from governance.evidence.document import AttributionFacts, Evidence
from governance.pipeline.intake import Intake
from governance.portfolio.attributions import explain_portfolio
from governance.portfolio.store import write_attributions, write_scores
from governance.records import digest
from governance.registry.cards import issue_card, stage_card
from governance.registry.ledger import Ledger
from governance.registry.packaging import package_model
from governance.registry.tracking import Tracking
from governance.report.card import render_card
from governance.serving import sources
from governance.serving.model import ServedModel
from governance.serving.scoring import Scores, score_dataset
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
        self._spec, self._dataset = intake.spec, intake.dataset
        self._stored = intake.brought.record if intake.brought else None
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
        validation = runner("Validate the data", self._validate)
        model, scores = runner(
            "Train the model" if self._spec.model.trainer else "Score the rows", self._serve
        )
        audited, summary = runner("Explain the portfolio", lambda: self._explain(validation, model, scores))
        judgement = runner("Run the checks", lambda: self._check(audited))
        # Runs of one model take turns from here, so that its versions are issued in order and without gaps.
        with self._workspace.lock(f"model-{self._spec.name}"):
            tracking, issue = runner("Register the model", lambda: self._register(audited, staging / "model"))
            evidence = assemble(audited, judgement, summary, self._intake.policy, issue)
            runner("Render the card", lambda: self._render(evidence, tracking, staging / "card"))
            return runner("Record the card", lambda: self._record(evidence, tracking, staging / "card"))

    def _validate(self) -> Validation:
        if self._stored is None:
            return validate_dataset(self._dataset, draw_contract(self._dataset, self._spec), learnt_here=True)
        contract = self._stored.contract
        further = [clause for clause in declared_clauses(self._spec) if clause not in contract.clauses]
        contract = contract.model_copy(update={"clauses": contract.clauses + further})
        return validate_dataset(self._dataset, contract, learnt_here=False)

    def _serve(self) -> tuple[ServedModel, Scores]:
        spec, dataset = self._spec, self._dataset
        if self._intake.brought:
            model = sources.serve_brought(self._intake.brought, dataset, spec)
        elif spec.model.score:
            model = sources.serve_vendor_score(dataset, spec.model.score)
        else:
            model = sources.serve_trained(dataset, spec)
        # A stored threshold speaks of one class's probability, and says nothing about another's.
        same_score = self._stored is not None and self._stored.positive == dataset.target.positive_class
        return model, score_dataset(
            dataset, model, spec, self._stored.decision if self._stored and same_score else None
        )

    def _explain(
        self, validation: Validation, model: ServedModel, scores: Scores
    ) -> tuple[Audited, AttributionFacts | None]:
        spec, dataset = self._spec, self._dataset
        write_scores(self._personal, dataset, scores, spec)
        attributions = summary = None
        if model.scorer:
            attributions = explain_portfolio(dataset, model.scorer, scores.portfolio, spec)
            write_attributions(self._personal, attributions, spec)
            summary = summarise(attributions, dataset, model, scores, spec)
        return Audited(
            spec, dataset, self._intake.groupings, validation, model, scores, attributions
        ), summary

    def _check(self, audited: Audited) -> Judgement:
        policy = self._intake.policy
        return judge([measure(check, audited, policy) for check in CHECKS], policy)

    def _register(self, audited: Audited, folder: Path) -> tuple[Tracking, Issue]:
        package = package_model(audited, folder, self._stored)
        tracking = self._tracking = Tracking(self._workspace, self._spec.name, self._run)
        registered = tracking.register(package)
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
