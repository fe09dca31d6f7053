"""The parts of the audit file that concern single people: what they can change, their letters, and their records."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from governance.spec.reading import Section, Text

Language = Literal["en", "de", "fr", "es"]
Way = Literal["increase", "decrease"]
Unit = Literal["day", "week", "month", "year"]
_UNITS: tuple[Unit, ...] = ("day", "week", "month", "year")


def split_period(period: str) -> tuple[int, Unit]:
    count, _, word = period.strip().lower().partition(" ")
    for unit in _UNITS:
        if count.isdecimal() and 0 < int(count) <= 36_500 and word.strip().removesuffix("s") == unit:
            return int(count), unit
    raise ValueError("write a number of days, weeks, months or years, such as 25 months")


def _days(period: str) -> float:
    count, unit = split_period(period)
    return count * {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}[unit]


def _period(text: str) -> str:
    if _days(text) > 100 * 365.25:
        raise ValueError("give 100 years or less")
    return text


Period = Annotated[str, AfterValidator(_period)]
Day = Annotated[Text, AfterValidator(lambda text: date.fromisoformat(text).isoformat())]


class Effect(Section):
    """What changing one column does to another."""

    column: Text
    when: Way | None = None
    becomes: Text | None = None
    per_unit: float | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.becomes is None) == (self.per_unit is None):
            raise ValueError("give either 'becomes' or 'per_unit'")
        return self


class Change(Section):
    """The limits and side effects of advice about one changeable column."""

    within: tuple[float | None, float | None] = (None, None)
    most: float | None = Field(default=None, gt=0)
    step: float | None = Field(default=None, gt=0)
    how: Text | None = None
    effects: list[Effect] = []

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        low, high = self.within
        if low is not None and high is not None and low > high:
            raise ValueError("'within' runs backwards. Write it as [lowest, highest]")
        if len({(each.column, each.when) for each in self.effects}) < len(self.effects):
            raise ValueError("two effects concern the same column. Keep one")
        return self


class Hold(Section):
    reason: Text
    until: Day | None = None


class Retention(Section):
    decisions: Period | None = None
    audit_rows: Period | None = None
    # A legal duty to keep each decision for this long, whatever its subject asks.
    minimum: Period | None = None
    hold: Hold | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.minimum and self.decisions and _days(self.minimum) > _days(self.decisions):
            raise ValueError("'minimum' is longer than 'decisions'. Shorten it, or keep decisions for longer")
        return self


class Wording(Section):
    label: Text | None = None
    unit: Text | None = None
    values: dict[Text, Text] = {}
    how: Text | None = None


class Translation(Section):
    dictionary: dict[Text, Wording] = {}
    declarations: dict[str, Text | list[Text]] = {}


class Letters(Section):
    # The language of the audit file's own labels and declarations, and the default for letters.
    language: Language = "en"
    translations: dict[Language, Translation] = {}
