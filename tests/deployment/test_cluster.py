"""A streamed portfolio on a real Dask scheduler with two worker processes."""

import os
import signal
import sqlite3
import subprocess

import pandas as pd
import pytest

from tests.deployment.commands import audited
from tests.deployment.forks import PATIENCE, small_audit
from tests.deployment.services import PATH, free_port, stop
from tests.support import loans, run

pytestmark = pytest.mark.slow

# Makes a worker die with a chunk in its hands.
DOOMED = """
import os, signal
from distributed import WorkerPlugin

class Doom(WorkerPlugin):
    def transition(self, key, start, finish, **_):
        if finish == "executing":
            os.kill(os.getpid(), signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(Doom(), name="doom")
"""


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the worker that will be killed."""
    from distributed import Client

    (doom := tmp_path / "doom.py").write_text(DOOMED)
    address, local = f"tcp://127.0.0.1:{(port := free_port())}", ["--host", "127.0.0.1", "--no-dashboard"]
    local += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, *local, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    variables = os.environ | {"PATH": PATH, "PREFECT_HOME": str(tmp_path / "prefect"), "no_proxy": "*"}
    processes = [
        subprocess.Popen(["dask", *arguments], env=variables, cwd=tmp_path, start_new_session=True)
        for arguments in (["scheduler", *local, "--port", str(port)], worker, [*worker, "--preload", doom])
    ]
    try:
        with Client(address, timeout=PATIENCE) as client:
            client.wait_for_workers(2, PATIENCE)
        yield address, processes[2]
    finally:
        for process in processes:
            stop(process)


def test_the_result_equals_the_local_one_although_a_worker_is_killed(tmp_path, workspace, cluster):
    address, doomed = cluster
    trees = {"params": {"n_estimators": 10}}
    audit = small_audit(tmp_path, portfolio=loans(1500, seed=1), data={"sample": 200}, model=trees)
    spread = audited(
        audit, "--workspace", workspace.root, variables=os.environ | {"GOVERNANCE_DASK_SCHEDULER": address}
    )
    assert doomed.poll() == -signal.SIGKILL

    local = run(audit, workspace=tmp_path / "local")
    for name in ("scores", "attributions"):
        lines = pd.read_parquet(spread["files"][name])
        pd.testing.assert_frame_equal(lines, pd.read_parquet(getattr(local.files, name)), check_exact=True)
    assert len(lines) == spread["data"]["portfolio_rows"] == 1500
    with sqlite3.connect(workspace.prefect / "prefect.db") as prefect:
        assert prefect.execute("select count(*) from task_run where name like 'Explain a chunk%'").fetchone() == (8,)
    assert not any(b"P00012" in path.read_bytes() for path in workspace.prefect.glob("prefect.db*"))
