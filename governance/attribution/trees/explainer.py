"""The explainer for tree ensembles."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from governance.attribution.base import Attribution, Explainer
from governance.attribution.players import Players
from governance.attribution.trees import background_walk, costs, path_walk
from governance.attribution.trees.bins import Binned, Bins
from governance.attribution.trees.compiling import default_threads
from governance.attribution.trees.edges import Edges, Ints, read_edges
from governance.attribution.trees.tables import Tables
from governance.models.base import Floats, Model
from governance.models.forest import Forest

# Limits on working memory, in cells: encoded rows, the values being added up, and kept background counts.
ENCODED_CELLS = 2**22
CHUNK_CELLS = 2**23
KEPT_CODES = 2**25


class Trees:
    """A model's trees, laid out for the kernels."""

    def __init__(self, model: Model, forest: Forest, players: Players, owners: Ints, threads: int | None) -> None:
        self.model, self.forest, self.players = model, forest, players
        self.threads = threads or default_threads()
        self.bins = Bins(forest)
        self.edges = [read_edges(forest, output, self.bins, owners) for output in range(forest.n_outputs)]
        self._encoding_step = max(1, ENCODED_CELLS // len(owners))

    @property
    def suits_background(self) -> bool:
        """Whether every path has few enough players for the interventional kernels."""
        return all(edges.width.max(initial=0) <= background_walk.MAX_WIDTH for edges in self.edges)

    def rank(self, rows: pd.DataFrame) -> Binned:
        parts = [
            self.bins.rank(self.model.encode(self.players.select(rows.iloc[part])), self.threads)
            for part in slices(len(rows), self._encoding_step)
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)


def slices(length: int, step: int) -> Iterator[slice]:
    """Consecutive slices of at most `step` items, and at least one."""
    step = max(1, step)
    return (slice(start, start + step) for start in range(0, length, step))


class _OutputSolver:
    """Solves the trees of one output, partly by tables and partly by walking."""

    def __init__(
        self,
        edges: Edges,
        n_players: int,
        background: tuple[Binned, Floats] | None,
        n_rows: int,
        kept_codes: int,
    ) -> None:
        self._edges, self._background = edges, background
        n_background = None if background is None else len(background[1])
        tabulated = costs.leaves_to_tabulate(edges, n_rows, n_background)
        self._tables = Tables(edges, tabulated, n_players, background, kept_codes) if tabulated.any() else None
        self._walked = costs.nodes_to_walk(edges, tabulated)
        self.cost = costs.predictions_per_row(edges, self._walked, n_background) if self._walked.any() else 0

    def add(self, rows: Binned, values: Floats, threads: int) -> float:
        base = 0.0 if self._tables is None else self._tables.add(rows, values, threads)
        if not self._walked.any():
            return base
        walk = (self._edges, self._walked, rows, values, threads)
        if self._background is None:
            return base + path_walk.add_path_values(*walk)
        return base + background_walk.add_interventional_values(*walk, *self._background)


class TreeExplainer(Explainer):
    """Exact values: interventional against a weighted background, or path-dependent without one.

    `expected_rows` only guides the choice of kernels. In each call, the sum of the contributions is compared
    with the library's own prediction on every row, or on `checked_rows` of them spread evenly.
    """

    def __init__(
        self,
        trees: Trees,
        background: tuple[pd.DataFrame, Floats] | None,
        *,
        expected_rows: int,
        checked_rows: int | None,
    ) -> None:
        self.players = trees.players.names
        self._trees, self._checked_rows = trees, checked_rows
        self._solver = "tree-path" if background is None else "tree"
        ranked = None if background is None else (trees.rank(background[0]), background[1])
        self._outputs = [
            _OutputSolver(edges, len(self.players), ranked, expected_rows, KEPT_CODES // len(trees.edges))
            for edges in trees.edges
        ]
        self.cost_per_row = max(solver.cost for solver in self._outputs)

    def explain(self, rows: pd.DataFrame) -> Attribution:
        trees = self._trees
        shape = (len(self._outputs), len(self.players))
        parts = list(slices(len(rows), CHUNK_CELLS // max(trees.bins.n_columns, shape[0] * shape[1])))
        values = np.zeros((*shape, len(rows)))
        base = trees.forest.intercept
        for part in parts:
            ranked = trees.rank(rows.iloc[part])
            # The kernels need contiguous memory, which a stretch of the rows is not.
            sums = values if len(parts) == 1 else np.zeros((*shape, ranked.shape[1]))
            shares = [solver.add(ranked, sums[at], trees.threads) for at, solver in enumerate(self._outputs)]
            base = trees.forest.intercept + shares
            values[:, :, part] = sums

        output = base + values.sum(axis=1).T
        count = min(len(rows), self._checked_rows or len(rows))
        checked = np.arange(count) * len(rows) // count
        for part in slices(count, ENCODED_CELLS // len(trees.players.of_column)):
            theirs = trees.model.raw(trees.players.select(rows.iloc[checked[part]]))
            trees.model.confirm(output[checked[part]], theirs, trees.forest.rounding)
            output[checked[part]] = theirs
        return Attribution(values.T, base, output, None, self._solver, exact=True)
