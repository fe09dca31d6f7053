"""What every method promises: repeatable results, and clear refusals."""

import numpy as np
import pandas as pd
import pytest
import xgboost

from governance import attribute
from governance.attribution import explainer
from governance.attribution.dependent import QUICK, SAMPLERS, msev
from governance.errors import InputError
from tests.attribution.dependent.cases import explain, mixed_frame, normal_frame, random_covariance

ORDERING = [["x1"], ["x0", "x2"]]
METHODS = [
    *((name, {"samples": 64}) for name in (*SAMPLERS, "lime")),
    ("asymmetric", {"samples": 64, "ordering": ORDERING}),
    *(("causal", {"samples": 16, "ordering": ORDERING, "sampler": name}) for name in SAMPLERS),
]


@pytest.mark.parametrize("size", [4, pytest.param(8, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("method", "options"), METHODS)
def test_results_depend_on_the_seed_alone(method, options, size):
    frame = normal_frame(random_covariance(size, 0), 700).round(0)
    model = xgboost.XGBClassifier(n_estimators=8, max_depth=3).fit(frame, np.digitize(frame.x0 * frame.x3, [-1, 1]))
    options = {**options, "scale": "probability", **({} if method == "lime" else {"coalitions": 64})}
    rows, order = frame[:20], np.random.default_rng(0).permutation(20)
    whole = explain(model, rows, frame, method, threads=1, **options)
    threaded = explainer(model, frame, method, threads=3, **options)
    chunks = [threaded.explain(rows.iloc[part]) for part in np.split(order, [1, 8])]
    for field in ("values", "standard_errors", "output"):
        joined = np.concatenate([getattr(chunk, field) for chunk in chunks])
        np.testing.assert_allclose(joined, getattr(whole, field)[order], atol=1e-12)
    np.testing.assert_allclose(whole.base + whole.values.sum(axis=1), whole.output, atol=1e-12)
    assert whole.values.shape == (20, size, 3)
    assert not whole.exact
    assert not threaded.exact
    assert not np.array_equal(whole.values, explain(model, rows, frame, method, seed=1, **options).values)


@pytest.mark.parametrize(("method", "options"), [*METHODS, ("auto", {})])
def test_the_stated_cost_covers_the_predictions_made(method, options):
    frame, counts = normal_frame(random_covariance(4, 0), 700), []

    def model(rows):
        counts.append(len(rows))
        return rows.x0

    built = explainer(model, frame, method, **options)
    counts.clear()
    built.explain(frame[:10])
    assert 0 < sum(counts) <= 10 * built.cost_per_row


@pytest.mark.parametrize("method", [*SAMPLERS, "auto"])
def test_a_single_player_gets_the_whole_gap(method):
    frame = pd.DataFrame({"only": np.arange(50.0)})
    np.testing.assert_allclose(attribute(lambda rows: rows.only, frame[:1], frame, method).values, [[-24.5]])


@pytest.mark.parametrize("method", QUICK)
def test_quick_settings_find_the_main_reason_in_wide_mixed_data(method):
    mixed, _ = mixed_frame()
    noise = normal_frame(np.eye(100), len(mixed))
    frame = pd.concat([noise, mixed], axis=1)
    rows, groups = frame[frame.pay > 4][:5], {"others": list(noise)[8:]}
    ours = attribute(lambda rows: rows.pay + rows.x50 / 9, rows, frame, method, groups=groups, **QUICK[method])
    assert {ours.feature_names[at] for at in ours.values.argmax(axis=1)} == {"pay"}


@pytest.mark.parametrize("method", ["gaussian", "copula", "empirical"])
def test_numeric_methods_name_the_column_and_a_method_that_copes(method):
    frame, _ = mixed_frame()
    complete = frame[["pay", "late"]]
    for rows, background, fault in (
        (frame[["pay", "job"]], frame, "'job' holds categories"),
        (frame[["pay", "debt"]], frame, "'debt' holds missing"),
        (complete.assign(late=np.inf), complete, "'late' holds missing or infinite"),
        (dated := complete.assign(late=pd.Timestamp("2020-01-01")), dated, "'late' holds dates"),
    ):
        with pytest.raises(InputError, match=f"{method} method .* {fault}.* Use ctree"):
            attribute(lambda rows: rows.pay, rows[:3], background, method)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("ctree", {"sample": 8}, "Did you mean 'samples'"),
        ("ctree", {"bandwidth": 1}, "Unknown option 'bandwidth'"),
        ("ctree", {"ordering": ORDERING}, "Unknown option 'ordering'"),
        ("ctree", {"significance": 2}, "`significance` must"),
        ("ctree", {"samples": 1.5}, "`samples` must"),
        ("ctree", {"seed": -1}, "`seed` must"),
        ("ctree", {"background_weights": [1] + [0] * 29}, "one background row"),
        ("empirical", {"bandwidth": float("nan")}, "`bandwidth` must"),
        ("auto", {}, "at least 40 background rows"),
        ("causal", {}, "needs `ordering`"),
        ("causal", {"ordering": ["x0", "x1"]}, "needs `ordering`"),
        ("causal", {"ordering": [["x0"], []]}, "needs `ordering`"),
        ("causal", {"ordering": [["X1"]]}, "Did you mean 'x1'"),
        ("causal", {"ordering": [["x0"], ["x0"]]}, "in two lists"),
        ("causal", {"ordering": ORDERING, "groups": {"pair": ["x0", "x1"]}}, "'pair' in two lists"),
        ("causal", {"ordering": ORDERING, "confounding": [True]}, "each of the 2 lists"),
        ("causal", {"ordering": ORDERING, "confounding": ["no", "no"]}, "true or false"),
        ("asymmetric", {"ordering": ORDERING, "sampler": "lime"}, "Unknown sampler"),
        ("lime", {"repeats": 1}, "`repeats` must"),
        ("lime", {"depth": 9}, "`depth` must"),
        ("lime", {"draws": "real"}, "Unknown draws"),
        ("lime", {"coalitions": 9}, "Unknown option"),
    ],
)
def test_bad_options_are_refused(method, options, message):
    frame = normal_frame(np.eye(3), 30)
    with pytest.raises(InputError, match=message):
        attribute(lambda rows: rows.x0, frame[:2], frame, method, **options)


def test_msev_refuses_what_it_cannot_measure():
    frame, _ = mixed_frame()
    with pytest.raises(InputError, match="at least two"):
        msev(lambda rows: rows.pay, frame[:1], frame[1:])
    with pytest.raises(InputError, match="Use ctree"):
        msev(lambda rows: rows.pay, frame[:9], frame[9:], ["gaussian"])
