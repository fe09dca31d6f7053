import numpy as np
import pytest
import statsmodels.api as sm

from governance.statistics.glm import fit_glm, from_link

FAMILIES = {"logit": sm.families.Binomial, "log": sm.families.Poisson, "identity": sm.families.Gaussian}


@pytest.mark.parametrize("link", FAMILIES)
def test_coefficients_and_sandwich_errors_equal_statsmodels(link):
    random = np.random.default_rng(0)
    terms, weight = random.normal(size=(500, 2)), random.uniform(0.5, 2, 500)
    mean = from_link(terms @ [0.8, -0.4] - 1, link)
    outcome = (random.binomial(1, mean) if link == "logit" else random.poisson(np.abs(mean))).astype(float)
    theirs = sm.GLM(outcome, sm.add_constant(terms), FAMILIES[link](), var_weights=weight).fit(cov_type="HC0")
    ours = fit_glm(terms, outcome, weight, link)
    assert ours.coefficients == pytest.approx(theirs.params, abs=1e-5)
    assert ours.errors == pytest.approx(theirs.bse, rel=1e-3)


def test_perfect_separation_gives_finite_predictions():
    terms = np.linspace(-1, 1, 100)[:, None]
    fit = fit_glm(terms, (terms[:, 0] > 0).astype(float), np.ones(100), "logit")
    assert ((fit.predict(terms) > 0.5) == (terms[:, 0] > 0)).all()
