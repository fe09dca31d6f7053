import random

import pytest

from governance.errors import InputError
from governance.spec.audit import read_audit
from tests.support import ROOT

MINIMAL = "name: loans\ntask: binary\ndata: {path: loans.csv, target: default}\n"


def read(tmp_path, text, **options):
    (tmp_path / "audit.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_audit(tmp_path / "audit.yaml", **options)


def test_four_keys_are_enough_and_paths_follow_the_file(tmp_path):
    spec = read(tmp_path, MINIMAL + "policy: strict.yaml\nmodel:\n")
    assert (spec.data.path, spec.policy) == (tmp_path / "loans.csv", tmp_path / "strict.yaml")
    assert spec.model.trainer == "xgboost"


def test_data_option_replaces_the_path_as_given(tmp_path):
    assert read(tmp_path, MINIMAL, data=tmp_path.parent / "other.csv").data.path == tmp_path.parent / "other.csv"


@pytest.mark.parametrize(
    ("typed", "meant"), [("no", "no"), ("yes", "yes"), ("1", "1"), ("true", "True"), ('">50K"', ">50K")]
)
def test_labels_stay_text(tmp_path, typed, meant):
    spec = read(tmp_path, f"name: a\ntask: binary\ndata: {{path: a.csv, target: y, positive: {typed}}}")
    assert spec.data.positive == meant


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = MINIMAL + "declarations: {owner: Kreditprüfung, since: 2027-01-31}\n"
    assert read(tmp_path, text.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + "protectd: [sex]", "unknown key 'protectd'. Did you mean 'protected'"),
        (MINIMAL + "dictionary: {age: {lable: Age}}", "in 'dictionary.age': unknown key 'lable'. Did you mean 'label'"),
        (MINIMAL + "trust_model_code: true", "unknown key 'trust_model_code'"),
        (MINIMAL + "task: regression", "line 4: not valid YAML"),
        (MINIMAL + "model: {train: xgboost, path: m.json}", "'train' and 'path' are both set"),
        (MINIMAL + "model: {train: catboost}", "in 'model.train': should be 'xgboost', 'lightgbm' or 'linear'"),
        (MINIMAL + "decision: {threshold: 30}", "between 0 and 1"),
        (MINIMAL + "attribution: {method: causal}", "needs 'causal.ordering'"),
        (MINIMAL.replace("default}", "default, exposure: years}"), "needs 'task: regression'"),
        (MINIMAL.replace("default}", "default, features: [default]}"), "cannot be in 'data.features'"),
        (MINIMAL.replace("loans\n", "../loans\n"), "in 'name'"),
        ("name: loans\ntask: binary\ndata: {path: loans.csv}", "'data.target' is required"),
        ("", "'name' is required"),
        ("just words", "expected keys and values"),
    ],
)
def test_mistakes_name_the_key(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_garbled_audit_file_is_read_or_refused_but_never_crashes(tmp_path):
    text, chance = (ROOT / "examples" / "adult.yaml").read_text(), random.Random(0)
    refused = 0
    for _ in range(150):
        at = chance.randrange(len(text))
        try:
            read(
                tmp_path,
                text[:at]
                + chance.choice([*":[]{}&*!|>%@`'\"\t\n?-,\0", "", "? [", "<<: "])
                + text[at + chance.randrange(9) :],
            )
        except InputError:
            refused += 1
    assert 30 < refused < 150
