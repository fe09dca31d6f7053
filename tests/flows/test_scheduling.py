"""`governance schedule`, with its own Prefect server."""

import signal
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
from governance.flows.scheduling import Timetable, serve_schedule

from governance.errors import InputError
from governance.registry.verification import verify
from governance.workspace import Workspace
from tests.flows.listening import SECRET, webhook
from tests.flows.serving import PATIENCE, browser_page, eventually, screenshot, serving
from tests.flows.test_cli import processes_using
from tests.monitoring.cases import change, month, registered, workspace_of
from tests.support import loans, write_audit


def timetable(cron="0 6 * * 1", timezone="UTC"):
    return Timetable(cron=cron, timezone=timezone, retries=0, retry_seconds=0)


def test_the_next_run_is_in_the_time_zone():
    moment = timetable("0 6 * * 1", "Asia/Tokyo").next_run().astimezone(UTC)
    assert (moment.strftime("%a %H:%M"), moment > datetime.now(UTC)) == ("Sun 21:00", True)


@pytest.mark.parametrize(
    ("when", "files", "monitoring", "message"),
    [
        ({"cron": "weekly"}, 1, False, "--cron needs five fields"),
        ({"cron": "0 0 30 2 *"}, 1, False, "a time that will come"),
        ({"timezone": "Europe/Pariss"}, 1, False, "Did you mean 'Europe/Paris'"),
        ({}, 2, False, "both about 'loans'"),
        ({}, 1, True, "Set 'monitoring.data'"),
    ],
)
def test_what_would_fail_every_run_is_refused_at_once(tmp_path, when, files, monitoring, message):
    audit_files, workspace = [write_audit(tmp_path, loans(30))] * files, Workspace.at(tmp_path / "workspace")
    with pytest.raises(InputError, match=message):
        serve_schedule(
            audit_files, timetable(**when), workspace, monitoring=monitoring, port=0, trust_code=False, ready=print
        )
    assert not workspace.root.exists()


def prefect_of(announced):
    """The password, and a function that asks the server's API."""
    password = Path(announced["password_file"]).read_text().strip()

    def ask(path, **query):
        def post():
            login = tuple(password.split(":"))
            answer = httpx.post(f"{announced['ui']}api/{path}", json=query, auth=login, timeout=PATIENCE)
            # The server says so while SQLite is busy, and expects another try.
            return answer.status_code != 503 and answer

        return eventually(post).raise_for_status().json()

    return password, ask


def runs(ask, kind, name, state):
    return ask(
        f"{kind}/filter", deployments={"name": {"any_": [name]}}, **{kind: {"state": {"type": {"any_": [state]}}}}
    )


@pytest.mark.slow
def test_a_cron_fires_and_issues_a_card(tmp_path):
    frame = loans(1000)
    frame["arrears"] += 2 * (frame.sex == "F")
    unfair = write_audit(tmp_path / "unfair", frame, model={"train": "linear"})
    broken = write_audit(tmp_path / "broken", frame, name="broken", data={"path": "absent.csv"})
    arguments = ("schedule", unfair, broken, "--cron", "* * * * *", "--timezone", "Europe/Paris")
    with (
        webhook() as (url, received),
        serving(*arguments, cwd=tmp_path, GOVERNANCE_WEBHOOK_URL=url) as (process, announced),
    ):
        password, ask = prefect_of(announced)
        assert Path(announced["password_file"]).stat().st_mode & 0o777 == 0o600
        assert httpx.post(f"{announced['ui']}api/flows/filter", timeout=PATIENCE).status_code == 401
        deployments = ask("deployments/filter")
        schedules = [each["schedules"][0]["schedule"] for each in deployments]
        assert [(each["cron"], each["timezone"]) for each in schedules] == [("* * * * *", "Europe/Paris")] * 2
        assert all(each["parameters"].keys() == {"audit_file", "workspace"} for each in deployments)

        # This one is run by hand, while the other waits for its minute.
        paths = {each["name"]: f"deployments/{each['id']}" for each in deployments}
        ask(f"{paths['broken']}/pause_deployment")
        ask(f"{paths['broken']}/create_flow_run", state={"type": "SCHEDULED"})
        done = eventually(lambda: runs(ask, "flow_runs", "loans", "COMPLETED"))[-1]
        ask(f"{paths['loans']}/pause_deployment")
        failed = eventually(lambda: runs(ask, "flow_runs", "broken", "FAILED"))[-1]
        eventually(lambda: len({each["event"] for each in received}) == 2)
        assert done["auto_scheduled"]
        assert "absent.csv: no such file" in failed["state"]["message"]
        assert eventually(lambda: runs(ask, "task_runs", "broken", "FAILED"))[0]["run_count"] == 1
        summary = eventually(lambda: ask("artifacts/filter", flow_runs={"id": {"any_": [done["id"]]}}))[0]
        assert "Outcomes by group" in summary["data"]

        with browser_page() as (page, elsewhere):
            page.goto(announced["ui"])
            page.locator("input[type=password]").fill(password)
            page.keyboard.press("Enter")
            page.locator("input[type=password]").wait_for(state="detached")
            page.goto(f"{announced['ui']}artifacts/artifact/{summary['id']}")
            page.get_by_text("Outcomes by group").first.wait_for()
            screenshot(page, "prefect-summary")
        assert elsewhere == []
        process.kill()

    eventually(lambda: processes_using(tmp_path) == [])
    log = (tmp_path / "errors.log").read_text()
    assert "loans done. Card 1: warn." in log
    assert "Traceback" not in log
    notices = {each["event"]: each for each in received}
    assert notices["run.failed"]["model"] == "broken"
    worse = notices["verdict.worsened"]
    assert (worse["model"], worse["card_version"], worse["verdict"]) == ("loans", 1, "warn")
    assert "fairness.disparity" in worse["checks"]
    assert not {"sex", "absent.csv"} & {word for each in received for word in each["text"].split()}
    workspace = Workspace.at(tmp_path / "workspace")
    assert verify(workspace, workspace.card_folder("loans", 1) / "card.pdf").valid
    stored = b"".join(path.read_bytes() for path in [*workspace.prefect.glob("*.*"), tmp_path / "errors.log"])
    assert [each for each in (SECRET, password, frame.id[0]) if each.encode() in stored] == []


@pytest.mark.slow
def test_monitoring_is_tried_again_after_a_passing_fault(tmp_path_factory):
    audit_file = registered(tmp_path_factory)
    folder = audit_file.parent
    (folder / "new.sql").write_text("SELECT * FROM loans")
    change(audit_file, monitoring={"data": "new.sql"})
    arguments = ("schedule", audit_file, "--monitor", "--cron", "0 0 29 2 *", "--retries", 8, "--retry-seconds", 1)
    source = f"sqlite:///{folder}/source.db?timeout=0"
    with (
        closing(sqlite3.connect(folder / "source.db")) as database,
        webhook() as (url, received),
        serving(*arguments, cwd=folder, GOVERNANCE_SOURCE_URL=source, GOVERNANCE_WEBHOOK_URL=url) as (
            process,
            announced,
        ),
    ):
        month("2026-01").to_sql("loans", database, index=False)
        database.execute("BEGIN EXCLUSIVE")
        _, ask = prefect_of(announced)
        ask(f"deployments/{ask('deployments/filter')[0]['id']}/create_flow_run", state={"type": "SCHEDULED"})
        eventually(lambda: any(each["run_count"] > 1 for each in ask("task_runs/filter")))
        database.rollback()
        (done,) = eventually(lambda: runs(ask, "flow_runs", "loans", "COMPLETED"))
        assert done["state"]["message"] == "Monitoring card 1: pass."
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0
    assert received == []
    assert processes_using(folder) == []
    assert not Path(announced["password_file"]).exists()
    assert "1 monitoring card" in verify(workspace_of(audit_file)).checked
