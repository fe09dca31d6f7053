"""Contributions as percentages, without the explosions that dividing by their sum invites."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from governance.models.base import Floats

# The net gap must be this much of all movement, so no net share exceeds 500%.
SUBSTANTIAL = 0.2
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Shares:
    """Percentages shaped like the contributions, NaN where they are undefined.

    `gross` divides by the sum of magnitudes: signs are kept and magnitudes total 100. `net` divides by the
    gap between the output and the base, and totals 100; it is undefined where contributions mostly cancel.
    """

    gross: Floats
    net: Floats


def shares(values: Any, standard_errors: Any = None, *, negligible: float = NEGLIGIBLE) -> Shares:
    """Shares of one row's contributions, or of (rows, players) or (rows, players, outputs).

    With `standard_errors`, net shares are also withheld where the gap is within twice the estimates' noise.
    """
    values = np.asarray(values, dtype=np.float64)
    axis = min(1, values.ndim - 1)
    movement = np.abs(values).sum(axis=axis, keepdims=True)
    gap = values.sum(axis=axis, keepdims=True)
    noise = 0.0 if standard_errors is None else np.linalg.norm(standard_errors, axis=axis, keepdims=True)
    moves = movement > negligible
    clear = moves & (np.abs(gap) >= SUBSTANTIAL * movement) & (np.abs(gap) > 2 * noise)
    return Shares(100 * values / np.where(moves, movement, np.nan), 100 * values / np.where(clear, gap, np.nan))
