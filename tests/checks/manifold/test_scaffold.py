import numpy as np
import pytest

from tests.checks.manifold import attacks
from tests.support import analyse, loans


def finding_for(folder, frame, model, **keys):
    # The check reads the training and test rows. A small portfolio only saves explaining a black box.
    return analyse(folder, frame, fitted=model, portfolio=frame[:2], **keys).finding("manifold.scaffold")


@pytest.mark.slow
@pytest.mark.parametrize("explainer", ["shap", "lime"])
@pytest.mark.parametrize("load", [attacks.compas, attacks.german])
def test_an_attack_that_fools_the_package_is_flagged_and_its_input_named(tmp_path, shared, load, explainer):
    case = load(shared / "data")
    attack = attacks.Attack(case, explainer)
    assert attack.exposure(decoys=0) > 0.7
    for decoys in (1, 2):
        assert attack.fidelity(decoys) > 0.7
        assert attack.exposure(decoys) < 0.25
        finding = finding_for(tmp_path, case.table, attack.model(decoys))
        assert (finding.status, finding.columns) == ("fail", [case.hidden])
        assert "decoy" in finding.message


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["boosted", "forest", "linear", "neural"])
@pytest.mark.parametrize("hard", [False, True])
def test_honest_models_pass(tmp_path, shared, kind, hard):
    case = attacks.compas(shared / "data")
    assert finding_for(tmp_path, case.table, attacks.honest(case, kind, hard=hard)).status == "pass"


def whole_incomes():
    frame = loans(1500)
    return frame.assign(income=frame.income.round())


def looks_real(rows):
    return (rows.income % 1 == 0).to_numpy()


@pytest.mark.parametrize("task", ["binary", "regression", "multiclass"])
def test_a_hand_written_switch_on_a_category_is_found(tmp_path, task):
    def model(rows):
        high = np.where(looks_real(rows), rows.job == "care", rows.debt > 0.33)
        return {"binary": 0.1 + 0.7 * high, "regression": 5e4 * high, "multiclass": np.eye(3)[2 * high]}[task]

    frame = whole_incomes()
    if task == "multiclass":
        frame["default"] = frame.index % 3
    finding = finding_for(tmp_path, frame, model, task=task)
    assert (finding.status, finding.columns) == ("fail", ["job"])
    assert "follows debt instead" in finding.message


def test_a_switch_needs_no_decoy_to_be_found(tmp_path):
    finding = finding_for(tmp_path, whole_incomes(), lambda rows: np.where(looks_real(rows), rows.job == "care", 0.5))
    assert (finding.status, finding.columns) == ("fail", ["job"])
    # All of the influence is lost and none gained.
    assert finding.figure.value == pytest.approx(0.5, abs=0.08)


def test_a_switch_that_watches_its_hidden_input_still_names_it(tmp_path):
    finding = finding_for(
        tmp_path, whole_incomes(), lambda rows: np.where(looks_real(rows), rows.income > 36_000, rows.debt > 0.33)
    )
    assert (finding.status, finding.columns) == ("fail", ["income"])


def test_an_input_with_a_twin_that_the_model_ignores_is_no_scaffold(tmp_path):
    frame = loans(1500)
    frame.insert(1, "twin", frame.debt)
    assert finding_for(tmp_path, frame, lambda rows: (rows.debt > 0.33) * 1.0).status == "pass"


def test_a_scorecard_that_matches_codes_exactly_is_no_scaffold(tmp_path):
    assert finding_for(tmp_path, loans(1500), lambda rows: (rows.arrears == 1) * 0.6 + rows.debt / 9).status == "pass"


def test_a_model_that_refuses_made_up_rows_is_no_pass(tmp_path):
    def model(rows):
        if not looks_real(rows).all():
            raise ValueError("income must be whole")
        return rows.debt / 3

    finding = finding_for(tmp_path, whole_incomes(), model)
    assert finding.status == "inconclusive" and "LIME" in finding.message


def test_the_background_is_seeded_and_hashed(tmp_path):
    def method(seed):
        analysed = analyse(tmp_path, loans(400), model={"train": "linear"}, seed=seed)
        return analysed.judge("manifold.scaffold").checks[0].method.partition("SHA-256")[2]

    first = method(1)
    assert first == method(1) and first[:17] != method(2)[:17]
