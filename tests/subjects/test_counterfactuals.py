"""The searches against brute force, which knows nothing of how they work."""

import itertools
from dataclasses import replace

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from governance.data.rows import Rows
from governance.domain.learning import learn_domain
from governance.errors import InputError
from governance.models import adapt
from governance.models.encoding import Input, encode
from governance.models.served import Scorer
from governance.serving.decision import DecisionRule
from governance.serving.version import Layout
from governance.spec.audit import AuditSpec, Format
from governance.subjects.counterfactuals import scanning
from governance.subjects.counterfactuals.advice import Adviser
from governance.subjects.counterfactuals.axes import axes_of
from governance.subjects.counterfactuals.levers import read_levers
from governance.subjects.decider import Decider

JOBS = ["care", "clerk", "trade"]
MODELS = {
    "xgboost": lambda: xgboost.XGBClassifier(n_estimators=12, max_depth=3, enable_categorical=True, n_jobs=1),
    "lightgbm": lambda: lightgbm.LGBMClassifier(n_estimators=12, num_leaves=6, learning_rate=0.3, verbose=-1, n_jobs=1),
    "tree": lambda: DecisionTreeClassifier(max_depth=6, min_samples_leaf=10, random_state=0),
    "linear": LogisticRegression,
}
NEW_JOB = {"effects": [{"column": "years", "when": "increase", "becomes": 0}]}
LIKE_FOR_LIKE = {"effects": [{"column": "loan", "per_unit": -1}], "most": 6}
DICTIONARY = {
    "pay": {"changeable": "increase", "change": NEW_JOB},
    "cash": {"changeable": True},
    "loan": {"changeable": True, "direction": "increasing", "change": {"within": [4, None]}},
    "age": {"changeable": True},
}


def applicants(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({name: random.integers(0, 13, 1500) for name in ("pay", "cash", "years", "age")}).astype(float)
    frame["loan"] = (frame.cash + random.integers(0, 7, 1500)).astype(float)
    frame["job"] = pd.array(random.choice(JOBS, 1500), dtype="str")
    risk = 3 + 0.5 * frame.loan - 0.5 * frame.cash - 0.35 * frame.pay - 0.25 * frame.years - 0.15 * frame.age
    return frame, (risk + (frame.job == "care") + random.logistic(size=1500) > 0).to_numpy(dtype=int)


def set_up(kind, seed=0, dictionary=DICTIONARY, rules=(), positive="1", threshold=0.3):
    frame, outcome = applicants(seed)
    frame = frame if kind in ("xgboost", "lightgbm") else frame.drop(columns="job")
    inputs = [Input(name, name, JOBS if name == "job" else None) for name in frame]
    fitted = MODELS[kind]().fit(encode(frame, inputs), outcome)
    settings = {"name": "x", "task": "binary", "data": {"path": "x", "target": "y"}, "protected": ["age"]}
    spec = AuditSpec.model_validate(settings | {"dictionary": dictionary, "rules": list(rules)})
    ones = np.ones(len(frame))
    domain = learn_domain(Rows(frame, outcome, ones, ones, np.arange(len(frame))), list(frame), ["job"], spec)
    assert domain.plausibility.pairs
    scorer = Scorer(adapt(fitted), inputs, True, ["0", "1"], ["0", "1"] if positive == "1" else ["1", "0"])
    side = {"threshold": threshold, "adverse": "high"} if positive == "1" else {"threshold": 0.7, "adverse": "low"}
    rule = DecisionRule(**side, threshold_assumed=False, adverse_assumed=False)
    layout = Layout(format=Format(), id=None, text=["job"], numeric=[name for name in frame if name != "job"])
    decider = Decider(scorer, positive, rule, domain, layout)
    return frame, decider, read_levers(decider, spec, frame)


def refused(frame, decider, count):
    scores = decider.score(frame)
    for at in np.flatnonzero(decider.rule.is_adverse(scores) & decider.domain.assess(frame).inside)[:count]:
        yield frame.iloc[[at]], scores[at]


def brute_force(row, frame, decider, like_for_like, jobs):
    """Every allowed set of actions that succeeds, with its cost."""
    now, spread = row.iloc[0], (frame[["pay", "cash", "loan"]] - frame[["pay", "cash", "loan"]].median()).abs().median()
    loans = [*range(4, int(now.loan)), now.loan]
    options = itertools.product(range(int(now.pay), 13), range(13), loans, JOBS if jobs else [now.get("job")])
    tried = pd.DataFrame(options, columns=["pay", "cash", "loan", "job"])
    moved = pd.DataFrame({name: tried[name] != now[name] for name in tried if name in now})
    cost = sum((tried[name] - now[name]).abs() / spread[name] for name in spread.index) + moved.get("job", 0)
    rows = tried.assign(age=now.age, years=np.where(moved.pay, 0, now.years))
    allowed = np.ones(len(rows), dtype=bool)
    if like_for_like:
        rows["loan"] -= rows.cash - now.cash
        allowed = ~(moved.cash & moved.loan) & ((rows.cash - now.cash).abs() <= 6)
        allowed &= rows.loan >= min(4, now.loan)
    rows = rows[list(frame)].astype(frame.dtypes.to_dict())
    good = allowed & ~decider.rule.is_adverse(decider.score(rows)) & decider.domain.assess(rows).inside
    return rows[good], moved[good], cost[good]


@pytest.mark.parametrize(
    ("kind", "like_for_like", "jobs", "rules", "positive"),
    [
        ("xgboost", False, True, [], "1"),
        ("xgboost", True, False, [], "0"),
        ("lightgbm", True, True, [], "1"),
        ("lightgbm", False, False, ["pay + cash <= 17"], "1"),
        ("tree", False, False, [], "0"),
        ("linear", True, False, [], "1"),
    ],
)
def test_each_piece_of_advice_is_the_cheapest_that_brute_force_finds(kind, like_for_like, jobs, rules, positive):
    cash = {"changeable": True, "change": LIKE_FOR_LIKE if like_for_like else {}}
    dictionary = DICTIONARY | {"cash": cash, "job": {"changeable": jobs}}
    if positive == "0":
        dictionary["loan"] = dictionary["loan"] | {"direction": "decreasing"}
    frame, decider, levers = set_up(kind, len(kind) + jobs, dictionary, rules, positive)
    adviser, searches = Adviser(decider, levers), []
    for row, score in refused(frame, decider, 15):
        search, advice = adviser.advise(row, score)
        rows, moved, cost = brute_force(row, frame, decider, like_for_like, jobs)
        searches.append(search)
        assert search == ("smallest" if len(rows) else "none_exists")
        for each in advice:
            changed = row.assign(**each.changes)
            assert (rows == changed.iloc[0]).all(axis=1).any()
            assert each.score == pytest.approx(decider.score(changed)[0], abs=1e-12)
            assert each.cost == pytest.approx(cost.min())
            different = ~moved[each.actions].all(axis=1)
            moved, cost = moved[different], cost[different]
        assert len(advice) == 3 or cost.empty
    assert "smallest" in searches


def test_a_raise_that_only_works_with_seniority_kept_is_never_advised():
    frame, decider, with_effect = set_up("xgboost", dictionary={"pay": DICTIONARY["pay"]})
    naive = Adviser(decider, set_up("xgboost", dictionary={"pay": {"changeable": "increase"}})[2])
    careful, withheld = Adviser(decider, with_effect), 0
    for row, score in refused(frame, decider, 25):
        search, advice = careful.advise(row, score)
        assert all(row.assign(**each.changes).years.iloc[0] == 0 for each in advice)
        withheld += search == "none_exists" and bool(naive.advise(row, score)[1])
    assert withheld >= 3


def test_an_unfinished_search_never_claims_to_be_complete(monkeypatch):
    monkeypatch.setattr(scanning, "EXHAUSTIVE_POINTS", 0)
    frame, decider, levers = set_up("xgboost")
    for row, score in refused(frame, decider, 4):
        search, advice = Adviser(decider, levers, boxes=1).advise(row, score)
        best = Adviser(decider, levers).advise(row, score)[1]
        assert search == ("found" if best else "ran_out")
        assert [each.cost for each in advice[:1]] == pytest.approx([each.cost for each in best[:1]])

    frame, decider, levers = set_up("linear", threshold=1e-9)
    assert Adviser(decider, levers).advise(*next(refused(frame, decider, 1))) == ("ran_out", [])


def test_a_protected_attribute_is_no_lever_and_no_effect():
    frame, decider, levers = set_up("linear", dictionary={"age": {"changeable": True}})
    assert Adviser(decider, levers).advise(*next(refused(frame, decider, 1))) == ("nothing_changeable", [])
    with pytest.raises(ValueError, match="cannot alter 'age'"):
        set_up("linear", dictionary={"pay": {"change": {"effects": [{"column": "age", "per_unit": 1}]}}})


def test_codes_and_effects_obey_the_declared_way_and_limits():
    frame, decider, _ = set_up("lightgbm")

    def moves(dictionary, rows=frame, decider=decider, **person):
        settings = {"name": "x", "task": "binary", "data": {"path": "x", "target": "y"}, "dictionary": dictionary}
        levers = read_levers(decider, AuditSpec.model_validate(settings), rows)
        (axis,) = axes_of(levers, rows.iloc[0].to_dict() | person)
        return {name: set(values) for name, values in axis.columns.items()}

    paying_down = {"cash": {"changeable": "increase", "change": LIKE_FOR_LIKE}, "loan": {"range": [4, None]}}
    assert moves(paying_down, cash=2.0, loan=6.0) == {"cash": {2, 3, 4}, "loan": {4, 5, 6}}
    with pytest.raises(InputError, match="no order"):
        moves({"job": {"changeable": "increase"}})

    codes = list("123456")
    inputs = [each.model_copy(update={"categories": codes}) for each in decider.domain.inputs if each.name == "job"]
    coded = replace(decider, domain=decider.domain.model_copy(update={"inputs": inputs}))
    rows = frame.assign(job=np.resize(codes, len(frame)))
    for entry, expected in [
        ({"changeable": "decrease", "change": {"within": [2, None]}}, "234"),
        ({"changeable": "increase", "change": {"most": 1}}, "45"),
        ({"changeable": True}, "123456"),
    ]:
        assert moves({"job": entry}, rows, coded, job="4") == {"job": set(expected)}
