import numpy as np

from governance.data.contract import draw_contract
from governance.data.dataset import load_dataset
from governance.data.validation import validate
from governance.records import canonical_json
from governance.spec.audit import read_audit
from tests.support import loans, write_audit


def test_great_expectations_counts_what_was_planted(tmp_path):
    frame = loans(400)
    frame.loc[:2, "job"] = "astronaut"
    dictionary = {"arrears": {"range": [0, 12]}, "sex": {"values": ["F", "M"]}}
    spec = read_audit(write_audit(tmp_path, frame, dictionary=dictionary))
    dataset = load_dataset(spec)
    contract = draw_contract(dataset, spec)

    later = dataset.train.frame[dataset.train.frame.job != "astronaut"].iloc[:100].copy()
    later.iloc[:3, later.columns.get_loc("income")] = 1e9
    later.iloc[:5, later.columns.get_loc("debt")] = np.nan
    later.iloc[:7, later.columns.get_loc("job")] = "pilot"
    later.iloc[:2, later.columns.get_loc("sex")] = ["x", " f"]
    broken = {
        (each.clause.column, each.clause.rule): each.broken for each in validate(later, contract.clauses) if each.broken
    }
    assert broken == {("income", "range"): 3, ("debt", "present"): 5, ("job", "values"): 7, ("sex", "values"): 1}

    stored = canonical_json(contract).decode()
    assert "astronaut" not in stored
    assert str(dataset.train.frame.income.max()) not in stored
