"""The examples of conditional and causal values, against what is known about their data."""

import runpy

import numpy as np
import pandas as pd
import pytest
import yaml

from governance.starters import mortgages
from tests.checks.known_models import tables
from tests.support import ROOT, analyse, pdf_text, run

DEMO = yaml.safe_load((ROOT / "templates/demo.yaml").read_text())
# What a year of seniority does to the log-odds, all of it through the salary.
PER_YEAR = mortgages.RAISE_PER_YEAR * mortgages.LOG_ODDS_PER_EURO_OF_SALARY


def demo(folder, method, fitted=None):
    keys = {key: DEMO[key] for key in ("geo", "causal")}
    keys["dictionary"] = {name: {"direction": entry.get("direction")} for name, entry in DEMO["dictionary"].items()}
    data = {"target": "defaulted", "id": "application", "exclude": ["age"]}
    attribution = {"method": method, "budget": 1}
    return analyse(folder, mortgages.generate_mortgages(), fitted=fitted, data=data, attribution=attribution, **keys)


def as_generated(rows):
    """The part of the generator's log-odds that concerns salary and seniority."""
    return mortgages.LOG_ODDS_PER_EURO_OF_SALARY * rows.salary


def credit_of(audit):
    """The contributions of seniority and salary, and the rows that they belong to."""
    found = audit.audited.attributions
    rows = found.explained.rows.frame
    return pd.DataFrame(found.values[:, :, 0], rows.index, list(found.players))[["seniority", "salary"]], rows


@pytest.mark.slow
@pytest.mark.parametrize("fitted", [as_generated, None], ids=["generator", "xgboost"])
def test_the_demo_moves_credit_from_salary_to_seniority(tmp_path, fitted):
    usual, everyone = credit_of(demo(tmp_path, "interventional", fitted))
    # Boosting shrinks the salary's effect, and only what the model has learnt can move.
    learnt = mortgages.RAISE_PER_YEAR * np.polyfit(everyone.salary, usual.salary, 1)[0]
    expected = PER_YEAR if fitted else learnt
    for method, part in {"asymmetric": 1, "causal": 0.5}.items():
        ordered, rows = credit_of(demo(tmp_path, method, fitted))
        moved = np.polyfit(rows.seniority, ordered - usual.loc[rows.index], 1)[0]
        assert moved == pytest.approx([part * expected, -part * expected], rel=0.05)


@pytest.mark.slow
def test_the_demos_card_shows_that_move(tmp_path):
    credit = tables(demo(tmp_path, "interventional").judge("explanation.dependence"))["Who gets the credit"]
    (usual, _, asymmetric, causal), salary = credit["seniority"], credit["salary"]
    assert usual + 0.03 < causal < asymmetric - 0.03
    assert salary[0] > salary[3] > salary[2]


@pytest.mark.slow
def test_low_limits_and_long_delays_push_toward_default(shared, tmp_path):
    data = shared / "data/credit-card/credit.csv"
    evidence = run(ROOT / "examples/credit-card-study.yaml", data=data, workspace=tmp_path)
    customers, values = pd.read_csv(data).set_index("ID"), pd.read_parquet(evidence.files.attributions).set_index("ID")
    assert (evidence.attribution.method, len(values)) == ("ctree", 30_000)
    assert evidence.verdict in ("pass", "warn")
    assert (values.LIMIT_BAL[customers.LIMIT_BAL <= 30_000] > 0).mean() > 0.9
    assert (values.LIMIT_BAL[customers.LIMIT_BAL >= 300_000] < 0).mean() > 0.9
    for delay in ("PAY_0", "PAY_2", "PAY_3"):
        assert (values[delay][customers[delay] >= 2] > 0).mean() > 0.95
        assert values[delay][customers[delay] <= 0].mean() < 0
    assert "How each input moves the score" in pdf_text(evidence.files.card)


@pytest.mark.slow
def test_four_customers_are_drawn(shared, tmp_path):
    main = runpy.run_path(str(ROOT / "examples/four_customers.py"))["main"]
    explanation = main(shared / "data/credit-card/credit.csv", tmp_path)
    assert len(list(tmp_path.glob("*.png"))) == 4
    assert (np.diff(explanation.values.sum(axis=1)) > 0).all()
    assert explanation.feature_names[explanation.values[-1].argmax()] == "PAY_0"


@pytest.mark.slow
def test_the_month_acts_on_bike_rentals_through_the_weather(shared, tmp_path):
    evidence = run(ROOT / "examples/bike.yaml", data=shared / "data/bike/day.csv", workspace=tmp_path)
    assert (evidence.attribution.rows, evidence.verdict in ("pass", "warn")) == (731, True)
    effects = next(each for each in evidence.attribution.exhibits if each.title == "Direct and indirect effects")
    by_input = {row[0]: row[1:] for row in effects.rows}
    assert by_input["Month"][1] > by_input["Month"][0]
    assert by_input["Wind speed"][1] < by_input["Wind speed"][0] / 3
    assert "declared, not proven" in pdf_text(evidence.files.card)
