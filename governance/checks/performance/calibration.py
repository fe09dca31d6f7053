"""performance.calibration: are the predictions right in size, and not only in order?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtrc

from governance.checks.measurement import (
    Audited,
    Check,
    Limits,
    Measurement,
    NotApplicable,
    Observation,
    Topic,
)
from governance.data.rows import Floats, Rows
from governance.exhibits import Axis, Estimate, Exhibit, Line, LineChart, Table
from governance.privacy import SMALLEST_GROUP
from governance.spec.policy import Limit, Rule
from governance.statistics.binning import quantile_bins
from governance.statistics.intervals import Share, ratio_of_sums
from governance.wording import Style, percent, styled

MOST_BANDS = 10
EVENTS_PER_BAND = 20
MOST_LINES = 6

Kind = Literal["probability", "amount", "rate"]


@dataclass(frozen=True)
class Bands:
    """Predicted against observed, in bands of rising prediction."""

    rows: list[int]
    predicted: list[float]
    observed: list[Estimate]
    overall: tuple[float, float]
    # The summed gap between predicted and observed, as a share of what there is to predict.
    misplaced: float
    p_value: float
    events: int


def measure(audited: Audited, limits: Limits) -> Measurement:
    spec, test = audited.spec, audited.scores.test
    rows, classes = test.rows, audited.dataset.target.classes
    kind: Kind = "probability" if classes else "rate" if spec.data.exposure else "amount"
    if classes and not audited.scores.are_probabilities:
        raise NotApplicable("The scores are not probabilities, so there is no predicted rate to compare.")
    if spec.task == "multiclass":
        series = {
            f"Class {name}": compare(
                (rows.outcome == position).astype(float), test.predictions[:, position], rows, kind
            )
            for position, name in enumerate(classes)
        }
    else:
        series = {"Model": compare(rows.outcome, test.score, rows, kind)}

    style: Style = "percent" if classes else "number"
    ranked = sorted(series.items(), key=lambda each: -each[1].misplaced)
    observations = [_observe(name if len(series) > 1 else None, bands, style, limits) for name, bands in ranked]
    advice = "Recalibrate the model before its scores are used as expected values, as in pricing or provisions."
    test_name = "Hosmer and Lemeshow's test" if classes else "a chi-squared test"
    method = (
        f"All {len(rows):,} test rows, in up to {MOST_BANDS} bands of equal size by prediction, judged by {test_name} "
        "with one degree of freedom per band. The calibration error is the summed gap between predicted and "
        "observed, as a share of "
        + {
            "probability": "the rarer outcome's total.",
            "rate": "the observed total.",
            "amount": "the outcome's mean absolute deviation.",
        }[kind]
    )
    unit = f" per unit of {spec.label(spec.data.exposure)}" if spec.data.exposure else ""
    return Measurement([Topic(observations, advice)], method, _exhibits(series, style, unit))


def compare(outcome: Floats, prediction: Floats, rows: Rows, kind: Kind) -> Bands:
    weight, expected = rows.weight, prediction * rows.exposure
    events = int(min(outcome.sum(), len(rows) - outcome.sum()) if kind == "probability" else np.count_nonzero(outcome))
    band = quantile_bins(prediction, int(np.clip(events // EVENTS_PER_BAND, 1, MOST_BANDS)), SMALLEST_GROUP)
    gaps = np.bincount(band, weight * (outcome - expected))
    if kind == "probability":
        # At least one event's worth of variance, or a single event among tiny probabilities would look decisive.
        variance = np.bincount(band, weight**2 * expected * (1 - expected))
        variance = np.maximum(variance, np.bincount(band, weight**2) / np.bincount(band))
        scale = min(weight @ outcome, weight @ (1 - outcome)) or weight @ expected
    else:
        variance = np.bincount(band, (weight * (outcome - expected)) ** 2)
        scale = weight @ np.abs(outcome - np.average(outcome, weights=weight))
    if kind == "rate":
        # A band with no claims has almost no residual spread, so the spread that its expected claims imply is a floor.
        claim_size = (weight**2 @ outcome**2) / (weight @ outcome)
        variance = np.maximum(variance, claim_size * np.bincount(band, weight * expected))
        scale = weight @ outcome

    volume = np.bincount(band, weight * rows.exposure)
    members = [band == each for each in range(len(volume))]
    return Bands(
        rows=np.bincount(band).tolist(),
        predicted=(np.bincount(band, weight * expected) / volume).tolist(),
        observed=[_observed(outcome[each], weight[each], rows.exposure[each], kind) for each in members],
        overall=(float(weight @ expected / volume.sum()), float(weight @ outcome / volume.sum())),
        misplaced=float(np.abs(gaps).sum() / scale) if scale else 0.0,
        p_value=float(
            chdtrc(len(gaps), np.divide(gaps**2, variance, out=np.zeros_like(gaps), where=variance > 0).sum())
        ),
        events=events,
    )


def _observed(outcome: Floats, weight: Floats, exposure: Floats, kind: Kind) -> Estimate:
    if kind == "probability":
        return Share.of(outcome == 1, weight).estimate()
    return ratio_of_sums(weight * outcome, weight * exposure).estimate(0 if kind == "rate" else -np.inf)


def _observe(name: str | None, bands: Bands, style: Style, limits: Limits) -> Observation:
    subject = f"For {name[0].lower()}{name[1:]}, the" if name else "The"
    if bands.events < EVENTS_PER_BAND:
        statement = f"{subject} test rows hold fewer than {EVENTS_PER_BAND} outcomes to compare the predictions with."
        return Observation(statement, enough_data=False)
    predicted, observed = (styled(value, style) for value in bands.overall)
    return Observation(
        f"{subject} mean prediction is {predicted} against {observed} observed. Band by band, the calibration "
        f"error is {percent(bands.misplaced)}; the limit is {percent(limits['error'])}.",
        material=bands.misplaced > limits["error"],
        p_value=bands.p_value,
        figure=Estimate(value=bands.misplaced),
        limit="error",
    )


def _exhibits(series: dict[str, Bands], style: Style, unit: str) -> list[Exhibit]:
    shown = {name: bands for name, bands in series.items() if bands.events >= SMALLEST_GROUP}
    if not shown:
        return []
    drawn = sorted(sorted(shown, key=lambda name: -shown[name].events)[:MOST_LINES], key=list(shown).index)
    chart = LineChart(
        title="Predicted against observed",
        caption="Each point is a band of test rows, with its 95% interval. Above the diagonal, the model predicts "
        "too little; below it, too much."
        + (" Only the commonest classes are drawn." if len(drawn) < len(series) else ""),
        x=Axis(label=f"Predicted{unit}", style=style),
        y=Axis(label=f"Observed{unit}", style=style),
        lines=[Line(label=name, x=shown[name].predicted, y=shown[name].observed) for name in drawn],
        diagonal="Perfect calibration",
    )
    if len(series) > 1:
        return [
            chart,
            Table(
                title="Calibration by class",
                caption=f"Classes with fewer than {SMALLEST_GROUP} test rows are left out.",
                columns=[
                    ("Class", "text"),
                    ("Predicted", style),
                    ("Observed", style),
                    ("Calibration error", "percent"),
                ],
                rows=[[name, *bands.overall, bands.misplaced] for name, bands in shown.items()],
            ),
        ]
    (bands,) = shown.values()
    lines = zip(bands.rows, bands.predicted, bands.observed, strict=True)
    return [
        chart,
        Table(
            title="Calibration by band",
            caption="Band 1 has the lowest predictions.",
            columns=[("Band", "text"), ("Rows", "count"), ("Predicted", style), ("Observed", style)],
            rows=[[str(number), *line] for number, line in enumerate(lines, start=1)],
        ),
    ]


CHECK = Check(
    "performance.calibration",
    "Calibration",
    Rule(alarm="warn", limits={"error": Limit(value=0.15, meaning="Largest calibration error")}),
    measure,
)
