import numpy as np
import pytest

from tests.support import analyse, loans


def test_an_assumed_threshold_matches_the_training_event_rate(tmp_path):
    scores = analyse(tmp_path, loans(2000)).audited.scores
    assert scores.rule.threshold_assumed
    assert scores.train.decision.mean() == pytest.approx(scores.train.rows.outcome.mean(), abs=0.003)


@pytest.mark.parametrize(("adverse", "expected"), [("high", [0, 1, 1]), ("low", [1, 0, 0])])
def test_the_threshold_itself_belongs_to_the_high_side(tmp_path, adverse, expected):
    frame = loans(300).assign(points=[4, 5, 6] * 100)
    keys = {"model": {"score": "points"}, "decision": {"threshold": 5, "adverse": adverse}}
    assert analyse(tmp_path, frame, **keys).audited.scores.portfolio.decision.tolist() == expected * 100


def test_a_coarse_score_never_gets_a_threshold_that_everyone_reaches(tmp_path):
    frame = loans(400).assign(points=np.r_[np.zeros(390), np.ones(10)])
    assert analyse(tmp_path, frame, model={"score": "points"}).audited.scores.test.decision.sum() == 10


def test_scorecard_points_run_backwards_only_where_low_is_declared_adverse(tmp_path):
    frame = loans(1000)
    frame["points"] = (800 - 400 * frame.risk).round()
    for decision, status in (({"adverse": "low"}, "pass"), ({}, "fail")):
        analysed = analyse(tmp_path, frame, model={"score": "points"}, decision=decision)
        assert analysed.finding("performance.discrimination").status == status
