"""Samplers that take the columns, or their normal scores, to be jointly normal."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from governance.attribution.dependent.background import Background, Indices, Mask
from governance.attribution.dependent.options import Options
from governance.attribution.dependent.samplers.base import Batch, Completer, Sampler, Step, standardise
from governance.attribution.dependent.scoring import Scoring
from governance.models.base import Floats

# Quantiles are read from a grid of normal scores, which is far quicker than computing each. At this size, a
# draw moves by at most 0.0002 standard deviations.
GRID_POINTS, GRID_REACH = 2**15, 6.0


class GaussianSampler(Sampler):
    name = "gaussian"
    cell_time = 3.0

    def __init__(self, background: Background, scoring: Scoring, options: Options) -> None:
        super().__init__(background, scoring, options)
        background.require_numbers(self.name, background.matrix)
        self._fit(background.matrix, background.weights)

    def _fit(self, matrix: Floats, weights: Floats) -> None:
        self._mean, self._deviation, self._correlation = standardise(matrix, weights)

    def _to_normal(self, matrix: Floats) -> Floats:
        divisor = np.where(self._deviation > 0, self._deviation, np.inf)
        return np.asarray((matrix - self._mean[:, None]) / divisor[:, None])

    def _from_normal(self, column: int, centres: Floats, noise: Floats) -> Floats:
        """A column's values at each row's centre plus each draw's noise."""
        deviation = self._deviation[column]
        return np.asarray(np.add.outer(self._mean[column] + deviation * centres, deviation * noise))

    def dimensions(self, steps: Sequence[Step]) -> int:
        return sum(int(step.drawn[self._owners].sum()) for step in steps)

    def time(self, n_draws: int, n_steps: int) -> float:
        n_columns = len(self._owners)
        return n_draws * (10 + self.cell_time * n_columns) + 0.2 * n_columns**2

    def bind(self, rows: pd.DataFrame) -> Completer:
        own = self.background.encode(rows)
        self.background.require_numbers(self.name, own)
        normal = np.ascontiguousarray(self._to_normal(own).T)

        def complete(at: Indices, steps: Sequence[Step], uniforms: Floats) -> Iterator[Batch]:
            on_present, on_noise = self._linear_form(steps)
            noise = on_noise @ ndtri(uniforms).T
            for part in self._row_batches(at, noise.size):
                # Unlike a matrix product, einsum rounds each row alike however many come with it.
                centres = np.einsum("cp,rp->cr", on_present, normal[part])
                score = partial(self._score, own[:, part], centres, noise)
                yield Batch.regular(score, len(part), len(uniforms))

        return complete

    def _linear_form(self, steps: Sequence[Step]) -> tuple[Floats, Floats]:
        """Every column's normal score, as a linear function of the present ones and of independent noise."""
        on_present = np.eye(len(self._owners))
        on_noise = np.zeros((len(self._owners), self.dimensions(steps)))
        used = 0
        for step in steps:
            given, drawn = step.given[self._owners], step.drawn[self._owners]
            cross = self._correlation[np.ix_(given, drawn)]
            slopes = np.linalg.solve(self._correlation[np.ix_(given, given)], cross).T
            strengths, directions = np.linalg.eigh(self._correlation[np.ix_(drawn, drawn)] - slopes @ cross)
            on_present[drawn], on_noise[drawn] = slopes @ on_present[given], slopes @ on_noise[given]
            # The strongest direction comes first, where the uniform numbers are spread most evenly.
            on_noise[drawn, used : used + len(strengths)] = _root(strengths, directions)
            used += len(strengths)
        return on_present, on_noise

    def _score(self, own: Floats, centres: Floats, noise: Floats, kept: Mask) -> Floats:
        values = np.empty((*own.shape, noise.shape[1]))
        for column, player in enumerate(self._owners):
            if kept[player]:
                values[column] = own[column, :, None]
            else:
                values[column] = self._from_normal(column, centres[column], noise[column])
        frame = pd.DataFrame(values.reshape(len(own), -1).T, columns=self.background.frame.columns, copy=False)
        return self.scoring.score(frame)


def _root(strengths: Floats, directions: Floats) -> Floats:
    """A square root of a covariance. Signs are fixed, so that rounding cannot change the draws."""
    signs = np.where(np.sqrt(np.arange(2, len(strengths) + 2)) @ directions < 0, -1, 1)
    return np.asarray(directions * signs * np.sqrt(np.maximum(strengths, 0)))[:, ::-1]


class CopulaSampler(GaussianSampler):
    """Keeps each column's own distribution, and takes only the dependence from a normal one."""

    name = "copula"
    cell_time = 4.0

    def _fit(self, matrix: Floats, weights: Floats) -> None:
        order = np.argsort(matrix, axis=1, kind="stable")
        self._sorted = np.take_along_axis(matrix, order, axis=1)
        self._below = np.pad(np.cumsum(weights[order], axis=1), ((0, 0), (1, 0)))
        super()._fit(self._normal_scores(matrix), weights)
        # Ties can shift the scores' mean. They are still taken to centre on zero, as in shapr.
        self._mean = np.zeros(len(matrix))
        grid = ndtr(np.linspace(-GRID_REACH, GRID_REACH, GRID_POINTS))
        middles = (self._below[:, 1:] + self._below[:, :-1]) / 2
        self._quantiles = [
            np.interp(middle[0] + grid * (middle[-1] - middle[0]), middle, values)
            for middle, values in zip(middles, self._sorted, strict=True)
        ]

    def _normal_scores(self, matrix: Floats) -> Floats:
        """The normal quantile of each value's average rank in the background, over its size plus one."""
        shares = [
            (below[np.searchsorted(known, values)] + below[np.searchsorted(known, values, "right")]) / 2
            for values, known, below in zip(matrix, self._sorted, self._below, strict=True)
        ]
        size = self._sorted.shape[1]
        return np.asarray(ndtri((np.array(shares) * size + 0.5) / (size + 1)))

    def _to_normal(self, matrix: Floats) -> Floats:
        return super()._to_normal(self._normal_scores(matrix))

    def _from_normal(self, column: int, centres: Floats, noise: Floats) -> Floats:
        stretch = self._deviation[column] * (GRID_POINTS - 1) / (2 * GRID_REACH)
        points = np.add.outer(centres * stretch + GRID_POINTS / 2, noise * stretch)
        return np.asarray(self._quantiles[column].take(points.astype(np.int64), mode="clip"))
