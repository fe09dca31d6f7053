import re

import pytest

from governance.checks.catalogue import built_in_checks
from governance.errors import InputError
from governance.records import digest
from governance.spec.policy import Limit, Rule, read_policy

DEFAULTS = {
    "fairness.disparity": Rule(alarm="warn", limits={"ratio": Limit(value=0.8, meaning="Ratio", origin="convention")})
}


def read(tmp_path, text):
    (tmp_path / "policy.yaml").write_text(text)
    return read_policy(tmp_path / "policy.yaml", DEFAULTS)


def test_a_change_shows_in_the_rule_its_origin_and_the_hash(tmp_path):
    policy = read(tmp_path, "checks: {fairness.disparity: {alarm: fail, limits: {ratio: 0.9}}}")
    rule = policy.rules["fairness.disparity"]
    assert (rule.alarm, rule.limits["ratio"].value, rule.limits["ratio"].origin) == ("fail", 0.9, "own policy")
    assert digest(policy) != digest(read_policy(None, DEFAULTS)) == digest(read(tmp_path, "# nothing"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("checks: {fairness.disparty: {}}", "Did you mean 'fairness.disparity'"),
        ("checks: {fairness.disparity: {limits: {rato: 0.9}}}", "The limits are: ratio"),
        ("checks: {fairness.disparity: {limits: {ratio: 80}}}", "between 0 and 1"),
    ],
)
def test_a_mistake_never_loosens_the_policy(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_each_limit_that_reads_as_a_minimum_is_marked_as_a_floor():
    limits = [limit for check in built_in_checks() for limit in check.rule.limits.values()]
    minimums = [limit for limit in limits if re.search(r"(^|, the )(lowest|least|smallest)", limit.meaning.lower())]
    assert len(minimums) > 5
    assert [limit.meaning for limit in minimums if not limit.floor] == []
