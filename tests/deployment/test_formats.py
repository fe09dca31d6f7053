"""Workspaces that earlier releases wrote. If this fails, add a migration; do not write the archive again."""

import mlflow
import numpy as np
import pandas as pd
import pytest

from governance.pipeline.responding import Request, Responder
from governance.pipeline.scoring import score_file
from governance.registry.history import history
from governance.registry.ledger import Ledger
from governance.registry.verification import verify
from governance.registry.waivers import waivers_in_force
from governance.workspace import FORMAT
from tests.deployment.archives import ARCHIVES, AUDIT_FILE, restore
from tests.deployment.forks import assert_in_order, finish, start


@pytest.fixture(params=range(1, FORMAT + 1), ids="format {}".format)
def archived(request, tmp_path):
    return restore(ARCHIVES / f"format-{request.param}.tar.xz", tmp_path / "restored")


def scores_on_the_card(workspace):
    return pd.read_parquet(workspace.personal_folder("loans", 1) / "scores.parquet").score


def test_it_verifies_keeps_its_sign_off_and_scores_as_it_did(archived, tmp_path):
    assert verify(archived, archived.card_folder("loans", 1) / "card.pdf").problems == []
    (card,) = history(Ledger(archived), "loans")
    assert (card.verdict, card.approved_by, card.champion) == ("fail", ["validator"], True)
    assert waivers_in_force(Ledger(archived), "loans", 1)

    scoring = score_file(archived, "loans", archived.root / "inputs/path.parquet", tmp_path / "scores.parquet")
    assert scoring.model.approved
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "scores.parquet").score, scores_on_the_card(archived), 1e-6)


@pytest.mark.slow
def test_it_takes_a_new_run_explains_a_decision_and_mlflow_loads_its_champion(archived, monkeypatch):
    assert finish(start(archived.root / AUDIT_FILE, archived)) == 0
    assert_in_order(archived)
    assert len(Ledger(archived).cards("loans")) == 2
    response = Responder(archived, "loans", Request()).respond("P000003x")
    assert (response.model.version, response.score) == (1, scores_on_the_card(archived)[3])

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{archived.mlflow_database}")
    champion = mlflow.pyfunc.load_model("models:/loans@champion")
    rows = pd.read_parquet(archived.root / "inputs/path.parquet")[["income", "debt", "arrears", "job"]]
    np.testing.assert_allclose(champion.predict(rows), scores_on_the_card(archived), 1e-6)
