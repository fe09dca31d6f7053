"""The map of real locations and probes, beside that of the model's scores in the water."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from governance.exhibits import MapCell, SeaMap
from governance.report.charts.style import INK, LOW_TO_HIGH, MUTED, WIDTH, label_axis
from governance.wording import number

WATER, LAND, PROBE = "#dbe8f2", "#fbfaf6", "#a23b54"
FEW_TO_MANY = LinearSegmentedColormap.from_list("few to many", ["#cfcac0", INK])


def sea_map(chart: SeaMap) -> Figure:
    # A degree of longitude shrinks toward the poles.
    stretch = 1 / max(0.2, math.cos(math.radians(sum(chart.latitudes) / 2)))
    shape = stretch * np.ptp(chart.latitudes) / np.ptp(chart.longitudes)
    figure = Figure(figsize=(WIDTH, 1.15 + 3.0 * min(1.3, shape)), layout="compressed")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, title in ((left, "Real rows and spliced locations"), (right, "Scores in the water")):
        _coast(axes, chart, stretch)
        axes.set_title(title, fontsize=8.5, loc="left")
    if chart.density:
        most = max(cell.value for cell in chart.density)
        cells = _cells(left, chart.density, chart.cell, FEW_TO_MANY, LogNorm(10, max(20, most)))
        key = figure.colorbar(
            cells, ax=left, location="bottom", fraction=0.05, shrink=0.9, aspect=30, label="Rows per cell"
        )
        key.locator, key.minorlocator = LogLocator(subs=(1, 2, 5) if most < 2000 else (1,)), NullLocator()
        key.formatter = FuncFormatter(lambda value, _: number(value))
        key.ax.set_frame_on(False)
    if chart.probes:
        _dots(left, chart.probes)
    if chart.scores_in_water:
        cells = _cells(right, chart.scores_in_water, chart.cell, LOW_TO_HIGH, Normalize())
        key = figure.colorbar(cells, ax=right, location="bottom", fraction=0.05, shrink=0.9, aspect=30)
        label_axis(key.ax.xaxis, chart.score, ticks=4)
        key.ax.set_frame_on(False)
    else:
        right.text(0.5, 0.5, "No scores to show", ha="center", transform=right.transAxes)
    return figure


def _dots(axes: Axes, probes: list[MapCell]) -> None:
    x, y, counts = np.array([(cell.longitude, cell.latitude, cell.value) for cell in probes]).T
    sizes = 1.5 + 16 * counts / counts.max()
    axes.scatter(x, y, s=sizes, color=PROBE, linewidths=0, zorder=4, label="Splices in the water")
    axes.legend(loc="best", handletextpad=0, borderaxespad=0.1, fontsize=7.5)


def _coast(axes: Axes, chart: SeaMap, stretch: float) -> None:
    fills = [LAND if shore.land else WATER for shore in chart.shores]
    outlines = [shore.outline for shore in chart.shores]
    axes.add_collection(PolyCollection(outlines, facecolors=fills, linewidths=0))
    axes.add_collection(PolyCollection(outlines, facecolors="none", edgecolors=MUTED, linewidths=0.4, zorder=3))
    axes.set(xlim=chart.longitudes, ylim=chart.latitudes, aspect=stretch, facecolor=WATER)
    axes.spines[:].set_visible(True)
    for axis, sides in ((axes.xaxis, "WE"), (axes.yaxis, "SN")):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _, sides=sides: _degrees(value, sides)))


def _degrees(value: float, sides: str) -> str:
    signed = round((value + 180) % 360 - 180, 6)
    return f"{number(abs(signed), 6)}°{sides[int(signed > 0)] if signed % 180 else ''}"


def _cells(
    axes: Axes, cells: list[MapCell], size: float, colours: LinearSegmentedColormap, scale: Normalize
) -> PolyCollection:
    corners = size / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    squares = [corners + np.array([cell.longitude, cell.latitude]) for cell in cells]
    drawn = PolyCollection(
        squares, array=[cell.value for cell in cells], cmap=colours, norm=scale, linewidths=0, rasterized=True
    )
    axes.add_collection(drawn, autolim=False)
    return drawn
