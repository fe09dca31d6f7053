"""The examples on the real files, with their figures recomputed by other libraries and read from the PDF."""

import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, selection_rate
from sklearn import metrics

from tests.support import ROOT, pdf_text, run


def audited(example, data, tmp_path, **reading):
    """The evidence, the card's text, and the test rows as pandas reads them, with their scores."""
    evidence = run(ROOT / "examples" / example, data=data, workspace=tmp_path)
    frame = pd.read_csv(data, **reading).join(pd.read_parquet(evidence.files.scores)[["split", "score"]])
    assert evidence.data.rows == len(pd.read_parquet(evidence.files.attributions)) == len(frame)
    assert evidence.verdict in ("pass", "warn")
    return evidence, pdf_text(evidence.files.card), frame[frame.split == "test"]


def check_classifier(evidence, text, truth, score):
    false_positives, true_positives, _ = metrics.roc_curve(truth, score)
    expected = {
        "auc": ("AUC", metrics.roc_auc_score(truth, score)),
        "gini": ("Gini", 2 * metrics.roc_auc_score(truth, score) - 1),
        "ks": ("KS", (true_positives - false_positives).max()),
        "brier": ("", metrics.brier_score_loss(truth, score)),
        "log_loss": ("", metrics.log_loss(truth, score)),
    }
    for name, (label, value) in expected.items():
        assert evidence.metrics[name].value == pytest.approx(value)
        assert f"{label} {value:.3f}" in text


def check_groups(text, favourable, groups, reference):
    rates = MetricFrame(
        metrics=selection_rate, y_true=favourable, y_pred=favourable, sensitive_features=groups
    ).by_group
    for name, rate in rates.items():
        label = f"{name} (reference)" if name == reference else name
        start = text.index(f"{label} {(groups == name).sum():,} {rate:.1%}")
        assert name == reference or f" {rate / rates[reference]:.2f} " in text[start : start + 110]


def test_credit_cards(shared, tmp_path):
    evidence, text, test = audited("credit-card.yaml", shared / "data/credit-card/credit.csv", tmp_path)
    assert evidence.metrics["auc"].value >= 0.76
    assert not {"SEX", "AGE", "MARRIAGE", "ID"} & set(evidence.model.features)
    check_classifier(evidence, text, test.default_payment_next_month, test.score)
    check_groups(text, test.score < 0.3, test.SEX.map({1: "Male", 2: "Female"}), "Male")
    contract = next(each for each in evidence.findings if each.code == "data.contract")
    assert (contract.status, contract.columns) == ("warn", ["EDUCATION", "MARRIAGE"])
    assert "345 rows" in contract.message


@pytest.mark.slow
def test_adult(shared, tmp_path):
    names = [*"abcdefgh", "race", "sex", *"ijkl", "income"]
    evidence, text, test = audited(
        "adult.yaml", shared / "data/adult/adult.data", tmp_path, names=names, skipinitialspace=True
    )
    assert evidence.metrics["auc"].value >= 0.92
    assert evidence.model.library == "LightGBM"
    check_classifier(evidence, text, test.income == ">50K", test.score)
    check_groups(text, test.score >= 0.5, test.sex, "Male")
    check_groups(text, test.score >= 0.5, test.race, "White")
    assert any(
        each.code == "fairness.disparity" and each.status == "warn" and each.columns == ["sex"]
        for each in evidence.findings
    )
    assert any(
        each.code == "fairness.proxy" and {"sex", "relationship"} <= set(each.columns) for each in evidence.findings
    )


@pytest.mark.slow
def test_california(shared, tmp_path):
    evidence, text, test = audited("california.yaml", shared / "data/california/housing.csv", tmp_path)
    truth = test.median_house_value
    assert evidence.metrics["r2"].value == pytest.approx(metrics.r2_score(truth, test.score))
    assert evidence.metrics["r2"].value >= 0.80
    assert f"R² {metrics.r2_score(truth, test.score):.3f}" in text
    assert f"RMSE {metrics.root_mean_squared_error(truth, test.score):,.0f}" in text
    assert f"MAE {metrics.mean_absolute_error(truth, test.score):,.0f}" in text
    assert "location" in pd.read_parquet(evidence.files.attributions)
    assert any(each.kind == "map" for check in evidence.checks for each in check.exhibits)
