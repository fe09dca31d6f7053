"""The audit file's `monitoring` section. docs/operations.md describes each key."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from governance.spec.reading import Section

Span = Literal["day", "week", "month", "quarter", "year"]


class Monitoring(Section):
    data: Path | None = None
    period: Span = "month"
    # Takes the place of the audit's policy, and may also name the `monitoring.` checks.
    policy: Path | None = None
    review_months: int | None = Field(default=None, ge=1, le=120)
