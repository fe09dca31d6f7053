"""The real command, with its Prefect server, stopped by real signals."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from governance.registry.ledger import Ledger
from tests.deployment.commands import COMMAND, audited
from tests.deployment.forks import PATIENCE, assert_in_order, kinds, small_audit
from tests.deployment.services import wait_until

pytestmark = pytest.mark.slow


def processes_in(workspace):
    """Those that work inside it, as its Prefect server does."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link] if link.readlink().is_relative_to(workspace.root) else []
    return found


def test_no_signal_leaves_a_server_or_an_unrecorded_run(tmp_path, workspace):
    audit = small_audit(tmp_path)

    def stopped(number, moment):
        command = [COMMAND, "run", audit, "--workspace", workspace.root]
        # A shell makes its background jobs ignore Ctrl-C, and the command would inherit that.
        inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
        signal.signal(signal.SIGINT, inherited)
        try:
            wait_until(lambda: moment() or process.poll() is not None, "the moment")
            assert processes_in(workspace)
            # To the whole group, as a terminal sends Ctrl-C.
            os.killpg(process.pid, number)
            message = process.communicate(timeout=PATIENCE)[1]
        finally:
            process.kill()
        wait_until(lambda: not processes_in(workspace), "Prefect's server to end")
        return process.returncode, message.splitlines()[-1]

    def begun(runs):
        return lambda: workspace.ledger.exists() and kinds(workspace).count("run.started") == runs

    workspace.create()
    Ledger(workspace)
    # Held here, so that however quick a run is, it is still waiting when its signal comes.
    with workspace.lock("model-loans"):
        assert stopped(signal.SIGKILL, (workspace.prefect / "prefect.db").exists)[0] == -signal.SIGKILL
        before = kinds(workspace).count("run.started")
        for runs, number in enumerate((signal.SIGTERM, signal.SIGINT), start=before + 1):
            assert stopped(number, begun(runs)) == (3, "Error: Stopped before the end.")
            assert kinds(workspace)[-1] == "run.interrupted"
        assert stopped(signal.SIGKILL, begun(before + 3))[0] == -signal.SIGKILL

    card = audited(audit, "--workspace", workspace.root)
    assert (card["card_version"], card["record"]["unfinished_runs"]) == (1, before + 3)
    assert_in_order(workspace)
    assert processes_in(workspace) == []
