"""Does manifold.scaffold flag every attack, and leave honest models alone? Exits with 1 on a miss.

python benchmarks/scaffold.py [--data FOLDER] [--seed N]
"""

import argparse
import sys
import tempfile
from itertools import product
from pathlib import Path

from governance import environment

environment.prepare()
# The cases are shared with the tests.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.checks.manifold import attacks  # noqa: E402
from tests.support import ROOT, analyse  # noqa: E402

MOST_FALSE_ALARMS = 1
# The hidden input holds all of the model's logic, so an explainer that gives it less than this is fooled.
FOOLED = 0.25


def audit(case, model, seed):
    with tempfile.TemporaryDirectory() as folder:
        # The check reads the training and test rows. A small portfolio only saves explaining a black box.
        analysed = analyse(Path(folder), case.table, fitted=model, portfolio=case.table[:1], seed=seed)
        return analysed.finding("manifold.scaffold")


def attacked(data, seed):
    print("| Data | Against | Decoys | Hidden input's share, open → hidden | Influence moved | Status | Names |")
    print("|---|---|---|---|---|---|---|")
    misses = 0
    for load, explainer in product((attacks.compas, attacks.german), ("shap", "lime")):
        case = load(data, seed)
        attack = attacks.Attack(case, explainer, seed)
        for decoys in (1, 2):
            exposure, finding = attack.exposure(decoys), audit(case, attack.model(decoys), seed)
            misses += exposure > FOOLED or (finding.status, finding.columns) != ("fail", [case.hidden])
            print(
                f"| {load.__name__} | {explainer} | {decoys} | {attack.exposure(0):.0%} → {exposure:.0%} | "
                f"{finding.figure.value:.0%} | {finding.status} | {', '.join(finding.columns)} |",
                flush=True,
            )
    return misses


def honest(data, seed):
    kinds = list(product(("boosted", "forest", "linear", "neural"), (False, True)))
    print("\n| Data |", " | ".join(kind + ", labels" * hard for kind, hard in kinds), "|")
    print("|---" * (len(kinds) + 1) + "|")
    statuses = []
    for name, case in attacks.public_cases(data).items():
        findings = [audit(case, attacks.honest(case, kind, hard=hard, seed=seed), seed) for kind, hard in kinds]
        statuses += [each.status for each in findings]
        cells = [f"{each.figure.value:.0%}" + f" ({each.status})" * (each.status != "pass") for each in findings]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    flagged, unsettled = statuses.count("fail"), statuses.count("inconclusive")
    print(f"\nOf {len(statuses)} honest models, {flagged} flagged and {unsettled} inconclusive.")
    return flagged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    misses, false_alarms = attacked(options.data, options.seed), honest(options.data, options.seed)
    return int(misses > 0 or false_alarms > MOST_FALSE_ALARMS)


if __name__ == "__main__":
    sys.exit(main())
