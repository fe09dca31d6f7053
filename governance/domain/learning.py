"""Learn a domain of use from the training rows and the audit file."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from governance.data.features import common_categories, is_categorical
from governance.data.rows import Floats, Rows, hold_out
from governance.data.tables import is_numeric
from governance.domain.bins import Column, learn_edges
from governance.domain.guard import Domain
from governance.domain.plausibility import Plausibility, learn_plausibility
from governance.labels import label_keys
from governance.privacy import SMALLEST_GROUP, coarse_range
from governance.spec.audit import AuditSpec

MOST_ROWS = 24_000
HELD_OUT_SHARE = 0.25
# The share of new real rows that may fall outside the learnt ranges, over all columns together.
BEYOND_RANGES = 0.003
# Where more of the rows than this have a rare category, a new one is nothing unusual.
OPEN_COLUMN = 0.1


def learn_domain(train: Rows, inputs: Sequence[str], categorical: Collection[str], spec: AuditSpec) -> Domain:
    """`categorical` names the inputs that the model takes as categories although they are written as numbers."""
    frame = train.frame
    labels = {name for name in inputs if name in categorical or is_categorical(frame[name], spec)}
    numbers = {
        name: frame[name].to_numpy(dtype=float) for name in inputs if name not in labels and is_numeric(frame[name])
    }
    ranges = _ranges(numbers)
    sample = train.sample(MOST_ROWS, spec.seed)
    one_each = sample.frame.iloc[np.unique(sample.person, return_index=True)[1]]

    columns = []
    # Dates are left out: later rows always lie beyond them.
    for name in (name for name in inputs if name in labels or name in numbers):
        filled = bool(frame[name].notna().mean() > 0.5)
        if name in labels:
            categories, rare = _categories(frame[name], train)
            columns.append(Column(name=name, categories=categories, open=rare > OPEN_COLUMN, usually_filled=filled))
        else:
            (low, high), edges = ranges[name], learn_edges(one_each[name].to_numpy(dtype=float))
            columns.append(Column(name=name, low=low, high=high, edges=edges, usually_filled=filled))
    domain = with_declared(Domain(inputs=columns, plausibility=_plausibility(columns, sample, spec.seed)), spec)
    return domain.model_copy(update={"usual_share": round(float(np.mean(~domain.assess(sample.frame).inside)), 4)})


def with_declared(domain: Domain, spec: AuditSpec) -> Domain:
    """The domain, narrowed by the audit file's ranges, rules and coordinates."""

    def narrowed(column: Column) -> Column:
        low, high = spec.entry(column.name).range or (None, None)
        lows, highs = ([end for end in ends if end is not None] for ends in ((low, column.low), (high, column.high)))
        return column.model_copy(update={"low": max(lows, default=None), "high": min(highs, default=None)})

    declared = {
        "inputs": [narrowed(each) for each in domain.inputs],
        "rules": list(dict.fromkeys(domain.rules + spec.rules)),
        "coordinates": spec.coordinates or domain.coordinates,
    }
    return domain.model_copy(update=declared)


def _categories(cells: pd.Series, train: Rows) -> tuple[list[str], float]:
    """Those that enough people share to be named, commonest first, and the share of rows that have another."""
    keys = label_keys(cells)
    common = common_categories(cells, train)
    counts = keys.value_counts()
    return sorted(common, key=lambda key: -counts[key]), float((keys.notna() & ~keys.isin(common)).mean())


def _ranges(numbers: dict[str, Floats]) -> dict[str, tuple[float | None, float | None]]:
    """Round ends around the training values.

    With few rows or many columns, most new rows would set some record. So the ends that few rows reach are all
    widened by one share of the span: the one that leaving out each training row in turn shows to be needed.
    """
    known = {name: np.sort(values[~np.isnan(values)]) for name, values in numbers.items()}
    rows = len(next(iter(numbers.values()), ()))
    overshoot = np.zeros(max(1, rows))
    for name, values in known.items():
        if len(values) > 2 and values[-2] > values[1]:
            for row, beyond in (
                (np.nanargmin(numbers[name]), (values[1] - values[0]) / (values[-1] - values[1])),
                (np.nanargmax(numbers[name]), (values[-1] - values[-2]) / (values[-2] - values[0])),
            ):
                overshoot[row] = max(overshoot[row], beyond)
    # No more than the span itself, so that a few wild rows cannot switch the ranges off.
    margin = min(1.0, float(np.sort(overshoot)[-max(1, int(BEYOND_RANGES * (rows + 1)))]))

    ranges: dict[str, tuple[float | None, float | None]] = dict.fromkeys(known, (None, None))
    for name, values in known.items():
        if len(values) >= SMALLEST_GROUP:
            low, high = float(values[0]), float(values[-1])
            reach = margin * (high - low)
            if values[SMALLEST_GROUP - 1] > low:
                low = max(0.0, low - reach) if low >= 0 else low - reach
            ranges[name] = coarse_range(low, high + reach if values[-SMALLEST_GROUP] < high else high)
    return ranges


def _plausibility(columns: list[Column], sample: Rows, seed: int) -> Plausibility:
    if len(columns) < 2:
        return Plausibility()
    bins = np.array([each.binned(each.read(sample.frame[each.name])) for each in columns], dtype=np.int16)
    # Another seed than the split's, whose draws would otherwise recur here.
    held = hold_out(sample, HELD_OUT_SHARE, seed + 1, by_class=False)
    fitted = np.random.default_rng(seed).permutation(np.flatnonzero(~held))
    return learn_plausibility(bins.take(fitted, axis=1), bins[:, held], [each.bins for each in columns], seed)
