"""Time whole commands, and the audit beside a glue script on the same libraries.

    python benchmarks/audit.py CREDIT.csv GLUE.py [WARM_RUNS]

GLUE.py takes a CSV and an output folder. Exits 1 if a target is missed.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from governance import environment

COMMAND = str(Path(sys.executable).with_name("governance"))
REPEATS = int(sys.argv[3]) if sys.argv[3:] else 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost(*command: object) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 2):
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def median_seconds(*command: object) -> float:
    return statistics.median(cost(*command).seconds for _ in range(REPEATS))


def main(data: Path, glue: Path, folder: Path) -> int:
    environment.prepare()
    # An empty cache makes the first run pay for compilation, as it does after installation.
    os.environ.update(NUMBA_CACHE_DIR=str(folder / "numba"), GOVERNANCE_WORKSPACE=str(folder / "workspace"))
    audit = {
        "name": "credit",
        "task": "binary",
        "data": {"path": str(data), "target": "default_payment_next_month", "id": "ID"},
        "model": {"params": {"n_estimators": 300, "max_depth": 6}},
        "protected": ["SEX", "AGE"],
    }
    (folder / "audit.yaml").write_text(json.dumps(audit))
    (folder / "wrong.yaml").write_text(json.dumps(audit | {"protectd": []}))
    # In turns, so that a slow minute on the machine costs both sides alike.
    runs = [
        (cost(COMMAND, "run", folder / "audit.yaml"), cost(sys.executable, glue, data, folder / "glue"))
        for _ in range(1 + REPEATS)
    ]
    if not (folder / "workspace" / "cards" / "credit" / f"v{1 + REPEATS}").is_dir():
        sys.exit("the audit issued no card")
    ours, theirs = (statistics.median(run[side].seconds for run in runs[1:]) for side in (0, 1))
    first = [run.seconds for run in runs[0]]
    rows = [
        (f"Audit over glue script, used workspace ({ours:.1f} s and {theirs:.1f} s)", ours / theirs, 2 / 3),
        (f"The same, first run ({first[0]:.1f} s and {first[1]:.1f} s)", first[0] / first[1], 1),
        ("Audit's peak memory, GB", max(run[0].megabytes for run in runs[1:]) / 1000, 1),
        ("`--help`, seconds", median_seconds(COMMAND, "--help"), 0.5),
        ("An error in the audit file, seconds", median_seconds(COMMAND, "run", folder / "wrong.yaml"), 0.5),
    ]
    print("| Case | Measured | At most |\n|---|---|---|")
    for case, measured, target in rows:
        print(f"| {case} | {measured:.2f}{' (missed)' if measured > target else ''} | {target:.2g} |")
    return int(any(measured > target for _, measured, target in rows))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(scratch)))
