"""The ctree sampler of Redelmeier, Jullum and Aas: donors from the row's leaf in a tree of absent on present."""

import numpy as np

from governance.attribution.dependent.background import Background, Indices, Mask
from governance.attribution.dependent.options import Options
from governance.attribution.dependent.samplers.donors import DonorSampler, Pools, spans
from governance.attribution.dependent.samplers.growing import START, STOP, Tree, descend, grow
from governance.attribution.dependent.scoring import Scoring
from governance.models.base import Floats

CACHE_BYTES = 2**28
# Rarer categories than this many count as one, which bounds the size of a node.
MOST_CATEGORIES = 255


class CtreeSampler(DonorSampler):
    def __init__(self, background: Background, scoring: Scoring, options: Options) -> None:
        super().__init__(background, scoring, options)
        self._modelled = background.influential_columns(options.max_columns)
        self._n_levels = np.array(
            [min(len(background.levels.get(at, ())), MOST_CATEGORIES + 1) for at in range(len(self._owners))]
        )
        self._values = self._capped(background.matrix, self._n_levels)
        columns: list[int] = np.flatnonzero(self._modelled).tolist()
        self._designs = {at: self._design(at) for at in columns}
        self._orders = {at: np.argsort(self._values[at], kind="stable").astype(np.int32) for at in columns}
        self._trees: dict[bytes, Tree] = {}
        self._cached_bytes = 0

    @staticmethod
    def _capped(values: Floats, n_levels: Indices) -> Floats:
        return np.minimum(values, np.where(n_levels > 0, MOST_CATEGORIES, np.inf)[:, None])

    def _design(self, column: int) -> Floats:
        """The numbers that stand for a column in the tests: indicators of categories, or a value and its gaps."""
        values = self._values[column]
        if self._n_levels[column]:
            n_tested = min(self._n_levels[column], self.options.max_levels)
            # Two categories need one indicator. With more, any of them may give the best cut as a response.
            levels = np.arange(n_tested if n_tested > 2 else 1)
            return np.asarray(np.minimum(values, n_tested - 1) == levels[:, None], dtype=np.float64)
        finite, gaps = values[np.isfinite(values)], np.isnan(values)
        if len(finite) == 0:
            return np.asarray(np.nan_to_num(np.sign(values))[None])
        filled = np.where(gaps, np.median(finite), np.clip(values, finite.min(), finite.max()))
        filled /= np.abs(filled).max() or 1
        return np.stack([filled, gaps]) if gaps.any() else filled[None]

    def time(self, n_draws: int, n_steps: int) -> float:
        return 300 + n_draws * (20 if n_steps == 1 else 100 * n_steps)

    def _conditions_on(self, given: Mask, drawn: Mask) -> Mask:
        return given & self._modelled & (drawn & self._modelled).any()

    def _find_pools(self, given: Mask, drawn: Mask, queries: Floats) -> tuple[Pools, Indices]:
        tree, n_levels = self.tree(given, drawn & self._modelled), self._n_levels[given]
        leaves = np.empty(queries.shape[1], dtype=np.int64)
        descend(tree, n_levels > 0, self._capped(queries, n_levels), leaves)
        reached, pool_of_query = np.unique(leaves, return_inverse=True)
        starts, stops = tree.nodes[reached, START], tree.nodes[reached, STOP]
        members = tree.members[spans(starts, stops - starts)].astype(np.int64)
        return Pools.of(members, self.background.weights[members], stops - starts), pool_of_query

    def tree(self, given: Mask, drawn: Mask) -> Tree:
        """The tree that predicts the `drawn` columns from the `given` ones."""
        key = np.packbits([given, drawn]).tobytes()
        if (tree := self._trees.get(key)) is not None:
            return tree
        predictors: list[int] = np.flatnonzero(given).tolist()
        blocks = [self._designs[at] for at in (*np.flatnonzero(drawn), *predictors)]
        tree = grow(
            np.concatenate(blocks),
            np.cumsum([len(block) for block in blocks])[-len(predictors) - 1 :],
            self._values[given],
            self._n_levels[given],
            # Leaves in order of score let a few evenly spread draws stand for a large leaf.
            np.array([*(self._orders[at] for at in predictors), self.background.by_score], dtype=np.int32),
            self.background.weights,
            significance=float(self.options.significance),
            min_split=int(self.options.min_split),
            min_leaf=int(self.options.min_leaf),
        )
        # Coalitions come round in the same order each time, so evicting old trees would only evict them all.
        if self._cached_bytes < CACHE_BYTES:
            self._trees[key] = tree
            self._cached_bytes += sum(part.nbytes for part in tree)
        return tree
