"""The empirical sampler of Aas, Jullum and Løland: donors weighted by their Mahalanobis distance."""

import numpy as np
import pandas as pd

from governance.attribution.dependent.background import Background, Indices, Mask
from governance.attribution.dependent.options import Options
from governance.attribution.dependent.samplers.base import standardise
from governance.attribution.dependent.samplers.donors import DonorSampler, Pools
from governance.attribution.dependent.samplers.sums import dot
from governance.attribution.dependent.scoring import Scoring
from governance.attribution.trees.compiling import kernel
from governance.models.base import Floats

LOW_HALF = 2**32 - 1
QUERY_CELLS = 2**15


class EmpiricalSampler(DonorSampler):
    def __init__(self, background: Background, scoring: Scoring, options: Options) -> None:
        background.require_numbers("empirical", background.matrix)
        super().__init__(background, scoring, options)
        self._mean, deviation, self._correlation = standardise(background.matrix, background.weights)
        self._deviation = np.where(deviation > 0, deviation, np.inf)
        self.cells_per_query = min(len(background), options.neighbours)

    def _encode(self, rows: pd.DataFrame) -> Floats:
        matrix = super()._encode(rows)
        self.background.require_numbers("empirical", matrix)
        return matrix

    def time(self, n_draws: int, n_steps: int) -> float:
        per_query = len(self.background) * (4 + 0.1 * len(self._owners)) + 12 * self.cells_per_query
        return per_query * (1 + (n_steps - 1) * n_draws) + 30 * n_draws

    def _find_pools(self, given: Mask, drawn: Mask, queries: Floats) -> tuple[Pools, Indices]:
        root = np.linalg.cholesky(self._correlation[np.ix_(given, given)])
        # Scaled so that a squared distance is the kernel's exponent.
        scale = self._deviation[given] * given.sum() * self.options.bandwidth * np.sqrt(2)
        whitening = np.linalg.inv(root) / scale
        centred = np.concatenate([self.background.matrix[given], queries], axis=1) - self._mean[given, None]
        whitened = np.zeros_like(centred)
        _multiply(whitening, centred, whitened)
        # A few queries at a time keep their distances in the processor's cache.
        step = max(1, QUERY_CELLS // len(self.background))
        end = whitened.shape[1]
        parts = [self._nearest(whitened, at, min(step, end - at)) for at in range(len(self.background), end, step)]
        members, weights, sizes = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        return Pools.of(members, weights, sizes), np.arange(len(sizes))

    def _nearest(self, whitened: Floats, first: int, count: int) -> tuple[Indices, Floats, Indices]:
        """For `count` queries, the nearest donors that together hold the `coverage` share of the kernel's weight."""
        exponents = np.empty((count, len(self.background)))
        keys = np.empty(exponents.shape, dtype=np.int64)
        _distances(whitened, first, exponents, keys)
        closeness = np.exp(exponents, out=exponents)
        keys.partition(self.cells_per_query - 1, axis=1)
        nearest = np.sort(keys[:, : self.cells_per_query], axis=1)
        members, kept, sizes = np.empty(nearest.size, np.int64), np.empty(nearest.size), np.empty(count, np.int64)
        used = _cover(nearest, closeness, self.background.weights, float(self.options.coverage), members, kept, sizes)
        return members[:used], kept[:used], sizes


@kernel
def _multiply(left: Floats, right: Floats, product: Floats) -> None:
    """A lower triangle times a matrix. Equal columns give equal results, which BLAS does not promise."""
    for row in range(len(left)):
        for inner in range(row + 1):
            for column in range(right.shape[1]):
                product[row, column] += left[row, inner] * right[inner, column]


@kernel
def _distances(whitened: Floats, first: int, exponents: Floats, keys: Indices) -> None:
    """Kernel exponents counted from the nearest donor's, against underflow, and keys that sort the donors.

    A key holds the distance in single precision, so that rounding does not break ties, and then the donor's
    position counted backwards: of tied rows, shapr keeps the last.
    """
    n_donors = exponents.shape[1]
    for point in range(len(exponents)):
        distance = exponents[point]
        for donor in range(n_donors):
            distance[donor] = 0.0
        for column in range(len(whitened)):
            value = whitened[column, first + point]
            for donor in range(n_donors):
                distance[donor] += (whitened[column, donor] - value) ** 2
        # Numbers that are not negative order as their bits do, and an integer minimum vectorises.
        smallest = np.float64(np.inf).view(np.int64)
        for donor in range(n_donors):
            keys[point, donor] = (np.int64(np.float32(distance[donor]).view(np.int32)) << 32) + (LOW_HALF - donor)
            smallest = min(smallest, np.float64(distance[donor]).view(np.int64))
        least = np.int64(smallest).view(np.float64)
        for donor in range(n_donors):
            # Below this, the weight is nil either way and the exponential is slow.
            distance[donor] = max(least - distance[donor], -200.0)


@kernel
def _cover(
    nearest: Indices,
    closeness: Floats,
    weights: Floats,
    coverage: float,
    members: Indices,
    kept: Floats,
    sizes: Indices,
) -> int:
    count = 0
    for point in range(len(nearest)):
        total = dot(closeness[point], weights, len(weights))
        wanted, first = coverage * total, count
        for key in nearest[point]:
            donor = LOW_HALF - (key & LOW_HALF)
            members[count], kept[count] = donor, closeness[point, donor] * weights[donor]
            wanted -= kept[count]
            count += 1
            if wanted <= 1e-13 * total:
                break
        sizes[point] = count - first
    return count
