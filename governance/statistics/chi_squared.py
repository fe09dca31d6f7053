"""A chi-squared statistic as a test, and as a measure of size."""

from dataclasses import dataclass

from scipy.special import chdtr, chdtrc, chndtr, chndtrinc

# Beyond this the inversion is slow, and the distribution is normal to three digits.
_NEARLY_NORMAL = 1e4


@dataclass(frozen=True)
class ChiSquared:
    statistic: float
    freedom: int

    @property
    def p_value(self) -> float:
        return float(chdtrc(self.freedom, self.statistic)) if self.freedom else 1.0

    @property
    def excess(self) -> float:
        """What is left after taking off the part that chance alone would give."""
        return max(0.0, self.statistic - self.freedom)

    def p_beyond(self, excess: float) -> float:
        """Small where the true excess is above this one."""
        return max(self.p_value, 1 - float(chndtr(self.statistic, self.freedom, excess))) if self.freedom else 1.0

    def excess_bounds(self) -> tuple[float, float]:
        """The 95% interval of the true excess: the noncentralities under which this statistic is unsurprising."""
        if not self.freedom:
            return 0.0, 0.0
        if self.excess > _NEARLY_NORMAL:
            return (self.excess**0.5 - 1.96) ** 2, (self.excess**0.5 + 1.96) ** 2
        central = chdtr(self.freedom, self.statistic)
        low, high = (
            float(chndtrinc(self.statistic, self.freedom, level)) if central > level else 0.0
            for level in (0.975, 0.025)
        )
        return low, high
