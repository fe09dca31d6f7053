"""`audit`: the Python entry point. Heavy libraries are imported late, so that bad input is refused quickly."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from governance import environment

if TYPE_CHECKING:
    from governance.checks.measurement import Check
    from governance.evidence.document import Evidence

# Given a stage's name, a context that lasts as long as that stage.
Progress = Callable[[str], AbstractContextManager[object]]
AnyPath = str | os.PathLike[str]


def audit(
    audit_file: AnyPath,
    workspace: AnyPath | None = None,
    model: object = None,
    *,
    data: AnyPath | None = None,
    trust_model_code: bool = False,
    checks: Sequence["Check"] = (),
    progress: Progress = nullcontext,
) -> "Evidence":
    """Run an audit as a Prefect flow, and issue the model's next card.

    Args:
        audit_file: The audit file.
        workspace: Where results are kept. By default `GOVERNANCE_WORKSPACE`, else `./governance-workspace`.
        model: A fitted model, or a function from a DataFrame to scores. It replaces the file's `model`.
        data: A table that replaces the file's `data.path`.
        trust_model_code: Allow a pickle or an MLflow pyfunc model to be loaded, which runs its code.
        checks: Your own checks, which run after the built-in ones and are judged with them.
        progress: Called with each stage's name; the context that it returns lasts as long as the stage.

    Raises:
        InputError: The audit file, the data or the model is unusable. Nothing is registered.
    """
    environment.prepare()
    from governance.spec.audit import read_audit

    path = Path(audit_file)
    spec = read_audit(path, None if data is None else Path(data), model_passed=model is not None)

    from .orchestration import run_audit

    return run_audit(path, spec, workspace, model, trust_model_code, checks, progress)
