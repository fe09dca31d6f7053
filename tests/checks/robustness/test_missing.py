import pytest
from sklearn.linear_model import LogisticRegression

from tests.checks.known_models import INPUTS, of_function, sound
from tests.support import loans

CODE = "robustness.missing"


def test_a_broken_feed_that_decides_real_cases(tmp_path):
    live = loans(3000, seed=1)
    live.loc[:599, "income"] = None
    audit = of_function(tmp_path, loans(), lambda rows: sound(rows.fillna(0)), portfolio=live)
    finding = audit.finding(CODE)
    mended = live.fillna({"income": audit.audited.dataset.train.frame.income.median()})
    assert (finding.status, finding.columns) == ("warn", ["income"])
    assert finding.figure.value == pytest.approx((sound(mended)[:600] < 0.3).sum() / 3000, abs=0.001)


def test_an_empty_application_that_is_approved_is_a_limit_of_use(tmp_path):
    judgement = of_function(tmp_path, loans()).judge(CODE)
    assert judgement.findings[0].status == "pass"
    for text in (judgement.findings[0].message, judgement.limits_of_use[0]):
        assert "with every input missing, scores 12.6% and gets the favourable decision" in text


def test_blanks_that_training_knew_are_no_alarm(tmp_path):
    frame = loans()
    frame.loc[:799, "income"] = None
    assert of_function(tmp_path, frame, lambda rows: sound(rows.fillna(0))).finding(CODE).status == "pass"


def test_a_model_may_refuse_blanks(tmp_path):
    frame = loans(400)
    judgement = of_function(tmp_path, frame, LogisticRegression(max_iter=1000).fit(frame[INPUTS], frame.default)).judge(
        CODE
    )
    assert "refuses" in judgement.findings[0].message
    assert judgement.limits_of_use == []
