"""A force plot: contributions that push the output up meet those that push it down."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from governance.exhibits import ForcePlot
from governance.report.charts.style import AMBER, BLUE, INK, MUTED, canvas, label_axis
from governance.wording import number

_HALF_HEIGHT, _TIP = 0.2, 0.012
_LETTERS_ACROSS = 120


def force(chart: ForcePlot) -> Figure:
    figure, axes = canvas(1.75)
    # On each side the strongest lies next to the result.
    strongest_first = sorted(chart.steps, key=lambda step: -abs(step[1]))
    spans = []
    for sign in (1, -1):
        tip = chart.output
        for label, size in (step for step in strongest_first if step[1] * sign > 0):
            spans.append((tip - size, tip, label))
            tip -= size
    ends = [chart.base, chart.output, *(tail for tail, _, _ in spans)]
    width = float(np.ptp(ends)) or 1.0
    low, high = min(ends) - 0.06 * width, max(ends) + 0.06 * width
    for tail, tip, _ in spans:
        _arrow(axes, tail, tip, np.sign(tip - tail) * _TIP * width)
    _label(axes, sorted(((tail + tip) / 2, label) for tail, tip, label in spans), low, high)
    for at, text, height in ((chart.base, "Average", 0.36), (chart.output, "Result", 0.66)):
        axes.vlines(at, _HALF_HEIGHT, height, color=INK, linewidth=0.7)
        axes.text(at, height, f"{text} {number(at)}", ha="center", va="bottom", fontsize=7.5)
    axes.set(xlim=(low, high), ylim=(-1.65, 0.95), yticks=[])
    axes.spines["left"].set_visible(False)
    label_axis(axes.xaxis, chart.axis)
    return figure


def _arrow(axes: Axes, tail: float, tip: float, point: float) -> None:
    edge = [(-point, _HALF_HEIGHT), (0.0, 0.0), (-point, -_HALF_HEIGHT)]
    outline = [(tip + x, y) for x, y in edge] + [(tail + x, y) for x, y in reversed(edge)]
    axes.add_patch(Polygon(outline, facecolor=BLUE if tip > tail else AMBER, edgecolor="white", linewidth=0.9))


def _label(axes: Axes, middles: list[tuple[float, str]], low: float, high: float) -> None:
    """Labels get equal room and a line to their arrow, because a short arrow has no room beneath it."""
    for position, (middle, label) in enumerate(middles):
        at = low + (position + 0.5) * (high - low) / len(middles)
        text = textwrap.fill(label, _LETTERS_ACROSS // len(middles), max_lines=4, placeholder="…")
        axes.plot([middle, middle, at], [-_HALF_HEIGHT, -0.3, -0.55], color=MUTED, linewidth=0.5)
        axes.text(at, -0.6, text, ha="center", va="top", fontsize=7, linespacing=1.05)
