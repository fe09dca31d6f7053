"""Draw the evidence's charts as SVG."""

import io
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from governance.exhibits import Chart
from governance.report.assets import FONTS
from governance.report.charts import attributions, basic, dependence, force, maps, overlays, style

_DRAWERS: dict[str, Callable[[Any], Figure]] = {
    "lines": basic.lines,
    "bars": basic.bars,
    "intervals": basic.intervals,
    "beeswarm": attributions.beeswarm,
    "waterfall": attributions.waterfall,
    "dependence": dependence.dependence_plots,
    "force": force.force,
    "map": maps.sea_map,
    "overlays": overlays.overlays,
}


def draw(chart: Chart) -> str:
    _load_font()
    svg = io.StringIO()
    # From the defaults, so that a user's own matplotlib settings cannot change a card.
    with matplotlib.style.context(["default", style.SETTINGS]), warnings.catch_warnings():
        # Text stays text, and the PDF finds a font for it; matplotlib only measures it.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        _DRAWERS[chart.kind](chart).savefig(svg, format="svg", dpi=300, metadata={"Date": None})
    # PDF/A forbids smoothed pictures, also inside an SVG.
    return svg.getvalue().replace("<image ", '<image image-rendering="optimizeSpeed" ')


@cache
def _load_font() -> None:
    fontManager.addfont(FONTS[400])
