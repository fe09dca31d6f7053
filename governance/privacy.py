"""What keeps a person's own values out of everything that cannot be erased."""

import math
import re
from collections.abc import Callable

# Nothing that is published describes fewer people than this.
SMALLEST_GROUP = 10


def coarse_range(low: float, high: float) -> tuple[float, float]:
    """Widen a range to round ends, because an exact minimum or maximum is one person's value."""
    span = (high - low) or abs(high) or 1.0

    def outward(end: float, rounding: Callable[[float], int]) -> float:
        # Two digits of the end itself, or of the span where that is finer, as it is for years.
        exponent = math.floor(math.log10(min(abs(end) or span, span))) - 1
        steps = rounding(round(end / 10.0**exponent, 9))
        return float(f"{steps}e{exponent}")

    return min(low, outward(low, math.floor)), max(high, outward(high, math.ceil))


def without_extremes(model_text: str) -> str:
    """LightGBM's model file lists each input's exact minimum and maximum, which belong to single people."""

    def widened(bounds: re.Match[str]) -> str:
        return "[{!r}:{!r}]".format(*coarse_range(float(bounds[1]), float(bounds[2])))

    return re.sub(
        r"(?m)^feature_infos=.*$",
        lambda line: re.sub(r"\[([^:\s]+):([^\]\s]+)\]", widened, line[0]),
        model_text,
    )
