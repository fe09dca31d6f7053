import numpy as np
import pandas as pd
import pytest

from governance.checks.fairness.partition import Disclosure, Partition
from governance.data.rows import Rows


def partition(sizes, person=None):
    group = np.repeat(np.arange(len(sizes)), sizes)
    ones = np.ones(len(group))
    rows = Rows(
        pd.DataFrame(index=range(len(group))), ones, ones, ones, np.arange(len(group)) if person is None else person
    )
    return Partition("c", "c", rows, [f"g{each}" for each in range(len(sizes))], group, int(np.argmax(sizes)))


@pytest.mark.parametrize("seed", range(30))
def test_no_published_group_or_cell_is_small_and_all_add_up(seed):
    random = np.random.default_rng(seed)
    sizes = [200, *random.choice([1, 3, 9, 10, 18, 60], random.integers(1, 6))]
    outcome = (random.random(sum(sizes)) < 0.3).astype(int)
    groups = partition(sizes).publishable()
    cells = pd.crosstab(groups.publishable(outcome).group, outcome).to_numpy()
    assert np.bincount(groups.group).min() >= 10
    assert cells[cells > 0].min() >= 10
    assert cells.sum() == sum(sizes)
    assert not any(f"g{each}" in name for name in groups.names for each, size in enumerate(sizes) if size < 10)


def test_a_lone_small_group_takes_the_next_smallest_with_it():
    groups = partition([500, 40, 3]).publishable()
    assert dict(zip(groups.names, np.bincount(groups.group), strict=True)) == {"g0": 500, "g1 and smaller groups": 43}


def test_many_rows_of_few_people_are_a_small_group():
    person = np.concatenate([np.arange(100), 100 + np.arange(50) % 4])
    assert len(partition([100, 50], person).publishable()) == 1


def test_a_set_is_refused_if_it_leaves_a_small_remainder():
    disclosure, row = Disclosure(partition([100]).rows), np.arange(100)
    assert disclosure.admit(row < 50)
    assert not disclosure.admit(row < 45)
    assert disclosure.admit(row < 40)
