"""Every method of the audit file, from the intake to the card's facts."""

import numpy as np
import pytest

from governance.errors import InputError
from governance.portfolio.attributions import audit_explainer
from tests.checks.explanation.planted import normals, regression
from tests.portfolio.test_summary import of_kind, summary
from tests.support import loans, taken_in, write_audit

CAUSAL = {"ordering": [["a"], ["b"]]}


def reads_b(rows):
    return rows.b + rows.c


def table(facts, title):
    return {row[0]: row[1:] for each in of_kind(facts, "table") if each.title == title for row in each.rows}


# Knowing `a` moves the expected `b` by 0.8 a. The methods differ in how much of that they credit to `a`.
SLOPES = dict.fromkeys(["gaussian", "copula", "empirical", "ctree", "auto", "causal"], 0.4)


@pytest.mark.parametrize(("method", "slope"), (SLOPES | {"asymmetric": 0.8, "lime": 0}).items())
def test_each_method_gives_an_ignored_cause_its_due(tmp_path, method, slope):
    frame = normals(500, correlation=0.8)
    audit = regression(tmp_path, frame, reads_b, attribution={"method": method}, causal=CAUSAL)
    assert np.polyfit(frame.a, audit.audited.attributions.values[:, 0, 0], 1)[0] == pytest.approx(slope, abs=0.08)
    assert audit.finding("explanation.additivity").status == audit.finding("explanation.stability").status == "pass"

    facts = summary(audit)
    assert facts.method == ("interventional" if method == "lime" else method)
    assert ("declared, not proven: “a”, then “b”" in " ".join(facts.notes)) == (method in ("asymmetric", "causal"))
    if method == "causal":
        direct, indirect, total = table(facts, "Direct and indirect effects")["a"]
        assert (direct, indirect) == pytest.approx((0, total))
    if method == "auto":
        losses = {name: row[0].value for name, row in table(facts, "Choice of sampler").items()}
        assert len(losses) == 4
        assert audit.audited.attributions.sampling.sampler == min(losses, key=losses.get) in ("gaussian", "copula")
    if method == "lime":
        assert table(facts, "LIME beside the Shapley values")["b"] == pytest.approx([0.5, 0.5], abs=0.06)
        assert table(facts, "How far LIME's surrogates can be trusted")["Linear"][0].value > 0.2


def test_the_explainer_for_one_row_repeats_the_card(tmp_path):
    audited = regression(tmp_path, normals(300, 0.8), attribution={"method": "auto"}).audited
    scorer, frame = audited.attributions.scorer, audited.attributions.explained.rows.frame
    engine = audit_explainer(scorer, audited.dataset.train.frame, None, audited.spec, 1)
    assert engine.explain(scorer.prepare(frame[7:8])).values[0] == pytest.approx(audited.attributions.values[7])


NUMBERS = {"features": ["income", "debt"]}
GAPS = loans(100, seed=1).assign(debt=[None, 0.3] * 50)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"attribution": {"method": "gaussian"}}, "'job' holds categories. Use ctree"),
        ({"attribution": {"method": "copula"}, "data": NUMBERS, "portfolio": GAPS}, "'debt' has missing.*Use ctree"),
        ({"attribution": {"method": "auto"}, "data": NUMBERS, "portfolio": GAPS}, "'debt' has missing.*Use ctree"),
        (
            {"attribution": {"method": "causal", "sampler": "empirical"}, "causal": {"ordering": ["job"]}},
            "sampler: empirical.*Use ctree",
        ),
        ({"attribution": {"method": "path"}, "model": {"train": "linear"}}, "Use interventional"),
        ({"attribution": {"method": "path", "scale": "probability"}}, "Use interventional"),
        ({"causal": {"ordering": ["job", "incom"]}}, "Did you mean 'income'"),
        ({"causal": {"ordering": ["job", "job"]}}, "'job' in two lists"),
        ({"causal": {"ordering": ["job", "debt"], "confounding": [True]}}, "each of the 2 lists"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(tmp_path, keys, message):
    with pytest.raises(InputError, match=message), taken_in(write_audit(tmp_path, loans(200), **keys)):
        pass
    assert not (tmp_path / "workspace").exists()


def test_a_function_too_dear_to_enumerate_is_estimated(tmp_path):
    frame = normals(400).assign(**{f"x{at}": normals(401 + at).c[:400] for at in range(7)})
    attributions = regression(tmp_path, frame, reads_b, attribution={"budget": 1}).audited.attributions
    assert (attributions.exact, len(attributions.values)) == (False, 200)
    assert np.corrcoef(attributions.values[:, 1, 0], attributions.explained.rows.frame.b)[0, 1] > 0.99
