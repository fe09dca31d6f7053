"""Whether a recorded score is the one that a model gives."""

from decimal import Decimal

from governance.errors import TamperingError

# Tree libraries add up in float32, in an order that may differ between machines.
RELATIVE_TOLERANCE = 1e-6
FEWEST_DECIMALS = 4


class ReplayError(TamperingError):
    """A recorded decision is not what its model version makes of its recorded inputs."""


def tolerance(recorded: float) -> float:
    """A score may have been rounded when it was exported, but not to fewer than four decimals."""
    decimals = max(FEWEST_DECIMALS, -int(Decimal(repr(recorded)).as_tuple().exponent))
    return RELATIVE_TOLERANCE * max(1, abs(recorded)) + 0.5 * 10.0**-decimals


def matches(recorded: float, replayed: float) -> bool:
    return abs(recorded - replayed) <= tolerance(recorded)
