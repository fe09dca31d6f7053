import re

import pytest
from pypdf import PdfReader
from weasyprint.urls import FatalURLFetchingError

from governance.report.card import render_card
from governance.report.pdf import to_pdf
from tests.support import loans, pdf_text, run, write_audit

MARKUP = '<b>x</b> {{ 7*7 }} $a_b$ <img src="file:///etc/hostname">'


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    keys = {"dictionary": {"arrears": {"label": "<i>late</i> $x^$"}}, "declarations": {"purpose": MARKUP}}
    return run(write_audit(tmp_path_factory.mktemp("card"), loans(1200), **keys))


def test_page_one_has_the_verdict_the_main_figure_and_every_check(evidence):
    text = pdf_text(evidence.files.card, page=0)
    assert f"Verdict: {evidence.verdict}" in text
    assert f"AUC {evidence.metrics['auc'].value:.3f}" in text
    assert all(check.title in text for check in evidence.checks)


def test_every_finding_and_exhibit_reaches_the_pdf(evidence):
    text = pdf_text(evidence.files.card).replace(" ", "")
    exhibits = [*evidence.attribution.exhibits, *(each for check in evidence.checks for each in check.exhibits)]
    for expected in [each.message for each in evidence.findings] + [each.title for each in exhibits]:
        assert expected.replace(" ", "") in text
    assert text.count("Itisnotarealcase") >= 4
    assert not re.search(r"\bnan\b|\bNone\b|\binf\b", pdf_text(evidence.files.card).replace("None of", ""))


def test_a_users_text_stays_text(evidence):
    text = pdf_text(evidence.files.card)
    assert MARKUP in text
    assert text.count("<i>late</i> $x^$") >= 3
    assert not PdfReader(evidence.files.card).attachments.get("hostname")


def test_the_renderer_fetches_no_file(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    with pytest.raises(FatalURLFetchingError):
        to_pdf(f'<link rel="attachment" href="{(tmp_path / "secret.txt").as_uri()}">')


def test_the_same_evidence_gives_the_same_charts(evidence):
    assert render_card(evidence).figures == render_card(evidence).figures
