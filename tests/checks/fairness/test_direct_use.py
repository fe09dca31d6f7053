import pytest
from scipy.special import expit

from tests.checks.known_models import INPUTS, log_odds, of_function, of_vendor, statuses
from tests.support import loans

CODE = "fairness.direct-use"


def test_the_share_of_decisions_that_the_attribute_changes(tmp_path):
    audit = of_function(tmp_path, loans(), lambda rows: expit(log_odds(rows) + (rows.sex == "F")), [*INPUTS, "sex"])
    finding, without = audit.finding(CODE), log_odds(audit.audited.dataset.test.frame)
    assert (finding.status, finding.columns) == ("warn", ["sex"])
    assert finding.figure.value == pytest.approx(((expit(without) < 0.3) & (expit(without + 1) >= 0.3)).mean())


@pytest.mark.parametrize("inputs", [INPUTS, [*INPUTS, "sex"]])
def test_a_model_that_lacks_or_ignores_the_attribute_passes(tmp_path, inputs):
    assert statuses(of_function(tmp_path, loans(400), inputs=inputs).judge(CODE)) == {"pass"}


def test_a_vendors_score_cannot_be_questioned(tmp_path):
    assert statuses(of_vendor(tmp_path, loans(400)).judge(CODE, "fairness.alternative")) == {"not_applicable"}
