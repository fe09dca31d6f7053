"""What every trainer is given, and what it returns."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from governance.data.rows import Floats, Mask, Rows, hold_out
from governance.errors import InputError, suggest
from governance.wording import counted

Kind = Literal["binary", "multiclass", "regression", "rate"]
MOST_ROUNDS = 3000
PATIENCE = 50
STOPPING_SHARE = 0.15


@dataclass(frozen=True)
class Problem:
    rows: Rows
    inputs: pd.DataFrame
    kind: Kind
    classes: int
    directions: list[int]
    seed: int

    @property
    def target(self) -> Floats:
        """Fitting the rate, weighted by exposure, equals a log offset and leaves none to supply later."""
        return self.rows.outcome / self.rows.exposure

    @property
    def weight(self) -> Floats:
        # With a mean of one, the penalties mean the same whatever the weights' unit.
        return self.rows.weight / self.rows.weight.mean() * self.rows.exposure

    @property
    def counts_events(self) -> bool:
        return bool((self.rows.outcome == np.round(self.rows.outcome)).all())


@dataclass(frozen=True)
class Schedule:
    """How many rounds a booster gets, and on which training rows it is stopped."""

    rounds: int
    patience: int | None
    stopping_rows: Mask

    def describe(self, rounds: int) -> str:
        if self.patience is None:
            return f"{counted(rounds, 'round')} of boosting, as the audit file asks."
        return (
            f"{counted(rounds, 'round')} of boosting, stopped early on "
            f"{int(self.stopping_rows.sum()):,} training rows that were set aside. The test rows played no part."
        )


@dataclass(frozen=True)
class Fit:
    estimator: Any
    parameters: dict[str, Any]
    description: str


def schedule(problem: Problem, rounds: Any, patience: Any) -> Schedule:
    """A number of trees that the user gives is trained in full, unless they also ask for early stopping."""
    for value in (rounds, patience):
        if value is not None and (not isinstance(value, int) or value < 1):
            raise InputError("'model.params': numbers of trees and of rounds must be whole and at least 1.")
    if rounds and not patience:
        return Schedule(rounds, None, np.zeros(len(problem.rows), dtype=bool))
    held = hold_out(problem.rows, STOPPING_SHARE, problem.seed + 1, by_class=problem.classes > 0)
    if not held.any():
        raise InputError("Too few ids to set some aside for early stopping. Set 'model.params.n_estimators'.")
    return Schedule(rounds or MOST_ROUNDS, patience or PATIENCE, held)


def check_names(given: Iterable[str], known: Collection[str], library: str) -> None:
    """The libraries only warn of a misspelt parameter, and then train without it."""
    for name in given:
        if name not in known:
            raise InputError(
                f"'model.params': '{name}' is not a setting that {library} takes here.{suggest(name, known)}"
            )


def refused(library: str, error: Exception) -> InputError:
    reason = str(error).strip().splitlines()[0].split("] ")[-1]
    return InputError(f"{library} could not train: {reason.rstrip('.')}. Check 'model.params'.")
