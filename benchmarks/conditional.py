"""Hold each conditional sampler to its speed and its accuracy at once, and fail if a target is missed.

python benchmarks/conditional.py [SAMPLER ...] [--seeds N]

Each run is a process of its own, on one thread and at default settings. It explains 6,000 customers, of whom the
first 200 are those that shapr explained, so the values that are checked are the ones that were timed.
"""

import argparse
import multiprocessing
import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from governance import environment

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference" / "shapr-credit-card"
ROWS = 6000
MSEV_LIMIT = 0.0107


@dataclass(frozen=True)
class Target:
    shapr_cost: int
    speed_up: int
    gap: float


TARGETS = {
    "ctree": Target(1_080_000, 100, 0.003),
    "gaussian": Target(240_000, 10, 0.002),
    "copula": Target(340_000, 10, 0.002),
    "empirical": Target(1_650_000, 10, 0.002),
}


@dataclass(frozen=True)
class Run:
    seconds: float
    cost: float
    gap: float
    msev: float
    memory: float


def run(sampler: str, seed: int) -> Run:
    import numpy as np
    import pandas as pd
    import xgboost
    from attribution_timing import credit, timed

    from governance import attribute
    from governance.attribution.dependent import msev

    model = xgboost.Booster(model_file=REFERENCE / "model.json")
    background, checked = pd.read_csv(REFERENCE / "background.csv"), pd.read_csv(REFERENCE / "rows.csv")
    customers = credit()[0][list(background)]
    rows = pd.concat([checked, customers.tail(ROWS - len(checked))], ignore_index=True)

    many = np.tile(customers.to_numpy(np.float32), (10, 1))
    unit = timed(lambda: model.inplace_predict(many), repeat_within=0.6)[0] / len(many)
    # Compiling and importing are not what is compared.
    attribute(model, checked[:1], background[:100], sampler, "probability")
    seconds, result = timed(lambda: attribute(model, rows, background, sampler, "probability", seed=seed))

    gap = np.abs(result.values[: len(checked)] - pd.read_csv(REFERENCE / f"{sampler}.csv").to_numpy()).mean()
    criterion = msev(model, checked, background, [sampler], "probability", seed=seed)[sampler].value
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, seconds / ROWS / unit, gap, criterion, memory)


def misses(sampler: str, found: Run) -> list[str]:
    from attribution_timing import MEMORY_LIMIT

    target = TARGETS[sampler]
    met = {
        "speed": found.cost <= target.shapr_cost / target.speed_up,
        "gap": found.gap <= target.gap,
        "MSEv": sampler != "ctree" or found.msev <= MSEV_LIMIT,
        "memory": found.memory < MEMORY_LIMIT,
    }
    return [name for name, holds in met.items() if not holds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samplers", nargs="*", help=f"some of: {', '.join(TARGETS)}")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if set(arguments.samplers) - set(TARGETS) or arguments.seeds < 1:
        parser.error(f"give at least one seed, and samplers among: {', '.join(TARGETS)}")

    # The libraries read these when they are imported.
    environment.prepare()
    os.environ.update({f"{name}_NUM_THREADS": "1" for name in ("OMP", "NUMBA", "OPENBLAS", "MKL")})
    print("| Sampler | Seed | CPU s | Predictions per row | Limit | × shapr | Gap | Limit | MSEv | Peak MB | Missed |")
    print("|---" * 11 + "|")
    failed = False
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for sampler in arguments.samplers or TARGETS:
            target = TARGETS[sampler]
            for seed in range(arguments.seeds):
                found = pool.submit(run, sampler, seed).result()
                missed = misses(sampler, found)
                failed |= bool(missed)
                print(
                    f"| {sampler} | {seed} | {found.seconds:.1f} | {found.cost:,.0f} "
                    f"| {target.shapr_cost // target.speed_up:,} | {target.shapr_cost / found.cost:.0f} "
                    f"| {found.gap:.4f} | {target.gap} | {found.msev:.5f} | {found.memory / 1e6:.0f} "
                    f"| {', '.join(missed) or 'none'} |",
                    flush=True,
                )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
