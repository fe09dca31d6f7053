"""Sentences, numbers and dates as a letter's reader writes them."""

from datetime import date
from functools import cache

from babel import dates, lists, numbers, units
from babel.messages.pofile import read_po

from governance.report.assets import TEMPLATES
from governance.spec.subjects import Language, split_period
from governance.subjects.response import Account, Datum

LOCALES: dict[Language, str] = {"en": "en_GB", "de": "de_DE", "fr": "fr_FR", "es": "es_ES"}
# The font has no narrow no-break space, which French puts between thousands.
_SPACES = str.maketrans({"\u202f": "\u00a0"})


@cache
def catalogue(language: Language) -> dict[str, str]:
    if language == "en":
        return {}
    with (TEMPLATES / "translations" / f"{language}.po").open("rb") as file:
        return {str(message.id): str(message.string) for message in read_po(file) if message.id and message.string}


class Localised:
    def __init__(self, language: Language, locale: str | None = None) -> None:
        self.language, self._locale = language, locale or LOCALES[language]

    def say(self, text: str, **values: object) -> str:
        """A sentence that an institution's own template adds stays as it is written."""
        return catalogue(self.language).get(text, text).format(**values)

    def number(self, value: float, pattern: str = "#,##0.###") -> str:
        return numbers.format_decimal(value, pattern, self._locale, decimal_quantization=False).translate(_SPACES)

    def percent(self, share: float, decimals: int = 0) -> str:
        rounded = round(share, decimals + 2)
        return numbers.format_percent(rounded, locale=self._locale, decimal_quantization=False).translate(_SPACES)

    def day(self, moment: date) -> str:
        text = dates.format_date(moment, "long", self._locale)
        return "1er" + text[1:] if self.language == "fr" and moment.day == 1 else text

    def listed(self, words: list[str]) -> str:
        return lists.format_list(words, locale=self._locale)

    def period(self, period: str) -> str:
        count, unit = split_period(period)
        return units.format_unit(count, f"duration-{unit}", locale=self._locale).translate(_SPACES)

    def datum(self, datum: Datum) -> str:
        """In full: a person has to be able to check it."""
        if datum.value is None:
            return self.say("not given")
        if datum.meaning or isinstance(datum.value, str):
            return datum.meaning or str(datum.value)
        # Without a unit, four digits may be a year.
        text = self.number(datum.value, "#,##0.###" if datum.unit or abs(datum.value) >= 10_000 else "0.###")
        return f"{text}\u00a0{datum.unit}" if datum.unit else text

    def score_and_threshold(self, account: Account) -> tuple[str, str]:
        """With as many decimals as it takes to show on which side of the threshold the score lies."""
        score, threshold = account.score, account.threshold
        first = 3 if account.is_probability else 0 if abs(threshold) >= 1000 else 2
        while threshold and not round(threshold, first):
            first += 1
        apart = (each for each in range(first, 17) if round(score, each) != round(threshold, each))
        digits = next(apart, first)
        if account.is_probability:
            return self.percent(score, digits - 2), self.percent(threshold, digits - 2)
        return self.number(round(score, digits)), self.number(round(threshold, digits))
