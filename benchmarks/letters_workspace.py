"""The audited workspace and the tables that the benchmarks of letters and counterfactuals share."""

from dataclasses import replace
from pathlib import Path

from governance.pipeline.intake import take_in
from governance.pipeline.stages import Audit
from governance.spec.audit import read_audit
from governance.starters.demo import write_demo
from governance.workspace import Workspace

ROOT = Path(__file__).resolve().parents[1]
CREDIT = ROOT.parent / "shared/data/credit-card/credit.csv"


def audit(workspace: Workspace, audit_file: Path, data: Path | None = None) -> tuple[str, Path]:
    """The model's name and its data. Letters read none of the checks, so only the first is run."""
    spec = read_audit(audit_file, data)
    with take_in(audit_file, spec, workspace) as intake:
        Audit(replace(intake, checks=intake.checks[:1]), workspace).run()
    return spec.name, spec.data.path


def audit_demo(workspace: Workspace) -> tuple[str, Path]:
    return audit(workspace, write_demo(workspace))


def audit_credit(workspace: Workspace) -> tuple[str, Path]:
    return audit(workspace, ROOT / "examples/credit-card.yaml", CREDIT)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    for line in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, line))} |")
    print()
