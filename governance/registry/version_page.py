"""Cards in brief, as Markdown, for MLflow's pages and Prefect's."""

import re
from collections.abc import Sequence

from governance.checks.findings import STATUS_WORDS, Finding
from governance.evidence.document import Evidence
from governance.monitoring.document import MonitoringEvidence
from governance.registry.cards import CARD_FILE
from governance.wording import counted, listed, opening

# MLflow keeps 5,000 characters of a description.
MOST_CHARACTERS = 4_800
FINDINGS_FILE = "findings.json"


def card_page(evidence: Evidence, run_address: str | None = None) -> str:
    """`run_address` is the page of the card's run in MLflow, to link to."""
    model, declared = evidence.model, evidence.declarations
    titles = {check.code: check.title for check in evidence.checks}
    figures = "; ".join(f"{each.label} {each.figure.worded(each.style)}" for each in evidence.headlines)
    paragraphs = [
        f"**Verdict: {evidence.verdict}**, on card {evidence.card_version} of {evidence.issued_at:%Y-%m-%d}.",
        *_links(run_address),
        _plain(declared.get("purpose", "No purpose has been declared.")),
        f"**Owner:** {_plain(declared.get('owner', 'not declared'))}",
        f"**Score:** {_plain(f'{model.score.text} {model.rule.text}')}",
        *([f"**On {counted(evidence.data.test_rows, 'test row')}:** {_plain(figures)}."] if figures else []),
    ]
    shown = [each for each in evidence.findings if each.status not in ("pass", "not_applicable")]
    return _with_findings(paragraphs, [(titles[each.code], each) for each in shown])


def monitoring_page(evidence: MonitoringEvidence, run_address: str | None = None) -> str:
    model = evidence.model
    paragraphs = [
        f"**Verdict: {evidence.verdict}**, on monitoring card {evidence.card_version} of "
        f"{evidence.issued_at:%Y-%m-%d}.",
        *_links(run_address),
        f"Version {model.version} ({'the champion' if model.approved else 'unapproved'}), on "
        f"{counted(evidence.data.rows, 'row')} of {evidence.span}.",
        *(f"Note: {_plain(caveat)}" for caveat in evidence.caveats[:5]),
    ]
    rows = [(f"{evidence.titles[each.code]}, {listed(periods, 2)}", each) for periods, each in evidence.pressing()]
    return _with_findings(paragraphs, rows)


def findings_table(evidence: Evidence) -> dict[str, list[str]]:
    """Every finding, by column, as MLflow takes a table."""
    findings = evidence.findings
    return {
        "status": [each.status for each in findings],
        "check": [each.code for each in findings],
        "finding": [each.message for each in findings],
        "advice": [each.advice or "" for each in findings],
    }


def _links(run_address: str | None) -> list[str]:
    if run_address is None:
        return []
    return [f"[Open the card]({run_address}/artifacts/{CARD_FILE}) · [Figures and evidence]({run_address}/artifacts)"
            f" · [Metrics]({run_address}/model-metrics)"]  # fmt: skip


def _with_findings(paragraphs: Sequence[str], findings: Sequence[tuple[str, Finding]]) -> str:
    page = "\n\n".join(paragraphs)
    if not findings:
        return f"{page}\n\nNo finding calls for action."
    page += "\n\n| Status | Check | Finding |\n|:--|:--|:--|"
    for position, (title, finding) in enumerate(findings):
        # MLflow's tables have no padding.
        line = f"\n| **{STATUS_WORDS[finding.status]}**&emsp; | {_plain(title)}&emsp; | {_plain(finding.message)} |"
        if len(page) + len(line) > MOST_CHARACTERS:
            return f"{page}\n\nThe card has {len(findings) - position} more."
        page += line
    return page


def _plain(text: str) -> str:
    """Column names and declarations must not become links, pictures, HTML or a table's borders."""
    return re.sub(r"[\\`*_\[\]<>|#&~]", lambda mark: f"&#{ord(mark[0])};", opening(" ".join(text.split()), 320))
