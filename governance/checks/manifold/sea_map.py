"""The map of the sea check, drawn from binned counts so that it shows nobody's address."""

from typing import Any

import numpy as np
import pandas as pd

from governance.checks.manifold.water import Region
from governance.data.rows import Floats, Integers
from governance.exhibits import Axis, MapCell, Point, SeaMap
from governance.privacy import SMALLEST_GROUP

CELLS_ACROSS = 36


def frame_around(longitude: Floats, latitude: Floats) -> tuple[Point, Point, float]:
    """A box on a round grid around nearly all the points, and the grid's step in degrees."""
    ends = np.quantile([longitude, latitude], [0.001, 0.999], axis=1).T
    span = max(float(np.ptp(ends, axis=1).max()), 0.2)
    cell = float(f"{span / CELLS_ACROSS:.1g}")
    # A long, thin portfolio still gets a map that is wide enough to read.
    margin = np.maximum(2 * cell, (0.6 * span - np.ptp(ends, axis=1)) / 2)
    low, high = np.floor((ends[:, 0] - margin) / cell) * cell, np.ceil((ends[:, 1] + margin) / cell) * cell
    return (float(low[0]), float(high[0])), (max(-90.0, float(low[1])), min(90.0, float(high[1]))), cell


def draw_map(real: tuple[Floats, Floats, Integers], probes: tuple[Floats, Floats, Floats], score: Axis) -> SeaMap:
    """`real` is longitude, latitude and person; `probes` is the longitude, latitude and score of those in water."""
    longitudes, latitudes, cell = frame_around(*real[:2])

    def by_cell(longitude: Floats, latitude: Floats, values: Floats | Integers) -> Any:
        inside = (
            (longitudes[0] <= longitude)
            & (longitude < longitudes[1])
            & (latitudes[0] <= latitude)
            & (latitude < latitudes[1])
        )
        centres = [np.round((np.floor(each[inside] / cell) + 0.5) * cell, 6) for each in (longitude, latitude)]
        return pd.Series(values[inside], dtype=float).groupby(centres)

    def cells(values: pd.Series, counts: pd.Series) -> list[MapCell]:
        shown = values[counts >= SMALLEST_GROUP]
        return [MapCell(longitude=x, latitude=y, value=value) for (x, y), value in zip(shown.index, shown, strict=True)]

    people, probed = by_cell(*real), by_cell(*probes)
    return SeaMap(
        title="Real locations, and where an explainer would ask",
        caption="Left: where the real rows are. Right: cells in the water that are reached by joining one row's "
        "latitude to another's longitude, shaded by the model's mean score there. "
        f"Cells of fewer than {SMALLEST_GROUP} are not drawn. Shorelines: GSHHG (Wessel and Smith).",
        longitudes=longitudes,
        latitudes=latitudes,
        cell=cell,
        shores=Region.within(longitudes, latitudes).shores(detail=cell / 20),
        density=cells(people.size(), people.nunique()),
        scores_in_water=cells(probed.mean(), probed.size()),
        score=score,
    )
