"""Run every check on tables held in memory, with no workflow, registry or card."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

# One thread for each process, set before any numerical library starts its own.
os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"))

import numpy as np
import pandas as pd

from governance import environment
from governance.checks.findings import Finding

AREAS = ("data", "performance", "stability", "fairness", "robustness")
# No alarm of these areas rests on attributions, which would take longer than all their checks.
EXPLAINED_ROWS = 200


def findings_of(
    audit: dict, tables: dict[str, pd.DataFrame], skip: Sequence[str] = (), fitted: object = None
) -> list[Finding]:
    """`tables` is by key of the audit file's `data`: path, and perhaps test. All checks share one correction."""
    environment.prepare()
    from governance.pipeline import analysis
    from governance.pipeline.intake import take_in
    from governance.spec.audit import read_audit
    from governance.workspace import Workspace

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "audit.yaml")
        for key, table in tables.items():
            table.to_parquet(file.with_name(f"{key}.parquet"))
        data = audit["data"] | {key: f"{key}.parquet" for key in tables}
        file.write_text(json.dumps({"name": "benchmark"} | audit | {"data": data}))
        spec = read_audit(file, model_passed=fitted is not None)
        with take_in(file, spec, Workspace.at(file.with_name("workspace")), fitted) as intake:
            model, scores = analysis.serve(intake)
            few = scores.portfolio.take(np.arange(EXPLAINED_ROWS))
            brief = replace(intake, dataset=replace(intake.dataset, portfolio=few.rows))
            audited = analysis.explain(brief, analysis.validate(intake), model, replace(scores, portfolio=few))
            audited = replace(audited, dataset=intake.dataset, scores=scores)
            checks = [
                check for check in intake.checks if check.code.partition(".")[0] in AREAS and check.code not in skip
            ]
            return analysis.run_checks(replace(intake, checks=checks), audited).findings


def alarms(findings: Iterable[Finding]) -> list[Finding]:
    """A crash counts against the benchmark like a false alarm, and never as a catch."""
    return [each for each in findings if each.status in ("warn", "fail", "error")]


def run_all(work: Callable, cases: Sequence, jobs: int) -> Iterator:
    if jobs == 1:
        yield from map(work, cases)
        return
    with ProcessPoolExecutor(jobs) as pool:
        yield from pool.map(work, cases)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for line in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, line)) + " |")
