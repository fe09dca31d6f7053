import numpy as np
import pytest
from scipy.special import expit

from tests.checks.known_models import INPUTS, log_odds, of_function, statuses
from tests.support import analyse, loans

CODE = "fairness.alternative"


def with_channel(rows=8000):
    frame = loans(rows)
    return frame.assign(channel=((frame.sex == "F") == (np.random.default_rng(1).random(rows) < 0.95)).astype(int))


@pytest.mark.parametrize("portfolio", [None, with_channel(300).drop(columns="sex")], ids=["alone", "blind portfolio"])
def test_a_needless_proxy_is_dropped(tmp_path, portfolio):
    audit = of_function(
        tmp_path, with_channel(), lambda r: expit(log_odds(r) + r.channel), [*INPUTS, "channel"], portfolio=portfolio
    )
    judgement = audit.judge(CODE)
    (finding,) = judgement.findings
    assert (finding.status, finding.columns[:2]) == ("warn", ["sex", "channel"])
    assert finding.figure.low > 0.1
    assert [each.kind for each in judgement.checks[0].exhibits] == ["lines", "table"]


def test_a_model_that_learnt_biased_labels_is_trained_again(tmp_path):
    train, test = with_channel(), with_channel(4000).assign(id=lambda rows: "T" + rows.id)
    train["default"] |= (train.sex == "F") & (np.random.default_rng(2).random(8000) < 0.2)
    finding = analyse(tmp_path, train, test=test, model={"train": "linear"}).finding(CODE)
    assert finding.status == "warn"
    assert "channel" in finding.columns


def test_a_gap_that_accuracy_depends_on_has_no_alternative(tmp_path):
    frame = loans(8000)
    frame["income"] *= np.where(frame.sex == "F", 0.4, 1)
    frame["default"] = (np.random.default_rng(1).random(8000) < expit(log_odds(frame))).astype(int)
    audit = of_function(tmp_path, frame)
    assert audit.finding("fairness.disparity").status == "warn"
    assert statuses(audit.judge(CODE)) == {"pass"}


def test_no_search_without_a_gap(tmp_path):
    assert statuses(of_function(tmp_path, loans()).judge(CODE)) == {"not_applicable"}
