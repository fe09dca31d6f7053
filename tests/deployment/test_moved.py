"""Workspaces at another path than they were written at, and from another release."""

import shutil
import sqlite3

import mlflow
import numpy as np
import pandas as pd
import pytest
from governance.flows.cli import app
from typer.main import get_command

from governance.errors import SetupError
from governance.registry.cards import card_entry, read_inputs
from governance.registry.ledger import Ledger
from governance.registry.relocation import portable_path, with_paths_found
from governance.spec.audit import Data
from governance.workspace import FORMAT, Workspace
from tests.deployment.commands import governance
from tests.deployment.forks import assert_in_order, finish, small_audit, start


@pytest.mark.slow
def test_a_copy_loads_its_models_and_takes_new_runs_without_touching_the_original(tmp_path, monkeypatch):
    project, original = tmp_path / "project", Workspace.at(tmp_path / "project/workspace")
    assert finish(start(small_audit(project, model={"params": {"n_estimators": 5}}), original)) == 0
    copy = Workspace.at(shutil.copytree(project, tmp_path / "restored 100%") / "workspace")
    shutil.rmtree(project)

    # From MLflow's store, before anything else has opened the copy.
    again = small_audit(copy.root.parent / "again", model={"uri": "models:/loans/1"})
    assert finish(start(again, copy)) == finish(start(small_audit(copy.root.parent / "other", 0.4), copy)) == 0
    assert_in_order(copy)
    assert [card.facts["model_version"] for card in Ledger(copy).cards("loans")] == [1, 1, 2]
    assert (
        read_inputs(Ledger(copy), card_entry(Ledger(copy), "loans", 1)).data.path == copy.root.parent / "path.parquet"
    )

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{copy.mlflow_database}")
    rows = pd.read_parquet(copy.root.parent / "path.parquet")
    scores = mlflow.pyfunc.load_model("models:/loans/1").predict(rows[["income", "debt"]])
    np.testing.assert_allclose(scores, pd.read_parquet(copy.personal_folder("loans", 1) / "scores.parquet").score, 1e-6)
    assert not project.exists()


def test_stored_paths_follow_the_workspace_or_stay_where_the_file_still_is(tmp_path):
    old, new = Workspace.at(tmp_path / "old/workspace"), Workspace.at(tmp_path / "new/workspace")
    files = {"path": old.root / "demo/a.csv", "test": tmp_path / "old/data/b.csv", "portfolio": tmp_path / "c.csv"}
    stored = Data(target="y", **{key: portable_path(path, old) for key, path in files.items()})
    now = [new.root / "demo/a.csv", tmp_path / "new/data/b.csv", tmp_path / "c.csv"]
    for path in [*now, files["path"], tmp_path / "new/c.csv"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    found = with_paths_found(stored, new)
    assert [found.path, found.test, found.portfolio] == now


def test_a_ledger_with_a_later_migration_is_refused(workspace):
    workspace.create()
    Ledger(workspace)
    with sqlite3.connect(workspace.ledger) as database:
        database.execute("update ledger_version set version_num = '9999'")
    with pytest.raises(SetupError, match="written by a newer release"):
        Ledger(workspace)


def arguments_for(command, audit):
    """Enough for the command to get as far as the workspace."""
    values = {"audit_file": audit, "audit_files": audit, "until": "2100-01-01", "cron": "0 0 * * *", "name": "loans"}
    values |= dict.fromkeys(("file", "data"), audit.with_name("path.parquet")) | {"out": audit.with_name("out.csv")}
    for each in command.params:
        if each.required or each.name == "subject":
            yield from [*(each.opts[:1] if each.opts[0].startswith("-") else []), values.get(each.name, "1")]


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(get_command(app).commands) - {"init"}))
def test_each_command_refuses_a_newer_workspace_and_leaves_it_alone(tmp_path, workspace, name):
    workspace.root.mkdir()
    (workspace.root / "format").write_text(str(FORMAT + 1))
    arguments = arguments_for(get_command(app).commands[name], small_audit(tmp_path))
    result = governance(name, *arguments, "--workspace", workspace.root, expect=[3])
    assert "was written by a newer release. Upgrade" in result.stderr
    assert [path.name for path in workspace.root.iterdir()] == ["format"]
