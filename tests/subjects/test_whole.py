"""What needs an audit of its own, real processes, PostgreSQL or veraPDF."""

import json
import subprocess
import sys

import pytest

from governance.pipeline.erasure import erase
from governance.pipeline.reproduction import reproduce
from governance.pipeline.responding import Request, Responder
from governance.starters.demo import write_demo
from governance.subjects.store import Store
from tests.deployment.conftest import services, shared_database  # noqa: F401
from tests.report.test_standards import assert_archival_and_accessible
from tests.subjects.bank import Bank, audit, customers, holders, recently
from tests.support import pdf_text, run

pytestmark = pytest.mark.slow


def governance(bank, *arguments, python=()):
    command = [sys.executable, *python, "-m", "governance.flows.cli", *map(str, arguments), "--json"]
    done = subprocess.run([*command, "--workspace", bank.workspace.root], capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout), done.stderr


def test_one_response_needs_neither_prefect_nor_mlflow(bank):
    status, response, imports = governance(bank, "explain", "loans", "007", python=["-X", "importtime"])
    assert (status, response["model"]["version"], response["subject"]) == (0, 1, "007")
    assert {"feature", "value", "contribution"} <= response["reasons"][0].keys()
    assert "007" in pdf_text(response["files"]["letter"])
    assert " weasyprint" in imports and " prefect" not in imports and " mlflow" not in imports


def test_a_batch_is_a_flow_that_learns_no_id(bank):
    ids = [*bank.ids("adverse")[:2], "P999999x"]
    (bank.folder / "ids.txt").write_text("\n".join(ids))
    status, batch, log = governance(bank, "explain", "loans", "--ids", bank.folder / "ids.txt")
    assert (status, batch["issued"], batch["refused"]) == (1, 2, 1) and "3 of 3" in log
    assert any(path.startswith("prefect/") for path in holders(bank.workspace.root, "Write letters, part 1 of 1"))
    assert {path.split("/")[0] for path in holders(bank.workspace.root, *ids)} == {"personal"}
    assert not any(each in log + json.dumps(batch) for each in ids)


def test_declared_duties_keep_records_and_missing_declarations_make_a_draft(bank):
    subject, frame = bank.ids("adverse")[0], customers()
    bank.record(bank.decisions.loc[[subject]].assign(decided_at=recently(400)))
    audit(bank.folder, frame, model={"train": "linear"}, retention={"hold": {"reason": "An inquiry."}}, declarations={})
    assert erase(bank.workspace, "loans", subject).status == "held"

    frame.assign(id=frame.id + "-new").to_csv(bank.folder / "new.csv", index=False)
    draft = bank.explain("007-new", data=bank.folder / "new.csv")
    assert draft.draft and len(draft.missing_declarations) == 13
    assert all("DRAFT" in pdf_text(draft.files["letter"], page) for page in (0, 1))

    audit(bank.folder, frame, model={"train": "linear"}, retention={"minimum": "6 months"})
    receipt = erase(bank.workspace, "loans", subject)
    assert (receipt.status, receipt.erased["decisions"], receipt.erased["scores"]) == ("partial", 1, 4)
    assert not bank.explain(subject).earlier


def test_the_demo_in_every_language_meets_both_standards_and_can_be_erased(tmp_path):
    bank, name, subject = Bank(tmp_path, None), "synthetic-mortgages", "SYN-000003"
    run(write_demo(bank.workspace), workspace=bank.workspace.root)
    governance(bank, "score", name, bank.workspace.demo_data, "--out", tmp_path / "scores.csv", "--record")
    requests = [Request(language=each) for each in ("en", "de", "fr", "es")]
    responses = [Responder(bank.workspace, name, each).respond(subject) for each in requests]
    assert not any(each.draft or each.notes for each in responses)
    notice = Responder(bank.workspace, name, Request("adverse-action", annex=True)).respond(subject)
    receipt = erase(bank.workspace, name, "SYN-000002")
    letters = [each.files["letter"] for each in (*responses, notice)]
    assert_archival_and_accessible(*letters, notice.files["annex"], receipt.files["receipt"])
    assert not holders(bank.workspace.root, "SYN-000002")


def test_reproduce_counts_erased_rows_and_says_what_difference_they_make(bank):
    for subject in bank.ids("adverse")[:4]:
        erase(bank.workspace, "loans", subject)
    result = reproduce(bank.workspace, "loans", 2)
    # Those erased had high scores, so the rest average lower.
    assert result.erased.rows == 4 and result.erased.training_rows > 0 > result.erased.baseline_shift > -0.05
    assert not [each for each in result.differences if each.figure.startswith(("data.", "attribution."))]
    assert "source files still hold them" in result.notes[-1]


def test_postgresql_keeps_no_trace_in_its_tables_files(services, shared_database, tmp_path):  # noqa: F811
    bank = Bank.found(tmp_path)
    subject, other = bank.ids("adverse")[:2]
    assert bank.record(bank.decisions).already_recorded == len(bank.decisions)
    assert bank.explain(subject).score == bank.decisions.score[subject]

    def on_disk():
        services.as_superuser("psql", "--command", "CHECKPOINT")
        files = (services.folder / "postgres/data/base").glob("*/*")
        return any(subject.encode() in file.read_bytes() for file in files)

    assert on_disk()
    assert erase(bank.workspace, "loans", subject).erased["letters"] == 1
    assert not on_disk() and not holders(bank.workspace.personal, subject)
    assert len(Store(bank.workspace, "loans").decisions(other)) == 1
