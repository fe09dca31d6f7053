"""The model card: the evidence, laid out."""

from dataclasses import dataclass

from governance.checks.findings import BY_SEVERITY, CheckRecord, Status
from governance.evidence.bom import bill_of_materials
from governance.evidence.document import EVIDENCE_FILE, Evidence
from governance.exhibits import Chart
from governance.records import canonical_json
from governance.report.charts import draw
from governance.report.pages import Look, data_url, fill
from governance.report.pdf import Attached, to_pdf
from governance.report.verdict import LONGEST, main_findings, needs_attention, verdict_sentence

BOM_FILE = "ml-bom.cdx.json"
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
    # Not yet signed.
    pdf: bytes
    # Each chart as SVG, with its title.
    figures: list[tuple[str, str]]


class Drawings:
    """Draws a page's charts, and keeps them for MLflow."""

    def __init__(self) -> None:
        self.figures: list[tuple[str, str]] = []

    def drawn(self, chart: Chart) -> str:
        self.figures.append((chart.title, draw(chart)))
        return data_url("image/svg+xml", self.figures[-1][1].encode())


def render_card(evidence: Evidence, look: Look | None = None) -> Card:
    # Read back from its stored form, so that the card cannot show anything that the attachment lacks.
    stored = evidence.canonical()
    evidence = Evidence.model_validate_json(stored)
    drawings = Drawings()
    worst = _worst_statuses(evidence)
    html = fill(
        "card.html",
        look or Look(evidence.brand),
        {"drawn": drawings.drawn},
        title=f"Model card {evidence.card_version}: {evidence.model.name}",
        made_at=evidence.issued_at,
        evidence=evidence,
        verdict_sentence=verdict_sentence(evidence),
        main_findings=main_findings(evidence),
        open_findings=needs_attention(evidence),
        longest=LONGEST,
        titles={check.code: check.title for check in evidence.checks},
        worst=worst,
        areas=_areas(evidence, worst),
    )
    attached = [
        Attached(EVIDENCE_FILE, "Every figure on this card", stored),
        Attached(BOM_FILE, "CycloneDX bill of materials", canonical_json(bill_of_materials(evidence))),
    ]
    return Card(to_pdf(html, evidence.issued_at, attached), drawings.figures)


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
