"""Bins of rows by a value."""

import math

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


def round_edges(values: Floats, most: int, smallest: int) -> Floats:
    """Edges for about `most` bins of equal size, each of `smallest` values or more. An edge opens its bin.

    A common value gets a bin of its own. Each edge is the roundest number in a stretch of `smallest` values,
    so it can be printed without giving away one of them.
    """
    ordered = np.sort(values)
    size, reach = len(ordered), smallest // 2
    if size < 2 * smallest:
        return np.empty(0)
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
    cuts = starts
    if len(starts) > most + 1:
        common = np.flatnonzero(np.diff(starts) >= size / most)
        quantiles = np.searchsorted(starts, np.arange(1, most) * size / most)
        cuts = starts[np.unique(np.r_[quantiles, common, common + 1])]
    edges, taken = [], 0
    for cut in cuts[(cuts >= smallest) & (cuts <= size - smallest)]:
        edge = _roundest(ordered[cut - reach], ordered[cut + reach - 1])
        below = int(np.searchsorted(ordered, edge))
        if min(below - taken, size - below) >= smallest:
            edges.append(edge)
            taken = below
    return np.array(edges)


def _roundest(above: float, at_most: float) -> float:
    coarsest = math.ceil(math.log10(max(abs(above), abs(at_most))))
    for exponent in range(coarsest, max(coarsest - 16, -300), -1):
        candidate = float(f"{math.floor(round(at_most / 10.0**exponent, 9))}e{exponent}")
        if above < candidate <= at_most:
            return candidate
    return float(at_most)
