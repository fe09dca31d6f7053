"""The made-up rows that LIME asks the model about, drawn as the lime package draws them.

Players are drawn independently from the background, whatever row is explained; only the weights are local.
So one set of scored rows serves every explained row.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from governance.attribution.dependent.background import Background
from governance.models.base import Floats

Codes = NDArray[np.int32]
MISSING = -1
# The lime package's figure. It matters: a bin that holds only zeros yields values just beside zero.
LEAST_DEVIATION = 1e-11


def quantiles(values: Floats, weights: Floats, shares: Floats, *, observed: bool = False) -> Floats:
    """The distinct quantiles of the finite values: interpolated, or values that were `observed`."""
    finite = np.isfinite(values)
    values, weights = values[finite], weights[finite]
    if len(values) == 0:
        return values
    if np.ptp(weights) > 0:
        return np.unique(np.quantile(values, shares, weights=weights, method="inverted_cdf"))
    return np.unique(np.quantile(values, shares, method="inverted_cdf" if observed else "linear"))


class Bins:
    """Codes for encoded rows: the interval between `edges` for a number, and the level for a category."""

    def __init__(self, edges: dict[int, Floats]) -> None:
        self.edges = edges

    def code(self, column: int, values: Floats) -> Codes:
        codes = np.searchsorted(self.edges[column], values) if column in self.edges else values
        return np.where(np.isnan(values), MISSING, codes).astype(np.int32)


class Neighbourhoods:
    def __init__(self, background: Background) -> None:
        self._background = background
        numeric = [at for at in range(len(background.matrix)) if at not in background.levels]
        quartiles = np.array([0.25, 0.5, 0.75])
        self.bins = Bins({at: quantiles(background.matrix[at], background.weights, quartiles) for at in numeric})
        owners = background.players.of_column
        # Dates keep their real values, and so do groups, whose columns only make sense together.
        self._spreads = {
            at: self._spread(at)
            for at in numeric
            if len(self.bins.edges[at])
            and background.frame.dtypes.iloc[at].kind not in "mM"
            and (owners == owners[at]).sum() == 1
        }

    def codes(self, matrix: Floats) -> Codes:
        return np.array([self.bins.code(column, values) for column, values in enumerate(matrix)])

    def _spread(self, column: int) -> Floats:
        """For each quartile bin: its mean, its deviation, and its two ends."""
        finite = np.isfinite(self._background.matrix[column])
        values, weights = self._background.matrix[column, finite], self._background.weights[finite]
        ends = np.concatenate([[values.min()], self.bins.edges[column], [values.max()]])
        codes, n_bins = self.bins.code(column, values), len(ends) - 1
        mass = np.maximum(np.bincount(codes, weights, n_bins), 1e-300)
        mean = np.bincount(codes, weights * values, n_bins) / mass
        deviation = np.sqrt(np.bincount(codes, weights * (values - mean[codes]) ** 2, n_bins) / mass)
        return np.stack([mean, deviation, ends[:-1], ends[1:]])

    def draw(self, random: np.random.Generator, count: int) -> tuple[pd.DataFrame, Floats]:
        """Made-up rows of observed values, as the model takes them and encoded."""
        background = self._background
        donors = random.choice(len(background), (len(background.players), count), p=background.weights)
        donors = donors[background.players.of_column]
        columns = {
            name: column.iloc[chosen].reset_index(drop=True)
            for (name, column), chosen in zip(background.frame.items(), donors, strict=True)
        }
        return pd.DataFrame(columns), np.take_along_axis(background.matrix, donors, axis=1)

    def smoothed(self, frame: pd.DataFrame, matrix: Floats, random: np.random.Generator) -> pd.DataFrame:
        """The rows with each number replaced by a draw from its bin's normal distribution, truncated to that bin."""
        columns = dict(frame.items())
        for at in self._spreads:
            columns[frame.columns[at]] = pd.Series(self._smooth(at, matrix[at], random.random(len(frame))))
        return pd.DataFrame(columns)

    def _smooth(self, column: int, values: Floats, uniforms: Floats) -> Floats:
        mean, deviation, low, high = self._spreads[column][:, self.bins.code(column, values)]
        deviation += LEAST_DEVIATION
        below, above = ndtr((low - mean) / deviation), ndtr((high - mean) / deviation)
        drawn = mean + deviation * ndtri(below + uniforms * (above - below))
        return np.where(np.isfinite(values), np.clip(drawn, low, high), values)
