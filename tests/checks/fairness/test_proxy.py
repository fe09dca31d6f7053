import numpy as np
import pytest

from tests.checks.known_models import of_vendor, statuses
from tests.support import loans

CODE = "fairness.proxy"


@pytest.mark.parametrize("agreement", [0.95, 0.85])
@pytest.mark.parametrize("form", ["flag", "text", "amount", "blank"])
def test_a_copy_of_the_attribute_is_named(tmp_path, agreement, form):
    frame, random = loans(2000), np.random.default_rng(1)
    copy = (frame.sex == "F") == (random.random(2000) < agreement)
    frame["channel"] = {
        "flag": copy.astype(int),
        "text": np.where(copy, "web", random.choice(["branch", "phone"], 2000)),
        "amount": copy + random.normal(0, 0.1, 2000),
        "blank": np.where(copy, np.nan, random.random(2000)),
    }[form]
    finding = of_vendor(tmp_path, frame).finding(CODE)
    assert (finding.status, finding.columns) == ("warn", ["sex", "channel"])
    assert finding.figure.value == pytest.approx(agreement, abs=0.025)


@pytest.mark.parametrize("form", ["difference", "agreement"])
def test_two_inputs_that_reveal_it_only_together(tmp_path, form):
    frame, random = loans(), np.random.default_rng(1)
    woman, frame["a"] = frame.sex == "F", random.normal(0, 5, 4000)
    if form == "difference":
        frame["b"] = frame.a + woman + random.normal(0, 0.3, 4000)
    else:
        frame["b"] = ((frame.a > 0) == woman).astype(int)
    finding = of_vendor(tmp_path, frame).finding(CODE)
    assert (finding.status, sorted(finding.columns)) == ("warn", ["a", "b", "sex"])


def test_independent_inputs_pass_however_many_categories_they_have(tmp_path):
    frame = loans().assign(postcode=[f"P{each}" for each in np.random.default_rng(1).integers(0, 1500, 4000)])
    assert statuses(of_vendor(tmp_path, frame).judge(CODE)) == {"pass"}


def test_without_other_columns_there_is_nothing_to_screen(tmp_path):
    assert statuses(of_vendor(tmp_path, loans(400)[["sex", "risk", "default"]]).judge(CODE)) == {"not_applicable"}
