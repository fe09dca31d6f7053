"""`monitor`: the Python entry point. Heavy libraries are imported late, so that bad input is refused quickly."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from governance import environment

from .auditing import AnyPath, Progress

if TYPE_CHECKING:
    from governance.monitoring.document import MonitoringEvidence


def monitor(
    audit_file: AnyPath,
    workspace: AnyPath | None = None,
    *,
    data: AnyPath | None = None,
    period: str | None = None,
    trust_model_code: bool = False,
    progress: Progress = nullcontext,
) -> "MonitoringEvidence":
    """Hold new rows to the champion, or without one the latest version, and issue the next monitoring card.

    Args:
        audit_file: The model's audit file.
        workspace: Where the model is registered. By default `GOVERNANCE_WORKSPACE`, else `./governance-workspace`.
        data: The new rows. By default the file's `monitoring.data`.
        period: Treat all rows as this one period, such as "2026-03". By default they are cut by `data.time`.
        trust_model_code: Allow a stored model to be loaded even though that runs its code.
        progress: Called with each stage's name; the context that it returns lasts as long as the stage.

    Raises:
        InputError: The audit file or the data is unusable, or the model has no card. Nothing is recorded.
    """
    environment.prepare()
    from governance.spec.audit import read_audit

    path = Path(audit_file)
    spec = read_audit(path)

    from .orchestration import run_monitoring

    return run_monitoring(
        path, spec, workspace, None if data is None else Path(data), period, trust_model_code, progress
    )
