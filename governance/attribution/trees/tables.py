"""Explaining rows by table look-up, at a cost that grows with rows plus background, not their product."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees import table_kernels
from governance.attribution.trees.bins import Binned
from governance.attribution.trees.compiling import in_parallel
from governance.attribution.trees.edges import Edges
from governance.attribution.trees.plan import make_plan
from governance.attribution.trees.table_kernels import BLOCK, Scratch
from governance.attribution.trees.vectors import quadrature, vector_space
from governance.models.base import Floats

# Tables are built a batch at a time into one buffer, so their memory does not grow with the model.
BATCH_CODES = 2**16


class Tables:
    """The contributions of the leaves flagged in `tabulated`. Without a background, for the path game."""

    def __init__(
        self,
        edges: Edges,
        tabulated: NDArray[np.bool_],
        n_players: int,
        background: tuple[Binned, Floats] | None,
        kept_codes: int,
    ) -> None:
        self._edges, self._background, self._kept_codes = edges, background, kept_codes
        self._plan = make_plan(edges, tabulated, n_players)
        self._panel_code = self._plan.code_start[self._plan.panel_start]
        changes = np.flatnonzero(np.diff(self._panel_code[:-1] // BATCH_CODES)) + 1
        self._batches = list(pairwise([0, *changes.tolist(), len(self._panel_code) - 1]))
        self._largest_piece = int(np.diff(self._plan.code_start).max())
        self._counts: dict[int, Floats] = {}

    def add(self, rows: Binned, values: Floats, threads: int) -> float:
        """Add the leaves' contributions to `values`, (players, rows), and return their share of the base."""
        largest_batch = max(self._panel_code[last] - self._panel_code[first] for first, last in self._batches)
        tables = vector_space(2 * int(largest_batch))
        expected = np.empty(len(self._plan.first_leaf))
        for first, last in self._batches:
            self._build(first, last, tables, expected, threads)
            self._look_up(first, last, tables, rows, values, threads)
        return float(expected.sum())

    def _build(self, first: int, last: int, tables: Floats, expected: Floats, threads: int) -> None:
        origin, end = int(self._panel_code[first]), int(self._panel_code[last])
        counted = first in self._counts
        counts = self._counts[first] if counted else np.zeros(0 if self._background is None else end - origin)

        def work(start: int, stop: int) -> None:
            scratch = Scratch.allocate(self._largest_piece)
            panels = (self._edges, self._plan, start, stop, origin)
            if self._background is not None and not counted:
                table_kernels.count_codes(*panels, *self._background, counts, scratch)
            table_kernels.build_tables(*panels, counts, quadrature(1), tables, expected, scratch)

        in_parallel(work, first, last, threads)
        # The counts take a sixteenth of the tables' room, and spare later calls a pass over the background.
        if end <= self._kept_codes:
            self._counts[first] = counts

    def _look_up(self, first: int, last: int, tables: Floats, rows: Binned, values: Floats, threads: int) -> None:
        def work(start: int, stop: int) -> None:
            scratch = Scratch.allocate(1)
            table_kernels.look_up(self._edges, self._plan, first, last, tables, rows, start, stop, values, scratch)

        in_parallel(work, 0, rows.shape[1], threads, least=BLOCK)
