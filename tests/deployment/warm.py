"""Imported once by the fork server, so that no audit in these tests pays for the libraries again."""

# ruff: noqa: E402, F401
from dataclasses import replace

from governance import environment

environment.prepare()
environment.collect_rarely()

import alembic.command
import mlflow.store.model_registry.sqlalchemy_store
import mlflow.store.tracking.sqlalchemy_store
import sklearn.linear_model
import skops.io
import weasyprint

from governance.checks.catalogue import built_in_checks
from governance.pipeline.stages import Audit
from governance.workspace import Workspace
from tests.support import taken_in

built_in_checks()


def brief_audit(audit_file, root):
    """Every stage, but one check only: the others take most of the time, and store nothing."""
    with taken_in(audit_file, workspace=root) as intake:
        checks = [check for check in intake.checks if check.code == "data.contract"]
        return Audit(replace(intake, checks=checks), Workspace.at(root)).run()
