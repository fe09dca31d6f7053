"""The monitoring card: its evidence, laid out."""

from governance.evidence.document import EVIDENCE_FILE
from governance.monitoring.document import MonitoringEvidence
from governance.report.card import Card, Drawings
from governance.report.pages import Look, fill
from governance.report.pdf import Attached, to_pdf
from governance.wording import counted

_MEANINGS = {
    "pass": "No check that ran raised an alarm.",
    "warn": "Some findings need a decision if this model is to stay in use.",
    "fail": "The model fails a check that the policy treats as essential.",
    "incomplete": "A check crashed, or a required one had too little data, so this card cannot vouch for the model.",
}


def monitoring_sentence(evidence: MonitoringEvidence) -> str:
    points, sentence = evidence.measured, _MEANINGS[evidence.verdict]
    if len(points) == 1 or evidence.verdict == "pass":
        return sentence
    count = sum(each.verdict == evidence.verdict for each in points)
    return (
        f"{sentence} That is the verdict of {count} of the {counted(len(points), 'period')}; for the latest, "
        f"{points[-1].period}, it is {points[-1].verdict}."
    )


def render_monitoring_card(evidence: MonitoringEvidence, look: Look) -> Card:
    # Read back from its stored form, so that the card cannot show anything that the attachment lacks.
    stored = evidence.canonical()
    evidence, drawings = MonitoringEvidence.model_validate_json(stored), Drawings()
    html = fill(
        "monitoring.html",
        look,
        {"drawn": drawings.drawn},
        title=f"Monitoring card {evidence.card_version}: {evidence.model.name}",
        made_at=evidence.issued_at,
        evidence=evidence,
        verdict_sentence=monitoring_sentence(evidence),
    )
    attached = [Attached(EVIDENCE_FILE, "Every figure on this card", stored)]
    return Card(to_pdf(html, evidence.issued_at, attached), drawings.figures)
