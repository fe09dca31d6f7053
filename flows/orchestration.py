"""Take in an audit's inputs, start Prefect, and run the flow."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from governance.checks.measurement import Check
from governance.evidence.document import Evidence
from governance.pipeline.intake import take_in
from governance.spec.audit import AuditSpec
from governance.workspace import Workspace

from .auditing import AnyPath, Progress
from .local_server import prefect_server


def run_audit(
    audit_file: Path,
    spec: AuditSpec,
    folder: AnyPath | None,
    model: object,
    trust_code: bool,
    checks: Sequence[Check],
    progress: Progress,
) -> Evidence:
    workspace = Workspace.at(folder)
    with ExitStack() as stack:
        # Prefect keeps its state in the workspace, so bad input has to be refused before it starts.
        with progress("Read the data"):
            intake = stack.enter_context(
                take_in(audit_file, spec, workspace, model, trust_code=trust_code, own_checks=checks)
            )
        with progress("Start Prefect"):
            workspace.create()
            os.environ.setdefault("MPLCONFIGDIR", str(workspace.cache / "matplotlib"))
            server = stack.enter_context(prefect_server(workspace))
            # These imports take about as long as the server needs to start, on another core.
            from governance.pipeline.stages import Audit

            from .audit_flow import connected, run_flow

            stack.enter_context(connected(server))
        return run_flow(Audit(intake, workspace), spec.name, audit_file, progress)
