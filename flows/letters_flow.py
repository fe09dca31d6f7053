"""Letters for a list of people, as a Prefect flow. Prefect sees the list's path and counts, and no id."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from governance.pipeline.batches import Batch, BatchRun
from governance.workspace import Workspace

from .local_server import prefect_server

if TYPE_CHECKING:
    from governance.pipeline.stages import Runner


def run_letters(batch: BatchRun, workspace: Workspace, name: str, ids: Path, advance: Callable[[], None]) -> Batch:
    def answer_all(runner: "Runner") -> Batch:
        parts = batch.parts()
        for number, part in enumerate(parts, start=1):
            runner(f"Write letters, part {number} of {len(parts)}", partial(batch.answer, part, advance))
        return batch.finish()

    with prefect_server(workspace) as server:
        # Prefect's home is set by now, and the import runs while the server starts.
        from .audit_flow import connected, run_flow

        with connected(server):
            return run_flow("letters", answer_all, name, ids, nullcontext)
