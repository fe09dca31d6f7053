"""The public data sets that defects are planted in, each as a sound audit with its own training and test rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

ADULT_COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation", "relationship",
    "race", "sex", "capital-gain", "capital-loss", "hours-per-week", "native-country", "income",
]  # fmt: skip


@dataclass
class Case:
    """The outcome is `y`, the id is `id`, and `group` is a protected attribute with the values 0 and 1."""

    train: pd.DataFrame
    test: pd.DataFrame
    audit: dict
    # An input with many values, and one with which the outcome rises.
    amount: str
    rising: str
    random: np.random.Generator
    # A model to audit, instead of one that the audit trains.
    fitted: object = None

    @property
    def sides(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self.train, self.test

    @property
    def is_binary(self) -> bool:
        return self.audit["task"] == "binary"

    def some(self, frame: pd.DataFrame, share: float) -> np.ndarray:
        return self.random.random(len(frame)) < share


def _credit(folder: Path) -> tuple[pd.DataFrame, str, str]:
    frame = pd.read_csv(folder / "credit-card/credit.csv").rename(columns={"default_payment_next_month": "y"})
    return frame.assign(group=frame.SEX - 1).drop(columns=["ID", "SEX", "AGE", "MARRIAGE"]), "LIMIT_BAL", "PAY_0"


def _adult(folder: Path) -> tuple[pd.DataFrame, str, str]:
    frame = pd.read_csv(folder / "adult/adult.data", names=ADULT_COLUMNS, skipinitialspace=True, na_values="?")
    frame = frame.assign(y=(frame.income == ">50K").astype(int), group=(frame.sex == "Male").astype(int))
    return frame.drop(columns=["income", "sex", "race", "fnlwgt", "education"]), "hours-per-week", "education-num"


def _compas(folder: Path) -> tuple[pd.DataFrame, str, str]:
    frame = pd.read_csv(folder / "compas/compas.csv").rename(columns={"two_year_recid": "y"})
    frame = frame.assign(group=(frame.sex == "Male").astype(int))
    return frame.drop(columns=["sex", "race", "decile_score", "score_text"]), "age", "priors_count"


def _bank(folder: Path) -> tuple[pd.DataFrame, str, str]:
    frame = pd.read_csv(folder / "bank/bank.csv", sep=";")
    frame = frame.assign(y=(frame.y == "yes").astype(int), group=(frame.marital == "married").astype(int))
    return frame.drop(columns="marital"), "age", "duration"


def _hmeq(folder: Path) -> tuple[pd.DataFrame, str, str]:
    return pd.read_csv(folder / "hmeq/hmeq.csv").rename(columns={"BAD": "y"}), "LOAN", "DELINQ"


def _california(folder: Path) -> tuple[pd.DataFrame, str, str]:
    frame = pd.read_csv(folder / "california/housing.csv").rename(columns={"median_house_value": "y"})
    return frame, "population", "median_income"


DATA_SETS = {
    "credit": _credit, "adult": _adult, "compas": _compas, "bank": _bank, "hmeq": _hmeq, "california": _california,
}  # fmt: skip


def sound_case(name: str, folder: Path, seed: int) -> Case:
    frame, amount, rising = DATA_SETS[name](folder)
    random = np.random.default_rng(seed)
    frame = frame.sample(frac=1, random_state=random).reset_index(drop=True)
    frame = frame.assign(id=frame.index).astype({amount: float})
    audit = {
        "task": "binary" if frame.y.nunique() == 2 else "regression",
        "data": {"target": "y", "id": "id"},
        "protected": ["group"] if "group" in frame else [],
    }
    cut = len(frame) * 3 // 4
    return Case(frame[:cut].copy(), frame[cut:].copy(), audit, amount, rising, random)
