"""A registered model, and later months of its portfolio."""

import json
import shutil
from functools import cache

import pandas as pd
import pytest

from governance.monitoring.measuring import measure_period
from governance.pipeline.approval import PASSWORD_VARIABLE, approve
from governance.pipeline.monitoring import MonitoringRun
from governance.pipeline.monitoring_intake import take_in_rows
from governance.spec.audit import read_audit
from governance.workspace import Workspace
from tests.certificates import PASSWORD, Authority
from tests.support import loans, run, write_audit

INPUTS = ["income", "debt", "arrears", "job"]
OWNER = "Retail | <b>Risk</b>"


def month(name, rows=1200):
    """Other people than those of any other month."""
    frame = loans(rows, seed=int(name.replace("-", "")))
    return frame.assign(id=name + frame["id"], opened=f"{name}-15")


def history():
    return pd.concat([month(f"2025-0{number}", 700) for number in (1, 2, 3, 4)], ignore_index=True)


@cache
def _audited(base):
    folder = base / "monitored-model"
    audit_file = write_audit(
        folder,
        history(),
        data={"time": "opened"},
        model={"train": "linear"},
        decision={"threshold": 0.3, "adverse": "high"},
        monitoring={"data": "new.csv", "review_months": 6},
        declarations={"owner": OWNER, "purpose": "Decides who gets a loan."},
    )
    run(audit_file)
    return folder


def registered(factory):
    """The audit file, beside a workspace of its own that holds card 1."""
    return (
        shutil.copytree(_audited(factory.getbasetemp()), factory.mktemp("registered"), dirs_exist_ok=True)
        / "audit.yaml"
    )


def workspace_of(audit_file):
    return Workspace.at(audit_file.parent / "workspace")


def change(audit_file, **keys):
    audit_file.write_text(json.dumps(json.loads(audit_file.read_text()) | keys))


def intake_of(audit_file, frame, period=None):
    frame.to_csv(path := audit_file.parent / "new.csv", index=False)
    return take_in_rows(audit_file, read_audit(audit_file), workspace_of(audit_file), path, period)


def measured(audit_file, frame):
    """The one period's worst finding by code, and its point of the trend. A crash fails the test."""
    intake = intake_of(audit_file, frame, "2026")
    trained = None if intake.trained_on is None else int(intake.trained_on.sum())
    period, point = measure_period(
        "2026", intake.rows, trained, intake.reference, intake.groupings, intake.checks, intake.policy
    )
    assert not [each.message for each in period.findings if each.status == "error"]
    return {each.code: each for each in reversed(period.findings)}, point


def monitor(audit_file, frame, period=None):
    """A whole run but for Prefect."""
    return MonitoringRun(intake_of(audit_file, frame, period), workspace_of(audit_file)).run()


def approve_as_another(workspace):
    """Make version 1 the champion."""
    authority = Authority(workspace.root.parent)
    shutil.copyfile(authority.pem, workspace.keys / "approvers.pem")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(PASSWORD_VARIABLE, PASSWORD)
        approve(workspace, "loans", 1, "Reviewed.", authority.issue("Vera Validator"))
