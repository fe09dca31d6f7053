"""Samplers that copy absent values from background rows which resemble the explained one."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from governance.attribution.dependent.background import Background, Indices, Mask
from governance.attribution.dependent.options import Options
from governance.attribution.dependent.samplers.base import REPLICATES, Batch, Completer, Sampler, Step
from governance.attribution.dependent.scoring import Scoring, Splice
from governance.models.base import Floats


@dataclass(frozen=True)
class Pools:
    """Weighted sets of background rows, laid end to end. Each set's weights add up to one."""

    members: Indices
    weights: Floats
    sizes: Indices

    @classmethod
    def of(cls, members: Indices, weights: Floats, sizes: Indices) -> "Pools":
        totals = np.add.reduceat(weights, np.cumsum(sizes) - sizes)
        return cls(members, weights / np.repeat(totals, sizes), sizes)

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def _cumulative(self) -> Indices:
        # Whole numbers add up exactly, so a draw does not depend on the pools that come before its own.
        return np.pad(np.cumsum(np.ceil(self.weights * 2**40).astype(np.int64)), (1, 0))

    def draw(self, pools: Indices, uniforms: Floats) -> Indices:
        """The member at each quantile of each pool. The arguments broadcast."""
        first, last = self._cumulative[self.starts[pools]], self._cumulative[(self.starts + self.sizes)[pools]]
        points = first + (uniforms * (last - first)).astype(np.int64)
        return np.asarray(self.members[np.searchsorted(self._cumulative, points, side="right") - 1])


class DonorSampler(Sampler):
    def __init__(self, background: Background, scoring: Scoring, options: Options) -> None:
        super().__init__(background, scoring, options)
        self._splicer = scoring.splicer(background.frame)
        order = background.by_score
        self._everyone = Pools.of(order, background.weights[order], np.array([len(order)]))

    #: Cells of working memory that finding one row's pool takes.
    cells_per_query = 1

    @abstractmethod
    def _find_pools(self, given: Mask, drawn: Mask, queries: Floats) -> tuple[Pools, Indices]:
        """Pools for the `drawn` columns, and which one serves each of (given columns, queries)."""

    def _encode(self, rows: pd.DataFrame) -> Floats:
        return self.background.encode(rows)

    def _conditions_on(self, given: Mask, drawn: Mask) -> Mask:
        """The given columns that a step takes into account."""
        return given

    def dimensions(self, steps: Sequence[Step]) -> int:
        return len(steps)

    def bind(self, rows: pd.DataFrame) -> Completer:
        values = np.concatenate([self.background.matrix, self._encode(rows)], axis=1)
        splice = self._splicer(rows)

        def complete(at: Indices, steps: Sequence[Step], uniforms: Floats) -> Iterator[Batch]:
            # Source 0 is the explained row, and source k is the donor of step k.
            sources = np.sum([step.drawn * number for number, step in enumerate(steps, start=1)], axis=0)
            cells = max(len(uniforms) * max(8, len(values) // 4), self.cells_per_query)
            build = self._single_step if len(steps) == 1 else self._chained
            for part in self._row_batches(at + len(self.background), cells):
                yield build(values, part, steps, uniforms, splice, sources)

        return complete

    def _pools(self, values: Floats, picks: Indices, sources: Indices, step: Step) -> tuple[Pools, Indices]:
        drawn = step.drawn[self._owners]
        given = self._conditions_on(step.given[self._owners], drawn)
        if not given.any():
            return self._everyone, np.zeros(picks.shape[1], dtype=np.int64)
        columns = np.flatnonzero(given)
        queries = values[columns[:, None], picks[sources[self._owners[columns]]]]
        return self._find_pools(given, drawn, np.ascontiguousarray(queries))

    def _single_step(
        self, values: Floats, own: Indices, steps: Sequence[Step], uniforms: Floats, splice: Splice, sources: Indices
    ) -> Batch:
        """Each row's whole pool if it is small, and otherwise evenly spread draws from it."""
        pools, pool_of_row = self._pools(values, own[None], sources, steps[0])
        n_draws = len(uniforms)
        limit = self.options.samples if len(self.background) <= self.options.samples else n_draws
        sampled = pools.sizes[pool_of_row] > limit
        large, rank = np.unique(pool_of_row[sampled], return_inverse=True)
        # Sorted quantiles make the search through each pool quick.
        quantiles = np.sort(uniforms[:, 0].reshape(REPLICATES, -1), axis=1).ravel()
        drawn = pools.draw(large[:, None], quantiles).ravel()

        starts, sizes = pools.starts[pool_of_row], np.where(sampled, n_draws, pools.sizes[pool_of_row])
        starts[sampled] = len(pools.members) + rank * n_draws
        entries = spans(starts, sizes)
        picks = np.stack([np.repeat(own, sizes), np.concatenate([pools.members, drawn])[entries]])
        weights = np.concatenate([pools.weights, np.full(len(drawn), 1 / n_draws)])[entries]
        per_cell = np.zeros((len(own), REPLICATES), dtype=np.int64)
        per_cell[:, 0] = sizes
        per_cell[sampled] = n_draws // REPLICATES
        cell = np.repeat(np.arange(per_cell.size), per_cell.ravel())
        return Batch(partial(_score, splice, picks, sources), cell, weights, sampled)

    def _chained(
        self, values: Floats, own: Indices, steps: Sequence[Step], uniforms: Floats, splice: Splice, sources: Indices
    ) -> Batch:
        """One donor per step for each draw, chosen in the light of the donors before it."""
        n_draws = len(uniforms)
        picks = np.empty((len(steps) + 1, len(own) * n_draws), dtype=np.int64)
        picks[0] = np.repeat(own, n_draws)
        pools, pool_of_row = self._pools(values, own[None], sources, steps[0])
        picks[1] = pools.draw(pool_of_row[:, None], uniforms[:, 0]).ravel()
        for number, step in enumerate(steps[1:], start=1):
            for part in self._row_batches(np.arange(picks.shape[1]), self.cells_per_query):
                pools, pool_of_draw = self._pools(values, picks[:, part], sources, step)
                picks[number + 1, part] = pools.draw(pool_of_draw, uniforms[part % n_draws, number])
        return Batch.regular(partial(_score, splice, picks, sources), len(own), n_draws)


def _score(splice: Splice, picks: Indices, sources: Indices, kept: Mask) -> Floats:
    return splice(picks, np.where(kept, 0, sources))


def spans(starts: Indices, sizes: Indices) -> Indices:
    """Ranges of positions, laid end to end."""
    return np.asarray(np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes))
