"""How a classifier's decisions compare with what happened: precision, recall, F1 and the confusion matrix."""

import numpy as np

from governance.checks.measurement import Audited
from governance.data.rows import Floats, Integers, Mask
from governance.exhibits import Cell, Estimate, Exhibit, Table
from governance.privacy import SMALLEST_GROUP
from governance.statistics.intervals import Share
from governance.wording import Style, number

# A wider matrix does not fit on the page, and is reduced to right and wrong.
MOST_COLUMNS = 8


def predicted_classes(audited: Audited) -> Integers:
    """With two classes, the side of the threshold; with more, the likeliest."""
    test, rule = audited.scores.test, audited.scores.rule
    if audited.spec.task == "multiclass" or rule is None:
        return np.asarray(test.predictions.argmax(axis=1))
    return np.asarray((test.score >= rule.threshold) != audited.scores.run_backwards, dtype=np.intp)


def precision_recall_f1(actual: Mask, predicted: Mask, weight: Floats) -> list[Estimate | None]:
    """None where a rate would describe too few people."""

    def right_among(rows: Mask) -> Estimate | None:
        return Share.of((actual & predicted)[rows], weight[rows]).estimate() if rows.sum() >= SMALLEST_GROUP else None

    # F1 rises with the share of hits among the rows that are in the class either way, so it inherits that interval.
    hits = right_among(actual | predicted)
    f1 = hits and Estimate(**{end: 2 * share / (1 + share) for end, share in hits})
    return [right_among(predicted), right_among(actual), f1]


def confusion_tables(audited: Audited) -> list[Exhibit]:
    spec, rows, rule = audited.spec, audited.dataset.test, audited.scores.rule
    declared = spec.entry(spec.data.target).values or {}
    names = [declared.get(name, name) for name in audited.dataset.target.classes]
    actual, predicted, size = rows.outcome.astype(np.intp), predicted_classes(audited), len(names)
    counts = np.bincount(actual * size + predicted, minlength=size**2).reshape(size, size)
    headers: list[tuple[str, Style]] = [(f"Predicted {name}", "count") for name in names]
    if size > MOST_COLUMNS:
        counts = np.column_stack([counts.diagonal(), counts.sum(axis=1) - counts.diagonal()])
        headers = [("Predicted rightly", "count"), ("Predicted wrongly", "count")]
    matrix: list[list[Cell]] = [
        [f"<{SMALLEST_GROUP}" if 0 < count < SMALLEST_GROUP else float(count) for count in line] for line in counts
    ]
    rates = [precision_recall_f1(actual == each, predicted == each, rows.weight) for each in range(size)]
    rate_headers: list[tuple[str, Style]] = [("Precision", "percent"), ("Recall", "percent"), ("F1", "ratio")]

    basis = f"at the threshold of {number(rule.threshold, 6)}" if rule and size == 2 else "by their likeliest class"
    of_matrix = f"Test rows {basis}" + (", counted without their weights." if spec.data.weight else ".")
    of_rates = (
        "Precision is the share of a class's predictions that are right, recall the share of the class that is "
        "found, and F1 their harmonic mean."
    )

    def table(title: str, caption: str, columns: list[tuple[str, Style]], lines: list[list[Cell]]) -> Exhibit:
        named: list[list[Cell]] = [[name, *line] for name, line in zip(names, lines, strict=True)]
        return Table(title=title, caption=caption, columns=[("Actual", "text"), *columns], rows=named)

    return [
        table("Confusion matrix", of_matrix, headers, matrix),
        table("Precision, recall and F1", of_rates, rate_headers, [list(line) for line in rates]),
    ]
