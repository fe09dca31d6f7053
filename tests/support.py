"""Generated portfolios, and audits run as far as a test needs them."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pypdf import PdfReader
from scipy.special import expit

from governance.checks.judging import judge, measure
from governance.checks.measurement import Audited
from governance.pipeline import analysis
from governance.pipeline.intake import Intake, take_in
from governance.spec.audit import read_audit
from governance.workspace import Workspace

ROOT = Path(__file__).resolve().parents[1]


def loans(rows=4000, seed=0):
    """A sound portfolio: `sex` is independent of everything, and `risk` is the true chance of `default`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"P{number:06}x" for number in range(rows)],
            "sex": random.choice(["F", "M"], rows),
            "income": random.lognormal(10.5, 0.4, rows).round(2),
            "debt": random.gamma(3, 0.12, rows).round(4),
            "arrears": random.poisson(0.5, rows),
            "job": random.choice(["clerk", "trade", "care"], rows),
        }
    )
    risk = expit(
        -2.4 - 1.5 * (np.log(frame.income) - 10.5) + 2 * frame.debt + 0.7 * frame.arrears - 0.5 * (frame.job == "clerk")
    )
    frame["default"] = (random.random(rows) < risk).astype(int)
    frame["risk"] = risk
    return frame


def write_audit(folder, frame, *, test=None, portfolio=None, data=None, **keys):
    """Write the tables and an audit file, which suits `loans` unless told otherwise."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = {"target": "default"}
    if "id" in frame:
        settings["id"] = "id"
    if "risk" in frame:
        settings["exclude"] = ["risk"]
    for key, table in {"path": frame, "test": test, "portfolio": portfolio}.items():
        if table is not None:
            table.to_parquet(folder / f"{key}.parquet")
            settings[key] = f"{key}.parquet"
    audit = {"name": "loans", "task": "binary", "protected": ["sex"] if "sex" in frame else []}
    (folder / "audit.yaml").write_text(json.dumps(audit | {"data": settings | (data or {})} | keys, default=str))
    return folder / "audit.yaml"


@dataclass
class Analysed:
    intake: Intake
    audited: Audited

    def judge(self, *codes):
        """The judgement of just these checks. A crash fails the test."""
        checks = [check for check in self.intake.checks if check.code in codes]
        assert len(checks) == len(codes)
        policy = self.intake.policy
        judgement = judge([measure(check, self.audited, policy) for check in checks], policy)
        assert not [each.message for each in judgement.findings if each.status == "error"]
        return judgement

    def finding(self, code):
        """The check's worst finding."""
        return self.judge(code).findings[0]


def taken_in(audit_file, fitted=None, data=None, workspace=None, **options):
    spec = read_audit(audit_file, data, model_passed=fitted is not None)
    return take_in(audit_file, spec, Workspace.at(workspace or audit_file.parent / "workspace"), fitted, **options)


def analyse(folder, frame, *, fitted=None, **keys):
    """Validate, train and explain, with no workspace. `fitted` is a model or a function to audit instead."""
    with taken_in(write_audit(folder, frame, **keys), fitted) as intake:
        audited = analysis.explain(intake, analysis.validate(intake), *analysis.serve(intake))
    return Analysed(intake, audited)


def run(audit_file, fitted=None, data=None, workspace=None, **options):
    """A whole audit but for Prefect, by default into a workspace beside the audit file."""
    from governance.pipeline.stages import Audit

    with taken_in(audit_file, fitted, data, workspace, **options) as intake:
        return Audit(intake, Workspace.at(workspace or audit_file.parent / "workspace")).run()


def pdf_text(path, page=None):
    pages = PdfReader(path).pages
    return " ".join(" ".join(each.extract_text() for each in (pages if page is None else [pages[page]])).split())
