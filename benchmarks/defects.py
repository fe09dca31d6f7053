"""Plant defects in public data sets, and count those that the default policy reports under the right code and column.

python benchmarks/defects.py [FILTER ...] [--data ../shared/data] [--jobs 2] [--seed 0] [--verbose]

A filter is part of a case's name, such as `credit`, `label-copy` or `mild`; a case must match them all.
"""

import argparse
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from defects_harness import alarms, findings_of, print_table, run_all  # isort: skip
from defects_data import DATA_SETS, sound_case
from defects_kinds import DEFECTS

REQUIRED = {"strong": 1.0, "mild": 0.8}
SOUND = "sound"
# These train the model again, which would double the time. They run where nothing is planted.
RETRAINING = ("fairness.alternative", "stability.refit")


@dataclass(frozen=True)
class Result:
    caught: bool
    alarms: list[str]
    messages: list[str]


def run(folder: Path, seed: int, name: tuple[str, str, str]) -> Result:
    data, kind, strength = name
    case, defect = sound_case(data, folder, seed), DEFECTS.get(kind)
    columns = defect.plant(case, defect.strengths[strength]) if defect else []
    findings = findings_of(
        case.audit, {"path": case.train, "test": case.test}, RETRAINING if defect else (), case.fitted
    )
    raised = alarms(findings)
    right = [each for each in raised if defect and each.code == defect.code and each.status != "error"]
    shown = [each for each in findings if each in raised or (defect and each.code == defect.code)]
    return Result(
        caught=any(set(columns) <= set(each.columns) for each in right),
        alarms=sorted({each.code + " (crashed)" * (each.status == "error") for each in raised}),
        messages=[f"{each.status} {each.code}: {each.message}" for each in shown],
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filters", nargs="*")
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each case's alarms")
    options = parser.parse_args()

    names = []
    for data in DATA_SETS:
        case = sound_case(data, options.data, options.seed)
        names += [(data, SOUND, "")]
        names += [(data, kind, level) for kind, defect in DEFECTS.items() if defect.fits(case) for level in REQUIRED]
    names = [name for name in names if all(part in " ".join(name) for part in options.filters)]
    if not names:
        parser.error("no case matches the filters")
    results = {}
    for name, result in zip(names, run_all(partial(run, options.data, options.seed), names, options.jobs), strict=True):
        results[name] = result
        if options.verbose:
            print(*name, "caught" if result.caught else "not caught", file=sys.stderr)
            print(*(f"    {message}\n" for message in result.messages), sep="", end="", file=sys.stderr)
    return 0 if report(results) else 1


def report(results: dict[tuple[str, str, str], Result]) -> bool:
    def cell(data: str, kind: str) -> str:
        found = [results.get((data, kind, level)) for level in REQUIRED]
        return " / ".join("–" if each is None else "yes" if each.caught else "**no**" for each in found)

    sets, kinds = (list(dict.fromkeys(name[part] for name in results)) for part in (0, 1))
    print_table(
        ["Defect (strong / mild)", "Code", *sets],
        [[kind, f"`{DEFECTS[kind].code}`", *(cell(data, kind) for data in sets)] for kind in kinds if kind != SOUND],
    )
    sound = [[name[0], ", ".join(each.alarms) or "none"] for name, each in results.items() if name[1] == SOUND]
    print_table(["With no defect planted", "Alarms"], sound)
    caught = {level: [each.caught for name, each in results.items() if name[2] == level] for level in REQUIRED}
    print_table(
        ["Strength", "Caught", "Required"],
        [[level, f"{sum(each)} of {len(each)}", f"{REQUIRED[level]:.0%}"] for level, each in caught.items()],
    )
    crashed = [" ".join(name) for name, each in results.items() if any("crashed" in code for code in each.alarms)]
    if crashed:
        print(f"\nA check crashed in: {', '.join(crashed)}")
    return not crashed and all(sum(each) >= REQUIRED[level] * len(each) for level, each in caught.items())


if __name__ == "__main__":
    sys.exit(main())
