"""Real failures of real libraries, sorted into those worth another try and the rest."""

import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from governance.flows.faults import is_passing
from mlflow import MlflowClient

from governance.errors import InputError
from governance.registry.runs import after_issue


def failure(work):
    with pytest.raises(Exception) as caught:
        work()
    return caught.value


def test_a_server_that_is_away_passes_unless_the_card_is_already_issued(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        ask = MlflowClient(f"http://127.0.0.1:{unanswered.getsockname()[1]}").search_experiments
        assert is_passing(failure(ask))
        assert not is_passing(failure(after_issue(Path("v1"))(ask)))


def test_a_locked_database_passes_but_a_wrong_query_or_file_does_not(tmp_path):
    engine = sa.create_engine(f"sqlite:///{tmp_path}/rows.db?timeout=0", poolclass=sa.NullPool)

    def query():
        try:
            with engine.connect() as connection:
                connection.execute(sa.text("SELECT * FROM absent"))
        except sa.exc.OperationalError:
            raise InputError("The query failed.") from None

    assert not is_passing(failure(query))
    assert not is_passing(failure((tmp_path / "absent.csv").read_text))
    with closing(sqlite3.connect(tmp_path / "rows.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert is_passing(failure(query))
