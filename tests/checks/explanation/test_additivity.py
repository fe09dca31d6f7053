from dataclasses import replace

import numpy as np
import pytest

from tests.support import analyse, loans

CODE = "explanation.additivity"


@pytest.mark.parametrize("attribution", [{}, {"method": "path"}, {"scale": "probability", "budget": 1}])
def test_a_sound_explanation_adds_up(tmp_path, attribution):
    assert analyse(tmp_path, loans(300), attribution=attribution).finding(CODE).status == "pass"


def test_one_wrong_value_fails(tmp_path):
    analysed = analyse(tmp_path, loans(600))
    values = analysed.audited.attributions.values.copy()
    values[17, 1] += 0.01
    analysed.audited = replace(analysed.audited, attributions=replace(analysed.audited.attributions, values=values))
    assert analysed.judge(CODE).verdict == "fail"


def test_a_model_that_answers_differently_each_time_fails(tmp_path):
    random = np.random.default_rng(0)
    analysed = analyse(tmp_path, loans(200), fitted=lambda rows: 0.2 * rows.debt + 0.1 * random.random(len(rows)))
    assert analysed.finding(CODE).status == "fail"


def test_a_vendor_score_has_nothing_to_add_up(tmp_path):
    assert analyse(tmp_path, loans(200), model={"score": "risk"}).finding(CODE).status == "not_applicable"
