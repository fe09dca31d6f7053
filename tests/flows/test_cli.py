"""The installed command, in processes of its own."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from governance.environment import OFFLINE
from tests.needs import lacking
from tests.support import loans, pdf_text

COMMAND = str(Path(sys.executable).with_name("governance"))
# Runs its arguments with loopback as the only interface, and logs each address that they use.
ISOLATED = (
    "unshare", "--net", "--map-root-user", "sh", "-c",
    'ip link set lo up && exec strace -f -qq --seccomp-bpf -e trace=connect,sendto,sendmsg,sendmmsg -o "$0" "$@"',
)  # fmt: skip


def governance(*arguments, cwd, before=(), **variables):
    """Run as a user would: the libraries stay quiet in CI and under pytest, so those signs are removed."""
    hidden = re.compile(r"CI$|PYTEST|GITHUB_|MLFLOW_|PREFECT_|MPLCONFIGDIR|XDG_")
    environment = {name: value for name, value in os.environ.items() if not hidden.match(name) and name not in OFFLINE}
    return subprocess.run(
        [*before, COMMAND, *arguments], cwd=cwd, env=environment | variables, capture_output=True, text=True
    )


def processes_using(folder):
    def command_line(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    return [process for process in Path("/proc").glob("[0-9]*") if os.fsencode(folder) in command_line(process)]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """One run of the demo, with no network where this machine can arrange that."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "home").mkdir()
    isolated = (*ISOLATED, str(folder / "calls.log"))
    can_isolate = shutil.which("unshare") and subprocess.run([*isolated, "true"], capture_output=True).returncode == 0
    (folder / "calls.log").unlink(missing_ok=True)
    result = governance("demo", cwd=folder, before=isolated if can_isolate else (), HOME=str(folder / "home"))
    return result, folder


def test_the_demo_shows_progress_then_results_and_no_library_noise(demo):
    result, folder = demo
    assert result.returncode == 0, result.stderr
    assert all(re.fullmatch(r"✓ [A-Za-z ]+ +[\d.]+ s", line) for line in result.stderr.splitlines()), result.stderr
    assert re.search(r"Verdict: (pass|warn)", result.stdout)
    card = Path(re.search(r"Card: +(.+)", result.stdout)[1])
    assert card.is_relative_to(folder / "governance-workspace")
    assert "synthetic data" in pdf_text(card, page=0)


def test_the_demo_calls_nobody_and_looks_up_no_name(demo):
    _, folder = demo
    if not (folder / "calls.log").exists():
        lacking("this needs unshare, iproute2 and strace, and the right to make a network namespace")
    calls = (folder / "calls.log").read_text()
    assert set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls)) == {"127.0.0.1"}
    assert "htons(53)" not in calls


def test_the_demo_leaves_no_process_and_writes_only_to_its_workspace(demo):
    _, folder = demo
    assert processes_using(folder) == []
    assert {path.name for path in folder.iterdir()} <= {"home", "calls.log", "governance-workspace"}
    assert [path for path in (folder / "home").rglob("*") if "fontconfig" not in str(path) and path.is_file()] == []


def test_prefect_recorded_a_task_for_each_stage(demo):
    result, folder = demo
    with sqlite3.connect(folder / "governance-workspace/prefect/prefect.db") as database:
        assert database.execute("select name, state_type from flow_run").fetchall() == [
            ("synthetic-mortgages", "COMPLETED")
        ]
        tasks = database.execute("select name, state_type from task_run order by start_time").fetchall()
    assert {state for _, state in tasks} == {"COMPLETED"}
    assert [name.rpartition("-")[0] for name, _ in tasks] == re.findall(r"✓ (.+?) +[\d.]+ s", result.stderr)[2:]


def test_ids_are_only_in_the_erasable_store(demo):
    result, folder = demo
    workspace = folder / "governance-workspace"
    files = [path for path in workspace.rglob("*") if path.is_file()]
    holders = {path.relative_to(workspace).parts[0] for path in files if b"SYN-0" in path.read_bytes()}
    assert holders == {"demo", "personal"}
    assert all("SYN-0" not in pdf_text(path) for path in files if path.suffix == ".pdf")
    assert "SYN-0" not in result.stdout + result.stderr


def test_init_then_run_prints_one_json_object_and_a_failure_exits_1(tmp_path):
    frame = loans(5000).drop(columns="risk")
    frame.assign(default=frame.default.sample(frac=1, random_state=0).to_numpy()).to_csv(
        tmp_path / "noise.csv", index=False
    )
    drafted = governance("init", "noise.csv", "--target", "default", cwd=tmp_path)
    assert drafted.returncode == 0
    assert re.search(r"task: +binary.*id: +id.*protected: +sex.*coordinates: +none", drafted.stdout, re.DOTALL)

    result = governance("run", "audit.yaml", "--json", cwd=tmp_path, GOVERNANCE_WORKSPACE=str(tmp_path / "elsewhere"))
    printed = json.loads(result.stdout)
    assert (result.returncode, printed["verdict"]) == (1, "fail")
    assert (printed["model"]["name"], printed["model"]["version"], printed["card_version"]) == ("noise", 1, 1)
    assert printed["data"]["rows"] == len(pd.read_parquet(printed["files"]["attributions"])) == 5000
    assert printed["metrics"]["auc"]["low"] < 0.5 < printed["metrics"]["auc"]["high"]
    assert {"code", "status", "columns", "message"} <= set(printed["findings"][0])
    assert Path(printed["files"]["card"]).is_relative_to(tmp_path / "elsewhere")


@pytest.mark.parametrize(
    ("data", "table", "message"),
    [
        ("path: gone.csv, target: y", "", "gone.csv: no such file"),
        ("path: t.csv, traget: y", "", "unknown key 'traget'. Did you mean 'target'?"),
        ("path: t.csv, target: outcom", "x,outcome\n" + "1,0\n2,1\n" * 20, "Did you mean 'outcome'?"),
        ("path: t.csv, target: y", "x,y\n" + "1,0\n2,0\n" * 20, "has only one class"),
        ("path: t.csv, target: y", "x,y\n", "has no rows"),
        ("path: t.csv, target: y}\nmodel: {params: {max_dept: 3}", "x,y\n" + "1,0\n2,1\n" * 20, "'max_depth'?"),
    ],
    ids=["file", "key", "column", "one class", "empty", "setting"],
)
def test_bad_input_exits_2_with_one_message_and_changes_nothing(demo, tmp_path, data, table, message):
    workspace = demo[1] / "governance-workspace"
    (tmp_path / "t.csv").write_text(table)
    (tmp_path / "audit.yaml").write_text(f"name: loans\ntask: binary\ndata: {{{data}}}")

    def contents():
        return {path: path.stat().st_mtime_ns for path in [workspace, *workspace.rglob("*")]}

    before = contents()
    result = governance("run", "audit.yaml", "--workspace", str(workspace), cwd=tmp_path)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
    assert message in result.stderr
    assert contents() == before


@pytest.mark.skipif(sys.platform != "linux", reason="hides a library through LD_LIBRARY_PATH")
def test_without_pango_the_command_names_the_line_that_installs_it(tmp_path):
    for name in ("libpango-1.0.so.0", "libpango-1.0.so"):
        (tmp_path / name).write_text("not a library")
    result = governance("demo", "--json", cwd=tmp_path, LD_LIBRARY_PATH=str(tmp_path))
    assert result.returncode == 3
    assert re.search(r"Install it with: .*(install|add|-S) .*pango", json.loads(result.stdout)["error"])
    assert not (tmp_path / "governance-workspace").exists()
