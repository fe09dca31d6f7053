"""Bins of rows by a value."""

import numpy as np
from numpy.typing import NDArray

from governance.statistics.intervals import Floats


def quantile_bins(values: Floats, most: int, smallest: int) -> NDArray[np.intp]:
    """Number rows by bins of about equal size, from 0. Ties stay together; no bin is below `smallest`."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    ends = counts.cumsum()
    wanted = np.searchsorted(ends, np.arange(1, most) * len(values) / most)
    cuts: list[int] = []
    for cut in np.unique(wanted):
        below = ends[cut] - (ends[cuts[-1]] if cuts else 0)
        if min(below, len(values) - ends[cut]) >= smallest:
            cuts.append(int(cut))
    return np.searchsorted(cuts, place)
