"""Games: the worth of each coalition of players, for many explained rows at once."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from governance.attribution.base import Score
from governance.attribution.players import Players
from governance.models.base import Floats

Coalitions = NDArray[np.bool_]

# Cells in one frame handed to the model: enough to hide its overhead per call, few enough to stay in cache.
BATCH_CELLS = 2**21


class Game(Protocol):
    """All that a solver needs to know."""

    @property
    def n_players(self) -> int: ...

    def values(self, rows: pd.DataFrame, coalitions: Coalitions) -> Floats:
        """The worth of each coalition for each row: (coalitions, players) -> (rows, coalitions, outputs).

        Solvers also ask for the empty and the full coalition, which must give the base and the output.
        """
        ...


class InterventionalGame:
    """Absent players take their values from a background row; the worth is the mean over those rows."""

    def __init__(self, score: Score, players: Players, background: pd.DataFrame, weights: Floats) -> None:
        self.score = score
        self.players = players
        self.background = players.select(background)
        self.weights = weights
        self.background_scores = score(self.background)
        self.base: Floats = weights @ self.background_scores

    @property
    def n_players(self) -> int:
        return len(self.players)

    def values(self, rows: pd.DataFrame, coalitions: Coalitions) -> Floats:
        sizes = coalitions.sum(axis=1)
        worth = np.empty((len(rows), len(coalitions), len(self.base)))
        worth[:, sizes == 0] = self.base
        worth[:, sizes == self.n_players] = self.score(self.players.select(rows))[:, None]
        mixed = np.flatnonzero((sizes > 0) & (sizes < self.n_players))
        n_donors = len(self.background)
        coalition_step = max(1, BATCH_CELLS // (n_donors * len(self.players.columns)))
        for first in range(0, len(mixed), coalition_step):
            chosen = mixed[first : first + coalition_step]
            present = np.repeat(coalitions[chosen], n_donors, axis=0)
            donors = np.tile(np.arange(n_donors), len(chosen))
            row_step = max(1, BATCH_CELLS // len(donors))
            for start in range(0, len(rows), row_step):
                scores = self.spliced(rows.iloc[start : start + row_step], present, donors)
                scores = scores.reshape(len(scores), len(chosen), n_donors, -1)
                worth[start : start + row_step, chosen] = np.einsum("rcdo,d->rco", scores, self.weights)
        return worth

    def spliced(self, rows: pd.DataFrame, coalitions: Coalitions, donors: NDArray[np.int64]) -> Floats:
        """Scores with each coalition's absentees taken from its own donor: (rows, coalitions, outputs)."""
        used, donors = np.unique(donors, return_inverse=True)
        pool = stack_columns(self.background.iloc[used], self.players.select(rows))
        present = np.ascontiguousarray(coalitions.T)
        scores = np.empty((len(rows), len(donors), len(self.base)))
        batch = max(1, BATCH_CELLS // len(pool))
        row_step = max(1, batch // len(donors))
        for start in range(0, len(rows), row_step):
            own = len(used) + np.arange(start, min(start + row_step, len(rows)))[:, None]
            for first in range(0, len(donors), batch):
                part = slice(first, first + batch)
                columns = {
                    name: values.take(np.where(present[player, part], own, donors[part]).ravel())
                    for (name, values), player in zip(pool.items(), self.players.of_column, strict=True)
                }
                scored = self.score(pd.DataFrame(columns, copy=False))
                scores[start : start + row_step, part] = scored.reshape(len(own), -1, len(self.base))
        return scores


def stack_columns(background: pd.DataFrame, rows: pd.DataFrame) -> dict[Any, Any]:
    """Each column's background values followed by its explained values, in a type that holds both."""
    pool = {}
    for name, column in rows.items():
        donated = background[name]
        joined = pd.concat([donated, column], ignore_index=True)
        if isinstance(column.dtype, pd.CategoricalDtype) and joined.dtype != column.dtype:
            # The explained rows keep their codes, in case a scoring function relies on them.
            extra = pd.Index(donated.dropna().unique().tolist()).difference(column.cat.categories)
            joined = joined.astype(column.cat.add_categories(extra).dtype)
        pool[name] = joined.to_numpy() if isinstance(joined.dtype, np.dtype) else joined.array
    return pool
