import json
import re

import numpy as np
import pandas as pd
import pytest

from governance.domain import guard
from governance.domain.guard import Domain
from governance.records import canonical_json
from tests.domain.cases import FILES, generated, public, rejected, shuffled
from tests.support import loans

KEYS = {
    "rules": ["arrears < age"],
    "geo": {"latitude": "lat", "longitude": "lon"},
    "dictionary": {"debt": {"range": [0, 1.2]}},
}


def related_loans(rows=4000):
    frame, random = loans(rows), np.random.default_rng(1)
    return frame.assign(
        tax=(frame.income * random.normal(0.3, 0.01, rows)).round(2),
        age=random.integers(3, 80, rows) + frame.arrears,
        lat=random.uniform(39.5, 41, rows).round(5),
        lon=random.uniform(-5, -3, rows).round(5),
    )


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("domain"), related_loans(), **KEYS)


@pytest.mark.parametrize(
    ("change", "reason", "detail"),
    [
        ({"income": 1e7}, "out of range", "income"),
        ({"income": -1}, "out of range", "income"),
        ({"debt": 1.2001}, "out of range", "debt"),
        ({"job": "pilot"}, "unseen category", "job"),
        ({"arrears": 4, "age": 4}, "rule broken", "arrears < age"),
        ({"lat": 39.0, "lon": 1.0}, "in water", "lat, lon"),
        ({"lat": 0.0, "lon": 0.0}, "in water", "lat, lon"),
        ({"lat": 140.0}, "out of range", "lat, lon"),
        (dict.fromkeys(["income", "debt", "tax", "job", "age"]), "mostly missing", None),
        ({"income": 20_000, "tax": 20_000}, "implausible combination", "income, tax"),
    ],
)
def test_every_violation_is_rejected_with_its_reason(learnt, change, reason, detail):
    domain, dataset = learnt
    frame = dataset.test.frame[domain.assess(dataset.test.frame).inside]
    assessment = domain.assess(frame.assign(**change))
    assert set(assessment.reasons()) == {reason}
    assert set(assessment.details().dropna()) == {detail} - {None}


def test_one_gap_or_another_spelling_stays_inside(learnt):
    domain, dataset = learnt
    frame = dataset.test.frame[domain.assess(dataset.test.frame).inside]
    assert len(frame) > 0.97 * len(dataset.test)
    assert domain.assess(frame.assign(job=frame.job.str.upper())).inside.all()
    assert domain.assess(frame.assign(tax=np.nan)).inside.mean() > 0.99


def test_a_verdict_depends_on_its_row_alone(learnt, monkeypatch):
    domain, dataset = learnt
    frame = shuffled(dataset.test.frame)
    whole = domain.assess(frame).reasons()
    monkeypatch.setattr(guard, "CHUNK_CELLS", 16 * 77)
    assert whole.nunique() > 1
    assert domain.assess(frame[::-1]).reasons()[::-1].reset_index(drop=True).equals(whole)
    assert not len(domain.assess(frame[:0]).inside)


def test_the_stored_form_is_repeatable_and_gives_the_same_verdicts(learnt, tmp_path):
    domain, dataset = learnt
    stored, frame = canonical_json(domain), shuffled(dataset.test.frame)
    assert canonical_json(generated(tmp_path, related_loans(), **KEYS)[0]) == stored
    assert Domain.model_validate(json.loads(stored)).assess(frame).details().equals(domain.assess(frame).details())


def test_the_stored_form_holds_no_value_of_one_person(tmp_path):
    frame = related_loans()
    frame.loc[:2, "job"] = "astronaut"
    frame[["income", "tax"]] += 0.001
    stored = canonical_json(generated(tmp_path, frame)[0]).decode()
    assert "astronaut" not in stored and "clerk" in stored
    assert not set(map(float, re.findall(r"\d+\.\d+", stored))) & {*frame.income, *frame.tax}


def test_unrelated_columns_have_no_implausible_combinations(tmp_path):
    domain, dataset = generated(tmp_path, loans())
    assert not domain.assess(shuffled(dataset.test.frame)).because("implausible combination").any()


def test_free_text_accepts_new_labels(tmp_path):
    frame = loans(1000)
    domain, dataset = generated(tmp_path, frame.assign(job=frame.job.where(frame.index % 2 == 0, frame.id)))
    assert not domain.assess(dataset.test.frame).because("unseen category").any()


def test_many_columns_do_not_push_new_rows_out_of_range(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 200))).add_prefix("x")
    domain, dataset = generated(tmp_path, frame.assign(default=frame.index % 2))
    train, test = (rows.frame[dataset.features] for rows in (dataset.train, dataset.test))
    assert ((test < train.min()) | (test > train.max())).any(axis=1).mean() > 0.4
    assert domain.assess(test).inside.mean() > 0.96
    assert not domain.assess(test.assign(x7=12.0)).inside.any()


@pytest.mark.parametrize("name", FILES)
def test_public_data_is_told_from_its_shuffle(shared, name):
    domain, dataset = public(shared / "data", name)
    real, made_up = rejected(domain, dataset.test.frame)
    assert real <= 0.015
    assert made_up >= 0.9
