"""The model card: the evidence, laid out."""

import base64
from dataclasses import dataclass

import jinja2

from governance import wording
from governance.checks.findings import BY_SEVERITY, CheckRecord, Status
from governance.evidence.document import Evidence
from governance.exhibits import Chart, Estimate
from governance.report.assets import FONTS, TEMPLATES
from governance.report.charts import draw
from governance.report.pdf import to_pdf
from governance.report.verdict import STATUS_WORDS, verdict_sentence

# The card's chapters, by the prefix of their checks' codes.
AREAS = {
    "data": "Data",
    "performance": "Performance",
    "stability": "Stability",
    "explanation": "What drives the scores",
    "fairness": "Fairness",
    "robustness": "Robustness",
    "manifold": "Impossible rows",
    "other": "Further checks",
}


@dataclass(frozen=True)
class Card:
    pdf: bytes
    # Each chart as SVG, with its title.
    figures: list[tuple[str, str]]


def render_card(evidence: Evidence) -> Card:
    figures: list[tuple[str, str]] = []

    def drawn(chart: Chart) -> str:
        figures.append((chart.title, draw(chart)))
        return _data_url("image/svg+xml", figures[-1][1].encode())

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "styled": wording.styled,
        "listed": wording.listed,
        "counted": wording.counted,
        "drawn": drawn,
    }
    templates.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    templates.globals |= {
        "status_words": STATUS_WORDS,
        "titles": {check.code: check.title for check in evidence.checks},
    }
    worst = _worst_statuses(evidence)
    html = templates.get_template("card.html").render(
        evidence=evidence,
        verdict_sentence=verdict_sentence(evidence),
        worst=worst,
        areas=_areas(evidence, worst),
        fonts={weight: _data_url("font/ttf", path.read_bytes()) for weight, path in FONTS.items()},
    )
    return Card(to_pdf(html), figures)


def _worst_statuses(evidence: Evidence) -> dict[str, Status]:
    return {
        check.code: min((each.status for each in evidence.findings if each.code == check.code), key=BY_SEVERITY.index)
        for check in evidence.checks
    }


def _areas(evidence: Evidence, worst: dict[str, Status]) -> dict[str, tuple[str, list[CheckRecord]]]:
    """The chapters that have a check to show. Users' own checks may open one more."""
    chapters: dict[str, list[CheckRecord]] = {prefix: [] for prefix in AREAS}
    for check in evidence.checks:
        if worst[check.code] != "not_applicable":
            chapters.get(check.code.partition(".")[0], chapters["other"]).append(check)
    return {prefix: (AREAS[prefix], checks) for prefix, checks in chapters.items() if checks}


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
