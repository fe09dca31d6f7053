"""Join a card's periods with earlier ones, and lay the trend out as tables and charts."""

from collections.abc import Callable, Mapping, Sequence

from governance.evidence.document import Headline
from governance.exhibits import Axis, Cell, Estimate, Exhibit, Line, LineChart, Table
from governance.monitoring.document import Figures, Point
from governance.monitoring.periods import in_time
from governance.spec.audit import AuditSpec
from governance.spec.policy import Policy
from governance.wording import Style

MOST_CARRIED = 36
MOST_LINES = 4

Series = Mapping[str, Callable[[Figures], Estimate | None]]


def joined(earlier: Sequence[Point], measured: Sequence[Point]) -> list[Point]:
    """A period that is measured again, as when its outcomes arrive, replaces what was known of it."""
    again = {point.period for point in measured}
    carried = [point for point in earlier if point.period not in again][-MOST_CARRIED:]
    return sorted([*carried, *measured], key=lambda point: in_time(point.period))


def trend_exhibits(trend: Sequence[Point], spec: AuditSpec, policy: Policy, headline: Headline | None) -> list[Exhibit]:
    exhibits: list[Exhibit] = [_table(trend, headline)]

    def limit(code: str, name: str) -> float:
        return policy.rules[code].limits[name].value

    def draw(title: str, caption: str, axis: str, style: Style, series: Series, bound: float | None = None) -> None:
        lines = []
        for label, pick in series.items():
            if found := {float(at): figure for at, point in enumerate(trend) if (figure := pick(point.figures))}:
                lines.append(Line(label=label, x=list(found), y=list(found.values())))
        if any(len(line.x) > 1 for line in lines):
            x, y, ticks = Axis(label="Period"), Axis(label=axis, style=style), [point.period for point in trend]
            exhibits.append(LineChart(title=title, caption=caption, x=x, y=y, lines=lines, limit=bound, ticks=ticks))

    def leading(of: Callable[[Figures], dict[str, Estimate]], size: Callable[[float], float] = abs) -> Series:
        ranked = sorted((-size(each.value), name) for point in trend for name, each in of(point.figures).items())

        def pick(name: str) -> Callable[[Figures], Estimate | None]:
            return lambda figures: of(figures).get(name)

        return {spec.label(name): pick(name) for name in list(dict.fromkeys(name for _, name in ranked))[:MOST_LINES]}

    draw(
        "Drift of the inputs",
        "The inputs that moved furthest from the training rows. Upright lines are 95% intervals.",
        "PSI", "index", leading(lambda each: each.input_psi), limit("stability.features", "psi"),
    )  # fmt: skip
    draw(
        "Drift of the score",
        "Each period's scores against those of the training rows.",
        "PSI", "index", {"Score": lambda each: each.score_psi}, limit("stability.score", "psi"),
    )  # fmt: skip
    draw(
        "Drift of the attributions",
        "The mean contributions that moved furthest. Above zero, an input raises the output more than in training.",
        "Standard deviations of the output", "index", leading(lambda each: each.contribution_shift),
    )  # fmt: skip
    draw(
        "Outcomes by group",
        "For each protected attribute, the reference group and the group furthest from it: the lower of their rates "
        "of favourable decisions over the higher.",
        "Ratio of favourable rates", "ratio", leading(lambda each: each.favourable_ratio, lambda ratio: -ratio),
        limit("fairness.disparity", "ratio"),
    )  # fmt: skip
    if headline:
        draw(
            f"{headline.label} by period",
            f"On the rows with an outcome. The audit found {headline.figure.worded(headline.style)}. Periods that "
            "the model learnt from look better than it is.",
            headline.label, headline.style, {headline.label: lambda each: each.performance},
        )  # fmt: skip
    draw(
        "Predicted against observed",
        "Means over the rows with an outcome. Recent outcomes may not have matured.",
        spec.label(spec.data.target), "percent" if spec.task == "binary" else "number",
        {"Predicted": lambda each: each.predicted, "Observed": lambda each: each.observed},
    )  # fmt: skip
    return exhibits


def _table(trend: Sequence[Point], headline: Headline | None) -> Table:
    def line(point: Point) -> list[Cell]:
        of = point.figures
        largest = max(of.input_psi.values(), key=lambda each: each.value, default=None)
        lowest = min(of.favourable_ratio.values(), key=lambda each: each.value, default=None)
        figures = [of.out_of_domain, largest, of.score_psi, of.adverse, lowest, of.performance]
        counts = [point.card, point.rows, point.labelled_rows, point.training_rows]
        return [point.period, *counts, *(each.value if each else None for each in figures)]

    return Table(
        title="Every period",
        caption="“Card” is the monitoring card that measured the period. “Learnt” counts rows that the model was "
        "trained on. “Outside” is the share outside the domain of use, “Top PSI” the largest of any input, and "
        "“Groups” the lowest ratio of favourable decisions. A dash marks a figure that was not measured, or that "
        "would describe too few people.",
        columns=[
            ("Period", "text"), ("Card", "count"), ("Rows", "count"), ("Outcomes", "count"), ("Learnt", "count"),
            ("Outside", "percent"), ("Top PSI", "index"), ("Score PSI", "index"), ("Adverse", "percent"),
            ("Groups", "ratio"), (headline.label, headline.style) if headline else ("Performance", "index"),
        ],
        rows=[line(point) for point in trend],
    )  # fmt: skip
