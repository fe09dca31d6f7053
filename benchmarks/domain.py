"""What the domain guard rejects, and its speed on a million rows, on one thread. Exits with 1 on a miss.

python benchmarks/domain.py [--data FOLDER]
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

from governance import environment

environment.prepare()
# The cases are shared with the tests.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import xgboost  # noqa: E402
from threadpoolctl import threadpool_limits  # noqa: E402

from tests.domain.cases import FILES, public, rejected  # noqa: E402
from tests.support import ROOT  # noqa: E402

ROWS = 1_000_000
MOST_REAL, FEWEST_SHUFFLED, MOST_TIMES_PREDICTION = 0.015, 0.9, 3


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def race(domain, dataset):
    """CPU seconds for the guard, and for 300 trees of depth 6 that are handed rows already encoded."""
    train, random = dataset.train.frame[dataset.features], np.random.default_rng(0)
    categories = dict.fromkeys(train.select_dtypes(exclude="number"), "category")
    encoded = train.astype(categories)
    model = xgboost.XGBRegressor(n_estimators=300, max_depth=6, learning_rate=0.05, enable_categorical=True, n_jobs=1)
    model.fit(encoded, dataset.train.outcome)
    drawn = random.integers(len(train), size=ROWS)
    # Each house gets a place of its own, so that repeated coordinates cannot flatter the coast test.
    rows = train.iloc[drawn]
    rows = rows.assign(**{name: rows[name] + random.normal(0, 0.005, ROWS) for name in domain.coordinates})
    return seconds(domain.assess, rows), seconds(model.predict, encoded.iloc[drawn])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    data, misses = parser.parse_args().data, 0
    print("| Data | Inputs | Real test rows on land rejected | Shuffled rows rejected | Guard | 300 trees | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for name in FILES:
        domain, dataset = public(data, name)
        (real, made_up), (ours, trees) = rejected(domain, dataset.test.frame), race(domain, dataset)
        misses += real > MOST_REAL or made_up < FEWEST_SHUFFLED or ours > MOST_TIMES_PREDICTION * trees
        print(
            f"| {name} | {len(dataset.features)} | {real:.2%} | {made_up:.1%} | {ours:.2f} s | {trees:.2f} s | "
            f"{ours / trees:.2f} |",
            flush=True,
        )
    domain, dataset = public(data, "adult", all_inputs=False)
    real, made_up = rejected(domain, dataset.test.frame)
    print(f"| adult, the example's inputs (not judged) | {len(dataset.features)} | {real:.2%} | {made_up:.1%} | | | |")
    return int(misses > 0)


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
