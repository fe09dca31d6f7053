"""The commands against PostgreSQL, MLflow and Prefect, started as infra/compose.yaml describes them."""

import functools
import json
import os
import signal
import socket
import uuid

import httpx
import pandas as pd
import pytest
import sqlalchemy as sa

from governance.data.tables import read_table
from governance.errors import InputError, SetupError
from governance.pipeline.erasure import erase
from governance.registry.ledger import Ledger
from governance.registry.verification import verify
from governance.spec.audit import Format
from governance.workspace import Workspace
from tests.deployment.commands import governance
from tests.deployment.forks import assert_in_order, finish, kinds, small_audit, start
from tests.deployment.services import wait_until
from tests.subjects.bank import Bank, holders
from tests.support import loans, pdf_text

pytestmark = pytest.mark.slow


def ledger_of(workspace):
    workspace.create()
    return Ledger(workspace)


def test_a_workspace_and_its_database_refuse_any_other_partner(tmp_path, services, shared_database, monkeypatch):
    paired, other = Workspace.at(tmp_path / "paired"), Workspace.at(tmp_path / "other")
    ledger_of(paired).append("run.started", "1", "loans", {})
    with pytest.raises(sa.exc.DBAPIError, match="append-only"), Ledger(paired).engine.begin() as connection:
        connection.execute(sa.text("DELETE FROM ledger_entries"))
    with pytest.raises(SetupError, match="does not belong to"):
        ledger_of(other)

    monkeypatch.delenv("GOVERNANCE_DATABASE_URL")
    with pytest.raises(SetupError, match="Set GOVERNANCE_DATABASE_URL"):
        verify(paired)
    ledger_of(other)
    monkeypatch.setenv("GOVERNANCE_DATABASE_URL", shared_database)
    with pytest.raises(SetupError, match="keeps its records in SQLite"):
        Ledger(other)
    assert kinds(paired) == ["run.started"]


def test_a_query_keeps_postgresqls_types_and_cannot_write_or_quote_a_row(tmp_path, shared_database, monkeypatch):
    monkeypatch.setenv("GOVERNANCE_SOURCE_URL", shared_database)

    def read(query):
        (tmp_path / "query.sql").write_text(query)
        return read_table(tmp_path / "query.sql", Format(), expected=[]).frame

    key = uuid.uuid4()
    frame = read(
        f"SELECT '{key}'::uuid AS id, 1.25::numeric AS rate, true AS paid, 7 % 4 AS n, DATE '2020-01-31' AS day;"
    )
    assert frame.iloc[0].tolist() == [str(key), 1.25, 1, 3, pd.Timestamp("2020-01-31")]
    for query in ("SELECT 'Ada Lovelace'::int", "CREATE TABLE made (n int)"):
        with pytest.raises(InputError, match="the query failed") as refusal:
            read(query)
        assert "Lovelace" not in str(refusal.value)
    assert read("SELECT count(*) AS n FROM pg_tables WHERE tablename = 'made'").n.tolist() == [0]


def test_decisions_are_recorded_explained_and_erased_in_postgresql(tmp_path, services, shared_database):
    def stored():
        return services.as_superuser("pg_dump", sa.make_url(shared_database).database).decode()

    bank = Bank.found(tmp_path)
    erased, kept = bank.ids("adverse")[:2]
    assert bank.record(bank.decisions).already_recorded == len(bank.decisions)
    assert bank.explain(erased).score == bank.decisions.score[erased]
    assert erased in stored()

    erase(bank.workspace, "loans", erased)
    assert (erased in stored(), kept in stored()) == (False, True)
    assert holders(bank.workspace.root, erased) == set()
    assert [path.name for path in bank.workspace.root.rglob("*.db")] == ["mlflow.db"]
    assert verify(bank.workspace).problems == []


def test_a_refused_login_is_reported_without_the_password_even_when_debugging(tmp_path, services):
    url = sa.make_url(services.database_url("governance")).set(password="not-the-password")
    (tmp_path / "database-id").write_text("0")
    variables = os.environ | {"GOVERNANCE_DATABASE_URL": url.render_as_string(hide_password=False)}
    result = governance(
        "history", "loans", "--debug", "--json", "--workspace", tmp_path, variables=variables, expect=[3]
    )
    assert "refuses the login" in result.stdout
    assert "not-the-password" not in result.stdout + result.stderr


def test_an_mlflow_server_that_drops_costs_no_card_and_no_version(tmp_path, workspace, services, monkeypatch):
    """The server is killed once it has numbered the version, and again just after the ledger has the card."""
    for key, value in services.settings("worker").items():
        if key.startswith(("MLFLOW_", "NO_PROXY", "no_proxy")):
            monkeypatch.setenv(key, value)
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    audit = small_audit(tmp_path)
    for place, last in (
        ("mlflow:MlflowClient.create_model_version", "run.failed"),
        ("governance.pipeline.stages.issue_card", "card.issued"),
    ):
        services.start("mlflow")
        outage = functools.partial(os.killpg, services.process("mlflow").pid, signal.SIGKILL)
        assert finish(start(audit, workspace, (place, "after", outage))) == 3
        assert kinds(workspace)[-1] == last
        services.stop("mlflow")

    services.start("mlflow")
    assert finish(start(audit, workspace)) == 0
    assert_in_order(workspace)
    assert [card.facts["model_version"] for card in Ledger(workspace).cards("loans")] == [1, 1]


def test_the_worker_audits_a_query_on_the_servers_and_no_password_is_kept(services):
    services.start("mlflow", "prefect")
    mlflow, prefect = (f"http://127.0.0.1:{services.ports[port]}" for port in ("5000", "4200"))
    with httpx.Client(trust_env=False, timeout=120) as anonymous:
        assert anonymous.get(f"{mlflow}/api/2.0/mlflow/registered-models/search").status_code == 401
        assert anonymous.post(f"{prefect}/api/flow_runs/filter").status_code == 401

    services.as_superuser("createdb", "--owner", "governance", "warehouse")
    source = services.database_url("warehouse")
    loans(300).to_sql("loans", sa.create_engine(source, poolclass=sa.NullPool), index=False)
    audit = small_audit(services.folder / "audits", name="queried", data={"path": "loans.sql"})
    audit.with_name("loans.sql").write_text('SELECT id, income, debt, risk, "default" FROM loans ORDER BY id')
    # Passwords inside addresses, where they are likeliest to be repeated.
    login = f"http://admin:{services.passwords['MLFLOW_PASSWORD']}@"
    variables = {key: value for key, value in services.variables("worker").items() if "MLFLOW_TRACKING" not in key}
    variables |= {"GOVERNANCE_SOURCE_URL": source, "MLFLOW_TRACKING_URI": mlflow.replace("http://", login)}
    variables |= {"GOVERNANCE_DATABASE_URL": services.database_url("governance")}

    ran = governance("run", audit, "--json", "--debug", variables=variables, expect=(0, 1))
    card = json.loads(ran.stdout)
    assert (card["card_version"], card["model"]["version"], card["data"]["rows"]) == (1, 1, 300)
    printed = governance("verify", card["files"]["card"], "--debug", variables=variables)
    workspace = services.folder / "workspace"
    assert not list(workspace.rglob("*.db"))

    services.start("worker")
    stored = functools.partial(services.as_superuser, "psql", "--tuples-only", "prefect", "--command")
    wait_until(lambda: stored("SELECT name FROM deployment").strip(), "the worker's deployment")
    assert b"COMPLETED" in stored("SELECT state_type FROM flow_run WHERE name = 'queried'")
    for name in ("worker", "prefect", "mlflow"):
        services.stop(name)

    kept = [services.as_superuser("pg_dump", name) for name in ("governance", "mlflow", "prefect")]
    kept += [
        text.encode()
        for text in (ran.stdout, ran.stderr, printed.stdout, printed.stderr, pdf_text(card["files"]["card"]))
    ]
    files = [*workspace.rglob("*"), *(services.folder / "mlflow").rglob("*"), *services.folder.glob("*.log")]
    kept += [path.read_bytes() for path in files if path.is_file()]
    assert [name for name, password in services.passwords.items() if password.encode() in b"".join(kept)] == []


@pytest.mark.parametrize("variable", ["MLFLOW_TRACKING_URI", "PREFECT_API_URL"])
def test_a_server_that_is_down_is_named_without_its_password(tmp_path, workspace, variable):
    # Bound, so that nothing else can have this port, but not listening.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables = {variable: f"http://admin:hunter22@127.0.0.1:{closed.getsockname()[1]}/api", "no_proxy": "*"}
        variables |= {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "PREFECT_CLIENT_MAX_RETRIES": "0"}
        variables |= {"GOVERNANCE_WORKSPACE": str(workspace.root), "PREFECT_HOME": str(tmp_path / "prefect")}
        result = governance("run", small_audit(tmp_path), "--debug", variables=os.environ | variables, expect=[3])
    assert f"in {variable} cannot be reached" in result.stderr
    assert "hunter22" not in result.stderr
    assert not any(b"hunter22" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
