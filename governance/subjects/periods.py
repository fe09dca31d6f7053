"""The calendar of retention periods and of deadlines."""

from datetime import date, datetime, timedelta

import pandas as pd

from governance.spec.subjects import split_period
from governance.subjects.response import Form


def before(moment: datetime, period: str) -> datetime:
    count, unit = split_period(period)
    return (pd.Timestamp(moment) - pd.DateOffset(**{f"{unit}s": count})).to_pydatetime()  # type: ignore[arg-type]


def due_date(received: date, form: Form) -> date:
    """One month under Article 12(3) GDPR, and 30 days under Regulation B. Weekends and holidays add nothing."""
    if form == "adverse-action":
        return received + timedelta(days=30)
    return (pd.Timestamp(received) + pd.DateOffset(months=1)).date()
