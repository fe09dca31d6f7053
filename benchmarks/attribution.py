"""Time `governance.attribute` beside its peers, print a Markdown table, and fail if a target is missed.

python benchmarks/attribution.py [CASE ...] [--threads N] [--no-peers]
"""

import argparse
import os
import sys
import warnings

from governance import environment

PEERS = ("woodelf", "shap", "shapiq", "library")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="run only the cases whose names contain one of these")
    parser.add_argument("--threads", type=int, default=1, help="for us and the peers alike")
    parser.add_argument("--no-peers", action="store_true", help="time only our side")
    arguments = parser.parse_args()

    # The libraries read these when they are imported.
    environment.prepare()
    for name in ("OMP", "NUMBA", "OPENBLAS", "MKL"):
        os.environ[f"{name}_NUM_THREADS"] = str(arguments.threads)
    warnings.simplefilter("ignore")
    import attribution_black_box
    import attribution_trees
    from attribution_timing import show

    cases = {**attribution_trees.CASES, **attribution_black_box.CASES}
    chosen = [name for name in cases if any(part in name for part in arguments.cases or [""])]
    if not chosen:
        parser.error(f"no such case; there are: {', '.join(cases)}")

    header = ["Case", "Ours (s)", *PEERS, "Speed-up", "Target", "Gap", "Memory (MB)"]
    table = [header, ["---"] * len(header)]
    missed = False
    for name in chosen:
        print(name, file=sys.stderr, flush=True)
        result = cases[name].run(not arguments.no_peers)
        missed |= result.missed
        cells = [
            name,
            show(result.seconds),
            *(result.notes.get(peer, "") for peer in PEERS),
            "no peer" if result.speed_up is None else f"{show(result.speed_up)}×",
            f"{result.target}× {'MISSED' if result.missed else ''}".strip(),
            f"{min(result.gaps.values()):.0e}" if result.gaps else "",
            f"{result.memory / 1e6:.0f}",
        ]
        table.append(cells)
    # Printed last, because some peers write to standard output.
    print("\n".join(f"| {' | '.join(cells)} |" for cells in table))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
