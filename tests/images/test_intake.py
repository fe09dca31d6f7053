import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.special import softmax
from sklearn import metrics

from governance.errors import InputError
from governance.images.summary import summarise_pictures
from governance.pipeline import analysis
from tests.images.scenes import SIDE, analysed, features, save_linear, scenes, trained, write_scenes
from tests.support import ROOT


def test_accuracy_and_groups_come_from_the_tabular_checks(tmp_path):
    def mislabelled_in_the_north(table):
        region = np.where(table.index % 4 < 2, "north", "south")
        wrong = (region == "north") & (table.index < 100)
        return table.assign(
            region=region, label=table.label.mask(wrong, table.label.map({"dent": "Rust", "rust": "DENT"}))
        )

    keys = {"protected": ["region"], "data": {"positive": "dent"}, "decision": {"threshold": 0.5}}
    audit = analysed(write_scenes(tmp_path, 240, 0.5, change=mislabelled_in_the_north, **keys))
    truth = pd.read_csv(tmp_path / "labels.csv").label.str.lower() == "dent"
    score = trained(0.5).predict_proba(features(scenes(240, 0.5, seed=2)[0]))[:, 0]
    found = audit.judge("performance.discrimination").metrics
    assert found["auc"].value == pytest.approx(metrics.roc_auc_score(truth, score), abs=1e-3)
    assert found["brier"].value == pytest.approx(metrics.brier_score_loss(truth, score), abs=1e-5)
    assert audit.finding("fairness.error-rates").status == "warn"
    assert audit.finding("performance.calibration").status == "warn"
    assert "error" not in {each.status for each in analysis.run_checks(audit.intake, audit.audited).findings}


def test_accuracy_counts_the_model_s_classes_that_no_picture_is_labelled_with(tmp_path):
    classes = ["dent", "rust", *(f"other {number}" for number in range(38))]
    audit_file = write_scenes(tmp_path, 60, model={"path": "wide.onnx", "classes": classes})
    weights = np.random.default_rng(0).normal(size=(SIDE * SIDE * 3, 40)) / 30
    pixels, labels, _ = scenes(60, 1.0, seed=2)
    flat = (pixels / 255 - 0.5).reshape(60, -1)
    weights[:, 1] = flat[labels == 1].mean(axis=0) / 100
    save_linear(tmp_path / "wide.onnx", weights, ["n", SIDE, SIDE, 3])
    expected, audit = softmax(flat @ weights, axis=1), analysed(audit_file)
    found = audit.judge("performance.discrimination").metrics
    assert 0 < found["accuracy"].value < 1
    assert found["accuracy"].value == pytest.approx(np.mean(expected.argmax(axis=1) == labels))
    assert found["log_loss"].value == pytest.approx(metrics.log_loss(labels, expected, labels=range(40)), rel=1e-4)
    assert audit.finding("explanation.additivity").status == "pass"


def test_the_box_follows_the_picture_through_rotation_and_cropping(tmp_path):
    upright = np.zeros((48, 96, 3), dtype=np.uint8)
    upright[8:24, 32:56] = 255
    box = {"left": 32, "top": 8, "right": 56, "bottom": 24}
    audit_file = write_scenes(
        tmp_path, 1, change=lambda table: table.assign(**box), images={"preprocessing": {"resize": SIDE}}
    )
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / "claim-0000.png", exif=exif)
    (picture,) = analysed(audit_file).audited.model.collection.marked
    expected = np.zeros((SIDE, SIDE), dtype=bool)
    expected[4:12, 4:16] = True
    assert np.array_equal(picture.region, expected)
    assert np.array_equal(picture.pixels[..., 0] > 127, expected)


@pytest.mark.parametrize("show", [0, 5])
def test_five_pictures_conclude_nothing_and_are_described_only_if_they_may_be_shown(tmp_path, show):
    audit = analysed(write_scenes(tmp_path, 5, images={"show": show}))
    judgement = analysis.run_checks(audit.intake, audit.audited)
    assert judgement.verdict == "incomplete"
    concluded = {each.code for each in judgement.findings if each.status not in ("inconclusive", "not_applicable")}
    assert concluded == {"data.contract", "explanation.additivity"}
    assert bool(judgement.metrics) == any(each.exhibits for each in judgement.checks) == bool(show)
    assert len(summarise_pictures(audit.audited).exhibits) == show


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"change": lambda table: table.replace("claim-0002.png", "labels.csv")}, r"row 3: .*labels\.csv is damaged"),
        ({"change": lambda table: table.replace("rust", "rusty")}, "row 2 does not name .* Did you mean 'rust'"),
        ({"change": lambda table: table.replace("rust", None)}, "'label' is empty in data row 2"),
        ({"change": lambda table: table.assign(right=99)}, r"row 1: .*claim-0000\.png has a box"),
        ({"images": {"mask": "outline"}}, "no column 'outline', named in 'images.mask'"),
        ({"images": {"show": True}}, "images.show"),
        ({"data": {"weight": "left"}}, "'data.weight' does not apply"),
        ({"data": {"positive": "hail"}}, "no class 'hail'"),
        ({"decision": {"threshold": 0.5}}, "needs 'data.positive'"),
        ({"model": {}}, "audits a trained model"),
        ({"task": "binary"}, "'images' needs 'task: image'"),
    ],
)
def test_bad_input_is_refused_with_its_place(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        analysed(write_scenes(tmp_path, 4, **settings))


def test_nothing_that_the_project_installs_brings_pytorch_or_cuda():
    names = re.findall(r"(?m)^[\w.-]+", (ROOT / "constraints.txt").read_text())
    assert {"onnxruntime", "transformers"} <= set(names)
    assert not [name for name in names if re.search("torch|nvidia|cuda|triton", name)]
