"""Dependence plots whose every point is a bin of people, never one person."""

import numpy as np
import pandas as pd

from governance.data.rows import Floats, Integers
from governance.exhibits import Axis, Curve, CurvePoint, DependencePlots, Exhibit
from governance.labels import label_keys
from governance.portfolio.view import View
from governance.privacy import SMALLEST_GROUP

MOST_CURVES = 6
MOST_BINS = 20
MOST_CATEGORIES = 6
MISSING = "missing"


def dependence_plots(view: View, players: list[int]) -> list[Exhibit]:
    """For the first of these players that have values to plot against, which a group of columns has not."""
    curves: list[Curve] = []
    for player in players:
        if len(curves) < MOST_CURVES and len((curve := _curve(view, player)).points) > 1:
            curves.append(curve)
    if not curves:
        return []
    is_full = any(sum(isinstance(each.at, str) for each in curve.points) == MOST_CATEGORIES for curve in curves)
    cut = f" Only the {MOST_CATEGORIES} commonest categories are drawn." if is_full else ""
    chart = DependencePlots(
        title=f"How the contribution depends on the value{view.of_class}",
        caption=f"Each point is the mean of {SMALLEST_GROUP} or more {view.unit} with a similar value. Its bar spans "
        f"one standard deviation either way: a long one means that other inputs change this one's contribution.{cut}",
        axis=Axis(label=f"Contribution ({view.scale})"),
        curves=curves,
    )
    return [chart]


def _curve(view: View, player: int) -> Curve:
    column, contributions = view.column(player), view.values[:, player]
    if column is None:
        return Curve(label=view.labels[player], points=[])
    bins = _by_category(column, view) if view.is_category(column) else _by_size(column.to_numpy(dtype=float))
    points = [
        CurvePoint(at=at, mean=_rounded(contributions[members].mean()), spread=_rounded(contributions[members].std()))
        for at, members in bins
        if len(members) >= SMALLEST_GROUP
    ]
    unit = view.spec.entry(str(column.name)).unit
    return Curve(label=view.labels[player] + (f" ({unit})" if unit else ""), points=points)


def _by_category(column: pd.Series, view: View) -> list[tuple[float | str, Integers]]:
    codes, _ = pd.factorize(label_keys(column), use_na_sentinel=False)
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_CATEGORIES]
    bins = [np.flatnonzero(codes == code) for code in commonest]
    values = [column.iloc[members[0]] for members in bins]
    names = [MISSING if pd.isna(value) else view.value_name(column, value) for value in values]
    return list(zip(names, bins, strict=True))


def _by_size(values: Floats) -> list[tuple[float | str, Integers]]:
    """Bins of about equal counts that never split a tie. Where values are few, each has its own."""
    known = np.flatnonzero(np.isfinite(values))
    known = known[np.argsort(values[known], kind="stable")]
    ascending = values[known]
    size = max(SMALLEST_GROUP, len(known) // MOST_BINS if len(np.unique(ascending)) > MOST_BINS else 0)
    bins: list[tuple[float | str, Integers]] = []
    start = 0
    while start < len(known):
        stop = int(np.searchsorted(ascending, ascending[min(start + size, len(known)) - 1], side="right"))
        stop = stop if len(known) - stop >= max(SMALLEST_GROUP, size // 2) else len(known)
        bins.append((_rounded(ascending[start:stop].mean(), digits=6), known[start:stop]))
        start = stop
    return [*bins, (MISSING, np.flatnonzero(np.isnan(values)))]


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")
