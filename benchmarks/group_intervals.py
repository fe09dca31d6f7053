"""Group metrics with intervals: our closed forms against fairlearn's 1,000 bootstraps.

    python benchmarks/group_intervals.py [--rows N]

Both sides get the same labelled rows, and give the selection, false positive and false negative rates of each
group with 95% intervals. Ours also gives every gap and ratio. Exits with 1 if a target is missed.
"""

import argparse
import sys
import time

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate, selection_rate

from governance.checks.fairness.comparison import Breakdown, Metric
from governance.checks.fairness.partition import Partition
from governance.data.groups import Grouping
from governance.data.rows import Rows

BOOTSTRAPS = 1000
REPEATS = 20
SPEED_UP = 100
# The two methods differ, and the bootstrap is itself noisy, so the intervals' ends need only be near each other.
ENDS_APART = 0.02
THEIRS = {"selected": selection_rate, "false positives": false_positive_rate, "false negatives": false_negative_rate}


def applicants(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    group = random.choice(["a", "b", "c"], rows, p=[0.5, 0.3, 0.2])
    risk = random.beta(2, np.where(group == "b", 4, 6))
    outcome, flagged = random.random(rows) < risk, risk > 0.3
    return pd.DataFrame({"group": group, "outcome": outcome.astype(int), "flagged": flagged.astype(int)})


def ours(frame: pd.DataFrame) -> np.ndarray:
    """Shape (value, low and high; groups; metrics)."""
    outcome, flagged, ones = frame.outcome.to_numpy(float), frame.flagged.to_numpy(float), np.ones(len(frame))
    rows = Rows(frame, outcome, ones, ones, np.arange(len(frame)))
    partition = Partition.of(Grouping("group", [], {}, None), rows, "group").publishable(outcome.astype(np.intp))
    figures = []
    for name, (hits, base) in zip(
        THEIRS, [(flagged, ones), (flagged, 1 - outcome), (1 - flagged, outcome)], strict=True
    ):
        breakdown = Breakdown.of(Metric(name, name, hits, base, "gap", "gap"), partition)
        assert all(each.gap and each.ratio for each in breakdown.comparisons)
        figures.append([(each.figure.value, *each.figure.bounds) for each in breakdown.groups])
    return np.transpose(figures)


def theirs(frame: pd.DataFrame) -> np.ndarray:
    found = MetricFrame(
        metrics=THEIRS,
        y_true=frame.outcome,
        y_pred=frame.flagged,
        sensitive_features=frame.group,
        n_boot=BOOTSTRAPS,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    return np.array([found.by_group, *found.by_group_ci])


def timed(compute, frame: pd.DataFrame, repeats: int) -> tuple[np.ndarray, float]:
    start = time.process_time()
    results = [compute(frame) for _ in range(repeats)]
    return results[0], (time.process_time() - start) / repeats


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=7500, help="by default, as many as the credit example tests on")
    frame = applicants(parser.parse_args().rows)
    (own, own_seconds), (other, other_seconds) = timed(ours, frame, REPEATS), timed(theirs, frame, 1)
    speed_up, apart = other_seconds / own_seconds, np.abs(own - other).max(axis=(1, 2))
    results = [
        ("Speed-up", f"{speed_up:,.0f}×", f"at least {SPEED_UP}×", speed_up >= SPEED_UP),
        ("Largest difference in a rate", f"{apart[0]:.1e}", "at most 1e-12", apart[0] <= 1e-12),
        (
            "Largest difference in an interval's end",
            f"{apart.max():.4f}",
            f"at most {ENDS_APART}",
            apart.max() <= ENDS_APART,
        ),
    ]
    print(f"{len(frame):,} rows. CPU seconds: ours {own_seconds:.4f}, fairlearn {other_seconds:.1f}.\n")
    print("| Figure | Measured | Target | Met |\n|---|---|---|---|")
    for *cells, met in results:
        print(f"| {' | '.join(cells)} | {'yes' if met else 'no'} |")
    return int(not all(met for *_, met in results))


if __name__ == "__main__":
    sys.exit(main())
