import numpy as np
import pandas as pd
import pytest

from governance.data.groups import AGE_BANDS, learn_grouping
from governance.errors import InputError
from governance.spec.audit import AuditSpec


def learn(name, values, **declared):
    spec = AuditSpec(name="a", task="binary", data={"path": "a.csv", "target": "y"}, protected={name: declared})
    frame = pd.DataFrame({name: values})
    grouping = learn_grouping(name, frame, spec)
    return grouping, grouping.assign(frame)


@pytest.mark.parametrize("name", ["age", "AGE", "applicant_age", "ApplicantAge", "AGE_YEARS"])
def test_ages_get_their_own_bands(name):
    grouping, groups = learn(name, np.arange(18, 80))
    assert grouping.edges == AGE_BANDS
    assert list(groups.iloc[[6, 7, 43, 44]]) == ["Under 25", "25 to under 35", "50 to under 62", "62 and over"]


@pytest.mark.parametrize("name", ["mortgage", "MORTGAGE", "agency"])
def test_other_numbers_get_quartiles(name):
    assert learn(name, np.arange(101))[0].edges == [25, 50, 75]


def test_blanks_and_undeclared_codes_are_groups_too():
    _, groups = learn("sex", [1, 2, np.nan, 9], labels={"1": "Male", "2": "Female"})
    assert list(groups) == ["Male", "Female", "Unknown", "Code 9"]


def test_a_misspelt_reference_is_refused():
    with pytest.raises(InputError, match="Female"):
        learn("sex", ["Male", "Female"], reference="Femal")
