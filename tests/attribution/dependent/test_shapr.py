"""Agreement with answers computed by R's shapr."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost

from governance import attribute
from governance.attribution.dependent import SAMPLERS, msev

CAUSAL = {"method": "causal", "sampler": "gaussian", "ordering": [["Solar.R", "Wind"], ["Temp"], ["Month", "Day"]]}
AIR_CASES = {
    "empirical": ({"method": "empirical"}, 1e-5),
    "gaussian": ({"method": "gaussian"}, 0.1),
    "copula": ({"method": "copula"}, 0.4),
    "causal_all_confounded": ({**CAUSAL, "confounding": [True, True, True]}, 0.15),
    "causal_none_confounded": ({**CAUSAL, "confounding": [False, False, False]}, 0.15),
    "causal_first_confounded": ({**CAUSAL, "confounding": [True, False, False]}, 0.15),
    # shapr draws 1,000 rows from each leaf, where we use the leaf whole. The values reach 21.
    "ctree": ({"method": "ctree"}, 0.6),
    "ctree_month_as_factor": ({"method": "ctree"}, 0.6),
}


@pytest.mark.parametrize("case", AIR_CASES)
def test_air_quality(shared, case):
    folder = shared / "reference" / "shapr-airquality"
    theirs = json.loads((folder / "values.json").read_text())
    as_factor = case.endswith("factor")
    slopes = json.loads((folder / "model.json").read_text())["mixed" if as_factor else "numeric"]
    background, rows = (
        pd.read_csv(folder / name, dtype={"Month": str if as_factor else float})[theirs["features"]]
        for name in ("train.csv", "explain.csv")
    )

    def ozone(frame):
        terms = pd.get_dummies(frame, prefix_sep="_factor")
        return slopes["(Intercept)"] + sum(slopes.get(name, 0) * terms[name] for name in terms)

    options, tolerance = AIR_CASES[case]
    ours = attribute(ozone, rows, background, **options)
    expected = np.array(theirs["cases"][case]["phi"]) + (theirs["phi0"] - ours.base_values[0]) / 5
    if as_factor:
        # In this case shapr's columns follow its model, where the factor comes after Day.
        expected = expected[:, [0, 1, 2, 4, 3]]
    assert np.abs(ours.values - expected).max() <= tolerance


@pytest.fixture(scope="module")
def credit(shared):
    folder = shared / "reference" / "shapr-credit-card"
    model = xgboost.Booster(model_file=folder / "model.json")
    return folder, model, pd.read_csv(folder / "rows.csv"), pd.read_csv(folder / "background.csv")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
@pytest.mark.parametrize("method", SAMPLERS)
def test_credit_card_values(credit, method, seed):
    folder, model, rows, background = credit
    ours = attribute(model, rows, background, method, "probability", seed=seed)
    gap = np.abs(ours.values - pd.read_csv(folder / f"{method}.csv").to_numpy()).mean()
    assert gap <= (0.003 if method == "ctree" else 0.002)
    assert ours.base_values[0] == pytest.approx(0.222238, abs=1e-6)
    np.testing.assert_allclose(ours.base_values + ours.values.sum(axis=1), model.inplace_predict(rows), atol=1e-12)


def test_credit_card_msev(credit):
    _, model, rows, background = credit
    table = msev(model, rows, background, scale="probability")
    theirs = {"ctree": 0.01059, "empirical": 0.01109, "copula": 0.01196, "gaussian": 0.01305}
    assert list(table) == list(theirs)
    assert {name: found.value for name, found in table.items()} == pytest.approx(theirs, rel=0.02)
    assert table["ctree"].value <= 0.0107
