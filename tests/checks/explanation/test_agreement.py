import numpy as np

from tests.checks.explanation.planted import normals, regression
from tests.checks.known_models import of_vendor, tables
from tests.support import loans

CODE = "explanation.agreement"


def test_a_ripple_that_lime_cannot_see_is_flagged(tmp_path):
    judgement = regression(tmp_path, normals(), lambda rows: 4 * np.sin(40 * rows.a) + rows.c).judge(CODE)
    assert (judgement.findings[0].status, judgement.findings[0].columns) == ("warn", ["a"])
    assert "LIME" in judgement.findings[0].message
    assert tables(judgement)["Main reasons under three methods"]["Interventional to conditional"][0].value < 0.05


def test_near_ties_that_swap_places_are_only_noted(tmp_path):
    judgement = regression(tmp_path, normals(), lambda rows: rows.a + rows.b + rows.c).judge(CODE)
    assert judgement.findings[0].status == "pass"
    assert "order of reasons depends on the method" in judgement.limits_of_use[0]


def test_the_absence_of_a_rare_flag_is_not_limes_main_reason(tmp_path):
    frame = normals().assign(b=lambda rows: (rows.b > 2) * 1)
    assert regression(tmp_path, frame, lambda rows: 8 * rows.b + rows.a).finding(CODE).figure.value < 0.25


def test_a_vendor_score_has_no_methods_to_compare(tmp_path):
    assert of_vendor(tmp_path, loans(200)).finding(CODE).status == "not_applicable"
