"""Sampling designs: which coalitions to evaluate, and how to turn their worth into Shapley values.

A design works on several independent games at once, called parts. Coalitions have shape (parts, draws,
players), and worths have shape (rows, parts, draws, outputs), counted from the empty coalition's worth.
`gain` is the full coalition's worth, (rows, parts, outputs). Estimates and their variances have shape (rows,
parts, players, outputs), and each estimate adds up to its gain.
"""

from typing import Protocol

import numpy as np

from governance.attribution.games import Coalitions
from governance.models.base import Floats


class Design(Protocol):
    name: str
    #: Coalitions are drawn in multiples of this.
    unit: int
    #: The fewest coalitions that give an estimate, and the fewest that also give its variance.
    fewest: int
    fewest_for_variance: int

    def draw(self, random: np.random.Generator, n_parts: int, count: int) -> Coalitions: ...

    def fit(self, coalitions: Coalitions, worth: Floats, gain: Floats) -> tuple[Floats, Floats]: ...


def _ranks(random: np.random.Generator, *shape: int) -> np.ndarray[tuple[int, ...], np.dtype[np.int32]]:
    """Independent random orderings along the last axis."""
    return random.permuted(np.broadcast_to(np.arange(shape[-1], dtype=np.int32), shape), axis=-1)


class KernelDesign:
    """Kernel SHAP: weighted least squares on pairs of a coalition and its complement.

    Pairing cancels the even part of the game, which holds no Shapley value. Sizes are drawn evenly, which
    gives every draw the same leverage (Musco and Witter's Leverage SHAP) and so removes the regression's
    first-order bias. Efficiency is substituted into the regression rather than penalised.
    """

    name = "kernel"
    unit = 2

    def __init__(self, n_players: int) -> None:
        self.n_players = n_players
        self.fewest = self.fewest_for_variance = 2 * (2 * n_players + 16)

    def draw(self, random: np.random.Generator, n_parts: int, count: int) -> Coalitions:
        pairs = count // 2
        spread = (np.arange(pairs) + random.random((n_parts, 1))) / pairs
        sizes = 1 + (spread * (self.n_players - 1)).astype(np.int64)
        present = _ranks(random, n_parts, pairs, self.n_players) < sizes[..., None]
        return np.stack([present, ~present], axis=2).reshape(n_parts, count, self.n_players)

    def fit(self, coalitions: Coalitions, worth: Floats, gain: Floats) -> tuple[Floats, Floats]:
        present = coalitions[:, ::2]
        share = present.mean(axis=2, keepdims=True)
        centred = present - share
        weighted = (centred / (share * (1 - share))).transpose(0, 2, 1)
        # The centred design is blind to a common shift. Adding ones fixes that direction only.
        solution = np.linalg.pinv(weighted @ centred + 1, hermitian=True) @ weighted
        leverage = np.einsum("gkp,gpk->gk", centred, solution)[..., None]

        target = (worth[:, :, ::2] - worth[:, :, 1::2]) / 2 - (share - 0.5) * gain[:, :, None]
        deviations = solution @ target
        residuals = target - centred @ deviations
        # A sandwich estimate. Residuals shrink where a draw has pulled the fit towards itself.
        variances = solution**2 @ (residuals**2 / np.maximum(1 - leverage, 1e-6))
        return deviations + gain[:, :, None] / self.n_players, variances


class PermutationDesign:
    """Players join in a random order, and again in its reverse; each is credited with what it adds."""

    name = "permutation"

    def __init__(self, n_players: int) -> None:
        self.n_players = n_players
        self.unit = self.fewest = 2 * (n_players - 1)
        self.fewest_for_variance = 2 * self.unit

    def draw(self, random: np.random.Generator, n_parts: int, count: int) -> Coalitions:
        ranks = _ranks(random, n_parts, count // self.unit, self.n_players)
        joined = ranks[:, :, None] < np.arange(1, self.n_players)[:, None]
        return np.stack([joined, ~joined], axis=2).reshape(n_parts, count, self.n_players)

    def fit(self, coalitions: Coalitions, worth: Floats, gain: Floats) -> tuple[Floats, Floats]:
        n_rows, n_parts, count, n_outputs = worth.shape
        n_orders, steps = count // self.unit, self.n_players - 1
        ranks = steps - coalitions.reshape(n_parts, n_orders, 2, steps, -1)[:, :, 0].sum(axis=2)
        chains = worth.reshape(n_rows, n_parts, n_orders, 2, steps, n_outputs)
        odd = (chains[:, :, :, 0] - chains[:, :, :, 1]) / 2
        end = np.broadcast_to(gain[:, :, None, None] / 2, (n_rows, n_parts, n_orders, 1, n_outputs))
        credits = np.take_along_axis(np.diff(odd, axis=3, prepend=-end, append=end), ranks[None, ..., None], 3)
        return credits.mean(axis=2), credits.var(axis=2) / max(n_orders - 1, 1)


DESIGNS: dict[str, type[KernelDesign] | type[PermutationDesign]] = {
    "kernel": KernelDesign,
    "permutation": PermutationDesign,
}
