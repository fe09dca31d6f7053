"""robustness.noise: do small errors in the inputs change decisions?"""

import numpy as np
import pandas as pd

from governance.checks.measurement import (
    Audited,
    Check,
    Limits,
    Measurement,
    NotApplicable,
    Observation,
    Topic,
)
from governance.data.features import is_categorical
from governance.data.rows import Floats, sample_positions
from governance.data.tables import is_numeric
from governance.exhibits import Axis, Exhibit, Line, LineChart, Table
from governance.spec.policy import Limit, Rule
from governance.statistics.intervals import Share, mean
from governance.wording import counted, percent

LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2)
JUDGED_LEVEL = 0.02
MOST_ROWS = 5000
FEWEST_ROWS = 50
# With no more distinct values than this, a number is a code or a count, and is not measured with error.
MOST_CODES = 20


def measure(audited: Audited, limits: Limits) -> Measurement:
    audited.require_model()
    spec, train, test = audited.spec, audited.dataset.train.frame, audited.scores.test
    columns = [
        name
        for name in audited.model.features
        if is_numeric(train[name])
        and not is_categorical(train[name], spec)
        and name not in (*spec.coordinates, *audited.model.categorical)
        and train[name].nunique() > MOST_CODES
    ]
    if not columns:
        raise NotApplicable("No input is a measured quantity: all are categories, codes or small counts.")
    original = test.take(sample_positions(len(test.rows), MOST_ROWS, spec.seed))
    frame, weight = original.rows.frame, original.rows.weight
    # The same draws at every level, so that the curve shows the level and not the luck.
    draws = np.random.default_rng(spec.seed).standard_normal((len(columns), len(frame)))

    flips, moves = {}, {}
    for level in LEVELS:
        noisy = {
            name: perturb(frame[name], train[name], level * draw) for name, draw in zip(columns, draws, strict=True)
        }
        changed = audited.rescore(original, frame.assign(**noisy))
        flips[level] = Share.of(changed.decision != original.decision, weight)
        moves[level] = mean(np.abs(changed.score - original.score), weight).value

    judged, enough = flips[JUDGED_LEVEL], len(frame) >= FEWEST_ROWS
    observation = Observation(
        f"Errors of about {JUDGED_LEVEL:.0%} in the measured inputs change {judged.estimate().worded('percent')} "
        f"of decisions; the limit is {percent(limits['flipped'])}." + ("" if enough else " The test rows are too few."),
        material=judged.value > limits["flipped"],
        p_value=judged.p_above(limits["flipped"]),
        enough_data=enough,
        figure=judged.estimate(),
        limit="flipped",
    )
    advice = "Regularise the model more strongly, or send cases near the threshold to a person."
    method = (
        f"Normal noise was added to {counted(len(columns), 'measured input')} at once, in {len(frame):,} of "
        f"{len(test.rows):,} test rows. Its standard deviation is the stated share of the value, or of the input's "
        "own standard deviation if that is less. Zeros stay zero, whole numbers stay whole, and coordinates, "
        f"categories and inputs with up to {MOST_CODES} distinct values are left alone."
    )
    return Measurement([Topic([observation], advice)], method, _exhibits(flips, moves, limits["flipped"]))


def perturb(column: pd.Series, known: pd.Series, noise: Floats) -> pd.Series:
    """The column with relative errors, kept whole and in range if the `known` values are."""
    values = column.to_numpy(dtype=float)
    noisy = values + noise * np.minimum(np.abs(values), known.std())
    noisy = np.clip(noisy, np.fmin(values, known.min()), np.fmax(values, known.max()))
    if (known.dropna() % 1 == 0).all():
        noisy = values + np.round(noisy - values)
    return pd.Series(noisy, index=column.index).astype(column.dtype)


def _exhibits(flips: dict[float, Share], moves: dict[float, float], limit: float) -> list[Exhibit]:
    return [
        LineChart(
            title="Decisions changed by input errors",
            caption=f"A flatter line is a steadier model. The limit applies at errors of {JUDGED_LEVEL:.0%}.",
            x=Axis(label="Size of the errors", style="percent"),
            y=Axis(label="Decisions changed", style="percent"),
            lines=[Line(label="Model", x=list(flips), y=[share.estimate() for share in flips.values()])],
            limit=limit,
        ),
        Table(
            title="Effect of input errors",
            caption="A decision changes when the score crosses the threshold, or another class becomes the likeliest.",
            columns=[
                ("Size of the errors", "text"),
                ("Decisions changed", "percent"),
                ("Mean move of the score", "number"),
            ],
            rows=[[f"{level:.0%}", flips[level].estimate(), moves[level]] for level in flips],
        ),
    ]


CHECK = Check(
    "robustness.noise",
    "Input errors",
    Rule(
        alarm="warn",
        limits={"flipped": Limit(value=0.05, meaning="Largest share of decisions that small errors change")},
    ),
    measure,
)
