import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from governance.statistics.ranking import Ranking, mid_ranks


def tied_sample(seed):
    random = np.random.default_rng(seed)
    outcome = (random.random(200) < 0.3).astype(float)
    return (random.normal(size=200) + outcome).round(1), outcome, random.uniform(0.1, 3, 200)


def test_the_published_areas_are_reproduced(shared):
    published = json.loads((shared / "reference/statistics/published.json").read_text())
    table = published["auc_with_ties"]
    outcome = np.repeat([0.0, 1.0], [sum(table["negatives"]), sum(table["positives"])])
    score = np.repeat(table["rating"] * 2, table["negatives"] + table["positives"])
    area = Ranking.of(score, outcome, 1 - outcome).auc()
    assert (area.value, area.error) == pytest.approx((table["auc"], table["standard_error"]), abs=1.5e-3)
    assert area.value == pytest.approx(table["recomputed"]["auc"], abs=1e-6)

    frame = pd.read_csv(shared / "reference/statistics/pd_test_data.csv")
    ranking = Ranking.of(
        frame.predicted_pd.to_numpy(), frame.default_flag.to_numpy(), 1 - frame.default_flag.to_numpy()
    )
    assert ranking.auc().value == pytest.approx(published["meliora"]["auc"], abs=1e-12)
    assert ranking.gini().value == pytest.approx(published["meliora"]["gini"], abs=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_weighted_auc_ks_and_ranks_equal_the_libraries(seed):
    score, outcome, weight = tied_sample(seed)
    weighted = Ranking.of(score, weight * outcome, weight * (1 - outcome))
    assert weighted.auc().value == pytest.approx(roc_auc_score(outcome, score, sample_weight=weight))
    ks = stats.ks_2samp(score[outcome == 1], score[outcome == 0]).statistic
    assert Ranking.of(score, outcome, 1 - outcome).ks().value == pytest.approx(ks)
    assert mid_ranks(score, np.ones(200)) == pytest.approx((stats.rankdata(score) - 0.5) / 200)


def test_the_error_is_delongs_by_brute_force():
    score, outcome, _ = tied_sample(0)
    wins = (np.sign(score[outcome == 1][:, None] - score[outcome == 0]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / len(wins.mean(axis)) for axis in (0, 1))
    assert Ranking.of(score, outcome, 1 - outcome).auc().error == pytest.approx(variance**0.5)
