"""Choosing, leaf by leaf, between a table and a walk. Both are exact, so a poor choice only costs time.

Costs are rough nanoseconds. A table's cost doubles with each player of the leaf, but hardly depends on rows.
"""

import numpy as np
from numpy.typing import NDArray

from governance.attribution.trees.edges import Edges
from governance.attribution.trees.plan import LANES, PIECE_BITS
from governance.models.base import Floats

# Below this, everything is tabulated, and results agree to the last bit however the rows are chunked.
NEGLIGIBLE = 4e7
# One step down a tree in a library's own prediction.
PREDICTION_STEP = 4


def _walk_per_row(widths: NDArray[np.int64], n_background: int | None) -> Floats:
    if n_background is None:
        return np.full(len(widths), 5.0)
    # With each further player, fewer background rows can still complete the path.
    survivors = n_background * 0.62**widths
    return np.asarray(60 * np.minimum(survivors, 1) + 8 * survivors)


def leaves_to_tabulate(edges: Edges, n_rows: int, n_background: int | None) -> NDArray[np.bool_]:
    """Flags the leaves that are cheaper by table. `n_background` is None for the path game."""
    is_leaf = edges.end == np.arange(1, len(edges.end) + 1)
    widths = np.arange(LANES + 1)
    table = 2.0**widths * (widths + 4) + 2**PIECE_BITS
    leaves_by_width = np.bincount(edges.width[is_leaf], minlength=LANES + 1)[: LANES + 1]
    cheaper = table + 0.3 * (n_rows + (n_background or 0)) <= 30 + n_rows * _walk_per_row(widths, n_background)
    cheaper |= table @ leaves_by_width < NEGLIGIBLE
    return np.asarray(is_leaf & np.append(cheaper, False)[np.minimum(edges.width, LANES + 1)])


def nodes_to_walk(edges: Edges, tabulated: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Flags the other leaves, and every node above one of them."""
    left_over = (edges.end == np.arange(1, len(edges.end) + 1)) & ~tabulated
    before = np.concatenate([[0], np.cumsum(left_over)])
    return np.asarray(before[edges.end] > before[:-1])


def predictions_per_row(edges: Edges, walked: NDArray[np.bool_], n_background: int | None) -> int:
    """The time that walking takes per explained row, counted in predictions of these trees."""
    is_leaf = edges.end == np.arange(1, len(edges.end) + 1)
    steps = np.count_nonzero(edges.parent < 0) * (1 + edges.depth[is_leaf].mean())
    return int(_walk_per_row(edges.width[walked & is_leaf], n_background).sum() / (PREDICTION_STEP * steps))
