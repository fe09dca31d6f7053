"""Read everything that an audit is given, and refuse what is unusable, before anything is written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from governance.checks.catalogue import CHECKS
from governance.data.dataset import Dataset, load_dataset
from governance.data.groups import Grouping, learn_grouping
from governance.portfolio.attributions import players_of
from governance.records import file_digest
from governance.report.pdf import require_weasyprint
from governance.serving import sources
from governance.spec.audit import AuditSpec
from governance.spec.policy import Policy, read_policy
from governance.workspace import Workspace


@dataclass(frozen=True)
class Intake:
    spec: AuditSpec
    audit_file_sha256: str
    policy: Policy
    dataset: Dataset
    groupings: list[Grouping]
    # None where the audit trains the model, or has only a vendor's score.
    brought: sources.Brought | None


@contextmanager
def take_in(
    audit_file: Path, spec: AuditSpec, workspace: Workspace, model: object = None, *, trust_code: bool = False
) -> Iterator[Intake]:
    policy = read_policy(spec.policy, {check.code: check.rule for check in CHECKS})
    with tempfile.TemporaryDirectory() as downloads:
        brought = _bring(spec, workspace, model, Path(downloads), trust_code=trust_code)
        dataset = load_dataset(spec, brought.features if brought else None)
        groupings = [learn_grouping(name, dataset.train.frame, spec) for name in spec.protected]
        if not spec.model.score:
            players_of(dataset.features, spec)
        require_weasyprint()
        yield Intake(spec, file_digest(audit_file), policy, dataset, groupings, brought)


def _bring(
    spec: AuditSpec, workspace: Workspace, model: object, folder: Path, *, trust_code: bool
) -> sources.Brought | None:
    if model is not None:
        return sources.from_python(model)
    if spec.model.path:
        return sources.from_file(spec.model.path, trust_code=trust_code)
    if spec.model.uri:
        # MLflow takes seconds to import, and most bad input can be refused without it.
        from governance.registry.fetching import fetch_model

        return fetch_model(spec.model.uri, workspace, folder, trust_code=trust_code)
    return None
