"""The map of the sea check, drawn from binned counts so that it shows nobody's address."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from governance.checks.manifold.locations import Located
from governance.data.rows import Floats, Integers
from governance.domain.water import shores
from governance.exhibits import Axis, MapCell, Point, SeaMap
from governance.privacy import SMALLEST_GROUP

CELLS_ACROSS = 36


@dataclass(frozen=True)
class Grid:
    longitudes: Point
    latitudes: Point
    cell: float

    @classmethod
    def around(cls, real: Located) -> "Grid":
        """A box on a round grid around nearly all the rows. No single address sets an edge."""
        tail = min(0.5, max(0.001, SMALLEST_GROUP / real.rows.people))
        ends = np.quantile([real.longitude, real.latitude], [tail, 1 - tail], axis=1).T
        span = max(float(np.ptp(ends, axis=1).max()), 0.2)
        cell = float(f"{span / CELLS_ACROSS:.1g}")
        # A long, thin portfolio still gets a map that is wide enough to read.
        margin = np.maximum(3 * cell, (0.6 * span - np.ptp(ends, axis=1)) / 2)
        low, high = np.floor((ends[:, 0] - margin) / cell) * cell, np.ceil((ends[:, 1] + margin) / cell) * cell
        return cls((float(low[0]), float(high[0])), (max(-90.0, float(low[1])), min(90.0, float(high[1]))), cell)

    def centres(self) -> tuple[Floats, Floats]:
        steps = [np.arange(low + self.cell / 2, high, self.cell) for low, high in (self.longitudes, self.latitudes)]
        longitude, latitude = np.meshgrid(*steps)
        return longitude.ravel().round(6), latitude.ravel().round(6)

    def count(self, longitude: Floats, latitude: Floats, *people: Integers) -> list[MapCell]:
        """The points in each cell. A cell is kept only if each list of people has enough different ones in it."""
        (west, east), (south, north) = self.longitudes, self.latitudes
        inside = (west <= longitude) & (longitude < east) & (south <= latitude) & (latitude < north)
        centres = [
            np.round((np.floor(each[inside] / self.cell) + 0.5) * self.cell, 6) for each in (longitude, latitude)
        ]
        cells = pd.DataFrame(np.column_stack(people)[inside]).groupby(centres)
        counts = cells.size()[cells.nunique().min(axis=1) >= SMALLEST_GROUP]
        return [
            MapCell(longitude=x, latitude=y, value=value) for (x, y), value in zip(counts.index, counts, strict=True)
        ]


def draw_map(grid: Grid, real: Located, probes: list[MapCell], scores: list[MapCell], axis: Axis) -> SeaMap:
    return SeaMap(
        title="Real locations, an explainer's, and the model's scores at sea",
        caption="Left: the real rows, and dots where one row's latitude and another's longitude meet in the water. "
        "Right: the mean score of the same real rows, moved to each cell of water. "
        f"Cells of fewer than {SMALLEST_GROUP} people are not drawn. Shorelines: GSHHG (Wessel and Smith).",
        longitudes=grid.longitudes,
        latitudes=grid.latitudes,
        cell=grid.cell,
        shores=shores(grid.longitudes, grid.latitudes, detail=grid.cell / 20),
        density=grid.count(real.longitude, real.latitude, real.rows.person),
        probes=probes,
        scores_in_water=scores,
        score=axis,
    )
