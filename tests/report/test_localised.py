import re
from datetime import date
from types import SimpleNamespace

import pytest
from babel.messages.extract import extract_from_file

from governance.report.localised import Localised, catalogue
from tests.support import ROOT


@pytest.mark.parametrize("language", ["de", "fr", "es"])
def test_a_catalogue_has_exactly_the_sentences_in_use_with_their_placeholders(language):
    sources = [("jinja2.ext:babel_extract", path) for path in (ROOT / "templates/letters").glob("*.html")]
    sources += [("python", path) for path in (ROOT / "governance/report").glob("l*.py")]
    used = {found[1] for method, path in sources for found in extract_from_file(method, path, {"say": None})}
    assert used == set(catalogue(language))
    for english, translated in catalogue(language).items():
        assert sorted(re.findall(r"{\w+}", english)) == sorted(re.findall(r"{\w+}", translated))


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", "12,345.6789; 1 March 2026; 25 months"),
        ("de", "12.345,6789; 1. März 2026; 25 Monate"),
        ("fr", "12 345,6789; 1er mars 2026; 25 mois"),
        ("es", "12.345,6789; 1 de marzo de 2026; 25 meses"),
    ],
)
def test_numbers_and_dates_are_local(language, expected):
    local = Localised(language)
    written = f"{local.number(12345.6789)}; {local.day(date(2026, 3, 1))}; {local.period('25 months')}"
    assert written.replace("\u00a0", " ") == expected


@pytest.mark.parametrize(
    ("score", "threshold", "is_probability", "expected"),
    [
        (0.29996, 0.3, True, ("29.996%", "30%")),
        (0.3, 0.3, True, ("30%", "30%")),
        (0.57, 0.07, True, ("57%", "7%")),
        (1999.7, 2000, False, ("1,999.7", "2,000")),
    ],
)
def test_rounding_never_moves_a_score_onto_the_threshold(score, threshold, is_probability, expected):
    account = SimpleNamespace(score=score, threshold=threshold, is_probability=is_probability)
    assert Localised("en").score_and_threshold(account) == expected
