"""Runs that are killed, stopped or starved of disk space, and runs that race."""

import functools
import os
import shutil
import signal
import subprocess

import pytest

from governance.registry.ledger import Ledger
from governance.registry.verification import verify
from governance.workspace import Workspace
from tests.deployment.forks import FORKS, assert_in_order, finish, kinds, signalled, small_audit, start
from tests.needs import lacking

pytestmark = pytest.mark.slow

ANALYSIS, STAGES = "governance.pipeline.analysis", "governance.pipeline.stages"
TRACKING = "governance.registry.tracking:Tracking"
KILL = signalled(signal.SIGKILL)
# In order. Alembic's two are while the ledger's tables, and then MLflow's, are half made.
MOMENTS = [
    ("alembic.op.create_table", "after"),
    (f"{ANALYSIS}.validate", "after"),
    (f"{ANALYSIS}.serve", "after"),
    (f"{STAGES}:Audit._explain", "after"),
    (f"{ANALYSIS}.run_checks", "after"),
    ("alembic.op.add_column", "after"),
    ("mlflow:MlflowClient.create_model_version", "before"),
    ("mlflow:MlflowClient.create_model_version", "after"),
    (f"{STAGES}.keep_version", "before"),
    (f"{STAGES}.keep_version", "after"),
    (f"{TRACKING}.log_results", "after"),
]


def kill_at_card_entry(when):
    """Between the steps that issue a card, which no function's boundary separates."""
    append = Ledger.append

    def killing(self, kind, *arguments):
        if kind != "card.issued" or when == "after":
            append(self, kind, *arguments)
        if kind == "card.issued":
            KILL()

    Ledger.append = killing


def test_after_a_kill_at_each_stage_the_next_run_issues_the_first_card(tmp_path, workspace):
    audit = small_audit(tmp_path)
    at_entry = (f"{STAGES}.issue_card", "before", functools.partial(kill_at_card_entry, "before"))
    for fault in [*((*moment, KILL) for moment in MOMENTS), at_entry]:
        assert finish(start(audit, workspace, fault)) == -signal.SIGKILL, fault
        assert verify(workspace).problems == [], fault
        assert list(workspace.root.glob("cards/loans/v*")) == [], fault

    assert finish(start(audit, workspace)) == 0
    assert_in_order(workspace)
    # The first run died before there was a ledger to record it in.
    assert kinds(workspace).count("run.interrupted") == len(MOMENTS)
    assert (kinds(workspace).count("model.registered"), kinds(workspace).count("card.issued")) == (1, 1)


def test_a_card_counts_from_its_ledger_entry_and_a_stranded_number_goes_to_the_next_model(tmp_path, workspace):
    at_entry = (f"{STAGES}.issue_card", "before", functools.partial(kill_at_card_entry, "after"))
    assert finish(start(small_audit(tmp_path), workspace, at_entry)) == -signal.SIGKILL
    assert verify(workspace).problems == []
    numbered = ("mlflow:MlflowClient.create_model_version", "after", KILL)
    assert finish(start(small_audit(tmp_path, 0.4), workspace, numbered)) == -signal.SIGKILL

    assert finish(start(small_audit(tmp_path, 0.5), workspace)) == 0
    assert_in_order(workspace)
    assert [card.facts["model_version"] for card in Ledger(workspace).cards("loans")] == [1, 2]
    assert kinds(workspace).count("run.interrupted") == 1


def test_a_stopped_run_records_that_itself_unless_its_card_is_out(tmp_path, workspace):
    audit = small_audit(tmp_path)
    for number, place in ((signal.SIGTERM, f"{ANALYSIS}.serve"), (signal.SIGINT, f"{TRACKING}.log_results")):
        assert finish(start(audit, workspace, (place, "after", signalled(number)))) == 3
        assert kinds(workspace)[-1] == "run.interrupted"
        assert list(workspace.root.rglob("card.pdf")) + list(workspace.personal.iterdir()) == []
    assert finish(start(audit, workspace, (f"{STAGES}.issue_card", "after", signalled(signal.SIGINT)))) == 3
    assert kinds(workspace)[-1] == "card.issued"

    assert finish(start(audit, workspace)) == 0
    assert_in_order(workspace)


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        lacking("this needs the right to mount a small file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with (disk / "ballast").open("wb") as ballast:
        room = os.statvfs(disk)
        os.posix_fallocate(ballast.fileno(), 0, room.f_bavail * room.f_frsize)


def test_a_full_disk_issues_nothing_and_the_next_run_succeeds(tmp_path, small_disk):
    audit, workspace = small_audit(tmp_path), Workspace.at(small_disk / "workspace")
    store = "governance.registry.leftovers.create_store"
    places = [f"{STAGES}:Audit._explain", store, f"{STAGES}.keep_version", f"{STAGES}.issue_card"]
    for place in places:
        assert finish(start(audit, workspace, (place, "before", functools.partial(fill, small_disk)))) == 3, place
        (small_disk / "ballast").unlink()
        assert verify(workspace).problems == [], place
        assert "card.issued" not in kinds(workspace), place

    assert finish(start(audit, workspace)) == 0
    assert_in_order(workspace)
    assert sum(kind in ("run.failed", "run.interrupted") for kind in kinds(workspace)) == len(places)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_four_simultaneous_runs_on_a_new_workspace_get_four_versions(tmp_path, workspace, database, request):
    if database == "postgresql":
        request.getfixturevalue("shared_database")
    barrier = FORKS.Barrier(4)
    audits = [small_audit(tmp_path / str(tenths), tenths / 10) for tenths in range(2, 6)]
    assert [finish(each) for each in [start(audit, workspace, barrier=barrier) for audit in audits]] == [0] * 4

    assert_in_order(workspace)
    assert [card.facts["model_version"] for card in Ledger(workspace).cards("loans")] == [1, 2, 3, 4]
    assert workspace.ledger.exists() == (database == "sqlite")
