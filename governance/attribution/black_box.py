"""Interventional values for any model, from its predictions alone."""

from dataclasses import replace

import pandas as pd

from governance.attribution import sampling
from governance.attribution.base import Attribution, Explainer
from governance.attribution.designs import DESIGNS, Design, KernelDesign
from governance.attribution.enumeration import MAX_PLAYERS, solve_exactly
from governance.attribution.games import InterventionalGame
from governance.errors import InputError

# Predictions per explained row when no budget is given. An exact answer is worth a longer wait.
ENUMERATION_BUDGET = 2**19
SAMPLING_BUDGET = 2**15
# Coalitions times players in one row's design, which bounds the solver's memory whatever the budget.
DESIGN_CELLS = 2**24


class BlackBoxExplainer(Explainer):
    """Enumerates the game if that fits the budget, and estimates it otherwise."""

    def __init__(
        self, game: InterventionalGame, *, solver: str, budget: int | None, tolerance: float, seed: int
    ) -> None:
        self.players = game.players.names
        self._game, self._tolerance, self._seed = game, tolerance, seed
        self._design: Design | None = None
        n_players, n_donors = game.n_players, len(game.background)

        self.cost_per_row = (2**n_players - 2) * n_donors + 1
        affordable = n_players <= MAX_PLAYERS and self.cost_per_row <= (budget or ENUMERATION_BUDGET)
        if solver == "enumeration" or n_players == 1 or (solver == "auto" and affordable):
            return
        if solver == "auto":
            # Once background rows must be drawn, that draw is the main error, and permutations afford more.
            visits_all = n_donors * KernelDesign(n_players).fewest <= (budget or SAMPLING_BUDGET)
            solver = "kernel" if visits_all else "permutation"
        self._design, self.exact = DESIGNS[solver](n_players), False
        least = min(n_donors * self._design.fewest_for_variance, sampling.FEWEST_DRAWS * self._design.fewest)
        if budget is not None and budget < least:
            raise InputError(
                f"A budget of {budget} predictions per row is too small for {n_players} players. "
                f"Allow at least {least}, or group some columns."
            )
        self.cost_per_row = max(least, min(budget or SAMPLING_BUDGET, DESIGN_CELLS // n_players))

    def explain(self, rows: pd.DataFrame) -> Attribution:
        game, design = self._game, self._design
        if design is None:
            return replace(solve_exactly(game, rows), base=game.base)
        visits_all = len(game.background) * design.fewest_for_variance <= self.cost_per_row
        solve = sampling.solve_per_background_row if visits_all else sampling.solve_on_drawn_background
        return solve(game, rows, design, budget=self.cost_per_row, tolerance=self._tolerance, seed=self._seed)
