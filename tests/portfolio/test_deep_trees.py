import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from governance import attribute
from governance.data.rows import sample_positions
from governance.evidence.attributions import summarise
from tests.support import analyse


@pytest.mark.slow
def test_an_unpruned_forest_is_explained_exactly_against_a_stated_sample(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(6000, 24)), columns=[f"x{n}" for n in range(24)])
    model = ExtraTreesClassifier(4, random_state=0).fit(frame, outcome := random.random(6000) < 0.3)
    audited = analyse(tmp_path, frame.assign(default=outcome), portfolio=frame[:50], fitted=model).audited
    facts = summarise(audited.attributions, audited.dataset, audited.model, audited.scores, audited.spec)
    assert 100 <= facts.background_rows < 4500
    assert f"a seeded {facts.background_rows:,} of all 4,500 training rows" in facts.notes[0]
    background = audited.dataset.train.frame.iloc[sample_positions(4500, facts.background_rows, 0)]
    assert audited.attributions.values[:, :, 0] == pytest.approx(attribute(model, frame[:50], background).values)
