"""What advice may change: each changeable input, the values that it may take, and what a change costs."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from governance.data.rows import Floats
from governance.domain.bins import Column
from governance.errors import InputError
from governance.labels import commonest_spellings, label_key
from governance.spec.audit import AuditSpec, Entry
from governance.spec.subjects import Way
from governance.subjects.decider import Decider

MOST_VALUES = 50_000
# Advice comes in round amounts, of about this share of the input's spread.
STEP_SHARE = 0.01


@dataclass(frozen=True)
class Consequence:
    """A declared effect, with what is needed to keep its column valid."""

    column: str
    when: Way | None
    becomes: float | str | None
    per_unit: float | None
    whole: bool
    domain: Column | None
    # The column's own declared limits, which an effect may not cross.
    limits: tuple[float, float]


@dataclass(frozen=True)
class Lever:
    column: str
    # Ascending numbers, or categories.
    values: NDArray[Any]
    # The change that costs 1. None for a category, any change of which costs 1.
    spread: float | None
    step: float | None
    way: Way | None
    most: float | None
    effects: list[Consequence]

    @property
    def touched(self) -> set[str]:
        return {self.column, *(each.column for each in self.effects)}


def read_levers(decider: Decider, spec: AuditSpec, background: pd.DataFrame) -> list[Lever]:
    """A protected attribute is never a lever, whatever the dictionary says."""
    known = {column.name: column for column in decider.domain.inputs}
    levers = []
    for name, column in known.items():
        entry, cells = spec.entry(name), background[name].dropna()
        if not entry.changeable or name in spec.protected or cells.empty:
            continue
        effects = _consequences(name, spec, decider, known, background)
        if column.categories is not None:
            levers.append(_category_lever(cells, column, entry, decider, effects))
            continue
        numbers = cells.to_numpy(dtype=float)
        spread = _spread(numbers)
        values, step = _grid(numbers, spread, column, entry)
        levers.append(Lever(name, values, spread, step, _way(entry, decider), entry.change.most, effects))
    return levers


def as_numbers(labels: NDArray[Any] | list[Any]) -> Floats:
    """NaN for a label that is not a number."""
    return np.asarray(pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce"), dtype=float)


def _limits(entry: Entry) -> tuple[float, float]:
    lows, highs = zip(entry.change.within, entry.range or (None, None), strict=True)
    return (
        max((each for each in lows if each is not None), default=-math.inf),
        min((each for each in highs if each is not None), default=math.inf),
    )


def _category_lever(
    cells: pd.Series, column: Column, entry: Entry, decider: Decider, effects: list[Consequence]
) -> Lever:
    """Codes that are numbers obey the declared way and limits, as any number does."""
    name, (low, high) = column.name, _limits(entry)
    values = _categories(cells, column, entry, numeric=name in decider.layout.numeric)
    if not np.isnan(codes := as_numbers(values)).any():
        allowed = values[(codes >= low) & (codes <= high)]
        return Lever(name, allowed, None, None, _way(entry, decider), entry.change.most, effects)
    if isinstance(entry.changeable, str) or entry.change.most or entry.change.within != (None, None):
        raise InputError(
            f"'dictionary.{name}': its categories have no order, so 'increase', 'decrease', 'within' and 'most' do "
            "not apply. Write 'changeable: true', or code them as numbers, and run the audit again."
        )
    return Lever(name, values, None, None, None, None, effects)


def _way(entry: Entry, decider: Decider) -> Way | None:
    """Advice against the declared direction, such as to earn less, would only exploit the model's noise."""
    if isinstance(entry.changeable, str):
        return entry.changeable
    if entry.direction is None:
        return None
    return "decrease" if (entry.direction == "increasing") == (decider.harm > 0) else "increase"


def _spread(numbers: Floats) -> float:
    """The median absolute deviation, or the mean one where most people share a value."""
    deviations = np.abs(numbers - np.median(numbers))
    return float(np.median(deviations) or deviations.mean() or 1.0)


def _resolution(numbers: Floats) -> float:
    """The largest power of ten of which every number is a multiple, or zero."""
    powers = (10.0**exponent for exponent in range(6, -7, -1) if 10.0**exponent <= max(1, np.abs(numbers).max()))
    return next((each for each in powers if np.abs(numbers / each - np.rint(numbers / each)).max() < 1e-9), 0.0)


def _grid(numbers: Floats, spread: float, column: Column, entry: Entry) -> tuple[Floats, float | None]:
    lowest, highest = _limits(entry)
    low = max(numbers.min() if column.low is None else column.low, lowest)
    high = min(numbers.max() if column.high is None else column.high, highest)
    step, resolution = None, _resolution(numbers)
    if entry.values:
        values = np.unique(as_numbers(list(entry.values)))
    else:
        step = entry.change.step or max(resolution, 10.0 ** math.floor(math.log10(STEP_SHARE * spread)))
        while (high - low) / step > MOST_VALUES:
            step *= 10
        multiples = (np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step).astype(np.float64)
        # Three times 0.1 is not 0.3.
        values = multiples.round(6 - min(6, math.floor(math.log10(step))))
    return values[(values >= low) & (values <= high) & ((values % 1 == 0) | (resolution < 1))], step


def _categories(cells: pd.Series, column: Column, entry: Entry, *, numeric: bool) -> NDArray[Any]:
    """Only those that many people share, so that advice never shows one person's label."""
    allowed = set(column.categories or ())
    if entry.values:
        allowed &= {label_key(code) for code in entry.values}
    labels = [label for key, label in commonest_spellings(cells).items() if key in allowed]
    return np.array(labels, dtype=float if numeric else object)


def _consequences(
    name: str, spec: AuditSpec, decider: Decider, known: dict[str, Column], background: pd.DataFrame
) -> list[Consequence]:
    consequences, numeric = [], decider.layout.numeric
    # An effect on a column that neither the model nor a rule reads changes nothing.
    for effect in (each for each in spec.entry(name).change.effects if each.column in numeric + decider.layout.text):
        target, becomes, is_number = effect.column, effect.becomes, effect.column in numeric
        where = f"'dictionary.{name}.change.effects'"
        if known[name].categories is not None and (effect.when or effect.per_unit is not None):
            raise InputError(f"{where}: '{name}' is a category, so 'when' and 'per_unit' do not apply. Remove them.")
        number = pd.to_numeric(pd.Series([becomes]), errors="coerce").iloc[0]
        if (becomes is None and not is_number) or (becomes is not None and is_number and pd.isna(number)):
            kind = "a number" if is_number else "a category"
            raise InputError(f"{where}: '{target}' is {kind}. Give one in 'becomes', and run the audit again.")
        whole = is_number and target in background and bool((background[target].dropna() % 1 == 0).all())
        value = float(number) if is_number and becomes is not None else becomes
        limits = _limits(spec.entry(target))
        consequences.append(Consequence(target, effect.when, value, effect.per_unit, whole, known.get(target), limits))
    return consequences
