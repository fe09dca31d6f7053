"""Audit sound models on generated data, and count the runs that raise any alarm.

python benchmarks/sound_models.py [FILTER ...] [--jobs 2] [--first-seed 0]

The protected attributes are independent of everything. Further runs have a true disparity, which must be raised.
A filter is part of a case's name, such as `binary`, `lightgbm` or `disparity`; a case must match them all.
"""

import argparse
import sys
from collections import Counter
from dataclasses import dataclass

from defects_harness import alarms, findings_of, print_table, run_all  # isort: skip
import numpy as np
import pandas as pd
from scipy.special import expit, softmax

RUNS, DISPARITIES, ALLOWED = 100, 10, 5
TASKS = ("binary", "binary", "regression", "multiclass", "rate")
SHAPES = ("linear", "curved", "interacting", "stepped")
TRAINERS = ("xgboost", "lightgbm", "xgboost", "linear")
SIZES = (1_000, 2_000, 4_000, 8_000, 20_000)


@dataclass(frozen=True)
class Generator:
    seed: int
    task: str
    shape: str
    trainer: str
    rows: int
    disparity: bool

    @classmethod
    def draw(cls, seed: int, *, disparity: bool) -> "Generator":
        random = np.random.default_rng([seed, 0])
        trainer, rows = str(random.choice(TRAINERS)), int(random.choice(SIZES[2:] if disparity else SIZES))
        # A linear model of a curved truth would not be sound.
        shape = "linear" if trainer == "linear" else str(random.choice(SHAPES))
        return cls(seed, "binary" if disparity else TASKS[seed % len(TASKS)], shape, trainer, rows, disparity)

    def __str__(self) -> str:
        kind = "disparity" if self.disparity else "sound"
        return f"{kind} seed={self.seed} {self.task} {self.shape} {self.trainer} rows={self.rows}"

    def generate(self) -> tuple[dict, pd.DataFrame]:
        random, rows = np.random.default_rng([self.seed, 1]), self.rows
        width, shared = int(random.integers(5, 21)), random.uniform(0, 0.5)
        causes = np.sqrt(shared) * random.normal(size=(rows, 1)) + np.sqrt(1 - shared) * random.normal(
            size=(rows, width)
        )
        sex = random.choice(["F", "M"], rows)
        if self.disparity:
            causes[:, 0] += 1.5 * (sex == "F") - 0.75
        region = random.choice(6, rows, p=[0.35, 0.25, 0.2, 0.1, 0.07, 0.03])
        frame = self._recorded(causes, random).assign(region=np.array(list("ABCDEF"))[region], sex=sex)
        frame["age"] = random.integers(18, 80, rows)
        data = {"target": "y"}
        if random.random() < 0.2:
            frame["weight"], data["weight"] = random.uniform(0.5, 2, rows), "weight"
        if random.random() < 0.25:
            frame["month"], data["time"] = random.integers(1, 25, rows), "month"

        def signal() -> np.ndarray:
            total = self._effect(causes, random) + random.normal(0, 0.2, 6)[region]
            return (total - total.mean()) / total.std()

        if self.task == "binary":
            chance = expit(random.uniform(-1.2 if self.disparity else -2.5, 0) + random.uniform(1, 2) * signal())
            frame["y"] = (random.random(rows) < chance).astype(int)
        elif self.task == "multiclass":
            chances = softmax(1.3 * np.array([signal() for _ in range(random.integers(3, 6))]), axis=0)
            frame["y"] = (random.random(rows) > chances.cumsum(axis=0)).sum(axis=0)
        elif self.task == "rate":
            frame["years"], data["exposure"] = random.uniform(0.1, 2, rows), "years"
            frame["y"] = random.poisson(frame.years * np.exp(random.uniform(-2, -0.5) + 0.7 * signal()))
        else:
            frame["y"] = 100 + 20 * (signal() + random.uniform(0.4, 1.2) * random.standard_t(8, rows))
        task = "regression" if self.task == "rate" else self.task
        return {"task": task, "data": data, "model": {"train": self.trainer}, "protected": ["sex", "age"]}, frame

    def _recorded(self, causes: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
        """The causes as a bank would hold them: some skewed, some counted, some with gaps."""
        frame = pd.DataFrame(causes).add_prefix("x")
        if self.trainer != "linear":
            frame["x1"] = np.exp(10 + 0.6 * frame.x1).round()
            frame["x2"] = (2 + 1.5 * frame.x2).round().clip(lower=0)
        frame["x3"] = frame.x3.mask(random.random(len(frame)) < random.choice([0, 0.05, 0.2]))
        return frame

    def _effect(self, causes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        width = causes.shape[1]
        slopes = random.choice([-1, 1], width) * random.uniform(0.5, 1, width) * 0.8 ** np.arange(width)
        if self.disparity:
            slopes = np.r_[1.5, np.abs(slopes[1:])]
        if self.shape == "stepped":
            steps = random.normal(0, 0.5, width)
            if self.disparity:
                # A step far from the middle would treat both sexes nearly alike.
                steps[0] = 0
            return (causes > steps) @ slopes * 2
        if self.shape == "curved":
            return np.tanh(causes) @ slopes * 1.5 + 0.3 * causes[:, 4] ** 2
        return causes @ slopes + (0.5 * causes[:, 0] * causes[:, 1] if self.shape == "interacting" else 0)


def run(generator: Generator) -> list:
    audit, frame = generator.generate()
    return findings_of(audit, {"path": frame})


def _inconclusive(findings: list) -> list[str]:
    return sorted({each.code for each in findings if each.status == "inconclusive"})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("filters", nargs="*")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    cases = [Generator.draw(options.first_seed + run, disparity=run >= RUNS) for run in range(RUNS + DISPARITIES)]
    cases = [case for case in cases if all(part in str(case) for part in options.filters)]
    if not cases:
        parser.error("no case matches the filters")
    results = dict(zip(cases, run_all(run, cases, options.jobs), strict=True))

    sound = {case: findings for case, findings in results.items() if not case.disparity}
    false = {case: alarms(findings) for case, findings in sound.items() if alarms(findings)}
    raised = [
        any(
            each.code == "fairness.disparity" and each.status != "error" and "sex" in each.columns for each in alarms(f)
        )
        for case, f in results.items()
        if case.disparity
    ]
    missed = [
        (case, each.message)
        for case, found in zip((case for case in results if case.disparity), raised, strict=True)
        for each in results[case]
        if not found and each.code == "fairness.disparity" and each.columns == ["sex"]
    ]
    print_table(
        ["Runs", "With an alarm", "Required"],
        [
            ["Sound", f"{len(false)} of {len(sound)}", f"at most {ALLOWED} of {RUNS}"],
            ["True disparity", f"{sum(raised)} of {len(raised)}", "all"],
        ],
    )
    print_table(
        ["Sound run", "Code", "Alarm"],
        [[case, f"`{each.code}`", each.message] for case, found in false.items() for each in found],
    )
    print_table(["Disparity not raised", "Finding"], [[case, message] for case, message in missed])
    unsettled = [(code, case.rows) for case, f in sound.items() for code in _inconclusive(f)]
    sizes = Counter(case.rows for case in sound)
    print_table(
        ["Inconclusive", "Sound runs", *(f"{rows:,} rows ({sizes[rows]})" for rows in SIZES)],
        [
            [f"`{code}`", count, *(unsettled.count((code, rows)) for rows in SIZES)]
            for code, count in Counter(code for code, _ in unsettled).most_common()
        ],
    )
    return 0 if len(false) <= ALLOWED and all(raised) else 1


if __name__ == "__main__":
    sys.exit(main())
