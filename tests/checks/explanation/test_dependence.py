import pytest

from tests.checks.explanation.planted import normals, regression
from tests.checks.known_models import of_vendor, tables
from tests.support import loans

CODE = "explanation.dependence"


def ignores_b(rows):
    return 2 * rows.a + rows.c


def test_credit_that_moves_to_a_near_copy_is_flagged(tmp_path):
    judgement = regression(tmp_path, normals(correlation=0.99), ignores_b).judge(CODE)
    finding = judgement.findings[0]
    assert (finding.status, finding.columns) == ("warn", ["b", "a"])
    # `a` has two thirds of the credit, and a copy takes half of that.
    assert finding.figure.value == pytest.approx(1 / 3, abs=0.04)
    assert finding.figure.low < finding.figure.value < finding.figure.high
    correlation, joint = tables(judgement)["Groups of correlated inputs"]["a and b"]
    assert (correlation, joint.value) == pytest.approx((0.99, 2 / 3), abs=0.03)
    assert tables(judgement)["Who gets the credit"]["b"][0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("attribution", [{"groups": {"both": ["a", "b"]}}, {"method": "gaussian"}])
def test_following_the_advice_ends_the_alarm(tmp_path, attribution):
    audit = regression(tmp_path, normals(correlation=0.99), ignores_b, attribution=attribution)
    assert audit.finding(CODE).status == "pass"


def test_correlated_inputs_that_share_the_credit_are_only_noted(tmp_path):
    judgement = regression(tmp_path, normals(correlation=0.9), lambda rows: rows.a + rows.b + rows.c).judge(CODE)
    assert (judgement.findings[0].status, judgement.findings[0].columns) == ("pass", ["a", "b"])
    assert "“a” and “b”" in judgement.limits_of_use[0]


def test_independent_inputs_move_nothing(tmp_path):
    judgement = regression(tmp_path, normals(), ignores_b).judge(CODE)
    assert (judgement.findings[0].status, judgement.limits_of_use) == ("pass", [])
    assert judgement.findings[0].figure.value < 0.05


def test_an_unused_copy_is_found_among_many_inputs_even_as_a_category(tmp_path):
    frame = normals().assign(**{f"x{at}": normals(600 + at + 1).c[:600] for at in range(12)})
    frame["b"] = "band " + (2 * frame.a).round().clip(-4, 4).astype(str)
    weights = dict.fromkeys(frame.filter(like="x"), 0.05) | {"a": 2}
    finding = regression(
        tmp_path, frame, lambda rows: sum(rows[k] * w for k, w in weights.items()), attribution={"budget": 1}
    ).finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["b", "a"])


def test_a_vendor_score_has_no_credit_to_move(tmp_path):
    assert of_vendor(tmp_path, loans(200)).finding(CODE).status == "not_applicable"
