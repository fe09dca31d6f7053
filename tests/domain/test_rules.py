import numpy as np
import pandas as pd
import pytest

from governance.domain.rules import parse_rule
from governance.errors import InputError
from tests.support import loans, taken_in, write_audit

FRAME = pd.DataFrame(
    {
        "age": [30, 20, np.nan, 40],
        "years employed": [5, 25, 5, 40],
        "job": pd.array(["Clerk", "retired", None, "care"], dtype="str"),
        "a": [1, 0, 1, 1],
        "b": [0, 0, 1, np.nan],
        "part": [0.1 + 0.2, 0.3, 0.31, 0],
        "opened": pd.to_datetime(["2020-01-01", "2021-01-01", None, "2020-01-01"]),
        "closed": pd.to_datetime(["2020-01-31", "2020-01-01", None, "2020-01-02"]),
    }
)


@pytest.mark.parametrize(
    ("rule", "broken"),
    [
        ("`years employed` < age", [1, 3]),
        ("0 <= `years employed` <= age - 16", [1, 3]),
        ("job != 'RETIRED' or age >= 60", [1]),
        ("job in ['clerk', 'care']", [1]),
        ("a not in [0, -1]", [1]),
        ("one_hot(a, b)", [1, 2]),
        ("part <= 0.3", [2]),
        ("not missing(age)", [2]),
        ("age > 25 and a == 0", [0, 1, 2, 3]),
        ("age / a < 35", [3]),
        ("abs(-age) >= max(a, 25) * min(1, 2)", [1]),
        ("sum(a, b) == 1", [1, 2]),
        ("closed - opened >= 30", [1, 3]),
    ],
)
def test_the_rows_that_break_a_rule(rule, broken):
    assert np.flatnonzero(parse_rule(rule).broken(FRAME)).tolist() == broken


def test_random_rules_agree_with_pandas():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(-3, 4, (200, 3)), columns=list("xyz"))

    def comparison():
        a, b, c = random.choice(list("xyz"), 3)
        return f"{a} {random.choice(list('+-*'))} {b} {random.choice(['<', '<=', '==', '!=', '>=', '>'])} {c}"

    for _ in range(40):
        rule = f"({comparison()}) {random.choice(['and', 'or'])} not ({comparison()})"
        assert (parse_rule(rule).broken(frame) == ~frame.eval(rule)).all(), rule


@pytest.mark.parametrize(
    "rule",
    [
        *("age.real > 0", "age[0] > 1", "age ** 2 > 1", "(lambda: age)() > 1", "[x for x in age] == 1", "age"),
        *("age = 3", "", "1 < 2", "age is None", "age < 'x'", "age > 1\0", "age in job", "age < 1e999"),
        "-" * 5000 + "age > 1",
        "age" + " + age" * 500 + " > 1",
    ],
    ids=lambda rule: rule[:20].replace("\0", ""),
)
def test_anything_outside_the_language_is_refused(rule):
    with pytest.raises(InputError, match="'rules'"):
        parse_rule(rule)


def test_a_rule_never_runs(tmp_path):
    with pytest.raises(InputError):
        parse_rule(f"open('{tmp_path / 'made'}', 'w') != age")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("incme > 0", "Did you mean 'income'"),
        ("job > 3", "needs numbers in 'job'"),
        ("default < 2", "names the target"),
    ],
)
def test_a_bad_rule_is_refused_at_intake(tmp_path, rule, message):
    with pytest.raises(InputError, match=message), taken_in(write_audit(tmp_path, loans(200), rules=[rule])):
        pass


def test_a_rule_reaches_a_column_that_is_no_input_in_every_file(tmp_path):
    frame = loans(200).assign(age=40.5)
    keys = {"data": {"features": ["income", "debt"]}, "rules": ["arrears < age"]}
    with taken_in(write_audit(tmp_path, frame, portfolio=frame, **keys)) as intake:
        assert intake.dataset.portfolio.frame.age.sum() == 200 * 40.5
    lacking = write_audit(tmp_path, frame, portfolio=frame.drop(columns="age"), **keys)
    with pytest.raises(InputError, match=r"portfolio.parquet has no column 'age', named in 'rules'"), taken_in(lacking):
        pass
