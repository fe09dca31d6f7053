import json

import numpy as np
import pytest
from onnx import TensorProto
from PIL import Image
from scipy.special import expit, softmax

from governance.errors import InputError
from tests.images.scenes import classifier_of, features, save_linear, save_network, scenes, trained

PICTURES = np.random.default_rng(0).integers(0, 256, (13, 8, 8, 3), dtype=np.uint8)
WEIGHTS = np.random.default_rng(1).normal(size=(192, 2)) / 10
FIRST, LAST = ["n", 3, 8, 8], ["n", 8, 8, 3]


def linear(values, weights=WEIGHTS):
    return values.reshape(len(values), -1) @ weights


def test_the_network_scores_as_it_did_in_training(tmp_path):
    classifier = classifier_of(save_network(tmp_path / "m.onnx", 0.5), preprocessing={"mean": 0.5})
    pixels = scenes(25, 0.5, seed=9)[0]
    assert classifier.probabilities(pixels) == pytest.approx(trained(0.5).predict_proba(features(pixels)), abs=1e-5)


@pytest.mark.parametrize("batch", ["n", 1, 4])
@pytest.mark.parametrize("last", ["Identity", "Softmax"])
def test_normalising_batch_size_and_kind_of_output(tmp_path, batch, last):
    steps = {"mean": [0.4, 0.5, 0.6], "std": [0.2, 0.3, 0.4]}
    classifier = classifier_of(save_linear(tmp_path / "m.onnx", WEIGHTS, [batch, 3, 8, 8], last), preprocessing=steps)
    logits = linear(((PICTURES / 255 - steps["mean"]) / steps["std"]).transpose(0, 3, 1, 2))
    assert classifier.probabilities(PICTURES) == pytest.approx(softmax(logits, axis=1), abs=1e-5)


def test_whole_numbers_in_blue_green_red_order_with_channels_last(tmp_path):
    path = save_linear(tmp_path / "m.onnx", WEIGHTS / 100, LAST, kind=TensorProto.UINT8)
    classifier = classifier_of(path, preprocessing={"white": 255, "channels": "bgr"})
    expected = softmax(linear(PICTURES[..., ::-1]) / 100, axis=1)
    assert classifier.probabilities(PICTURES) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match="whole numbers"):
        classifier_of(path, preprocessing={})


def test_a_grey_model_with_one_output(tmp_path):
    path = save_linear(tmp_path / "m.onnx", WEIGHTS[:64, :1], ["n", 1, 8, 8])
    with pytest.raises(InputError, match=r"images\.output"):
        classifier_of(path, preprocessing={})
    grey = np.stack([Image.fromarray(each).convert("L") for each in PICTURES]) / 255
    found = classifier_of(path, preprocessing={}, output="logits").probabilities(PICTURES)
    assert found[:, 1:] == pytest.approx(expit(linear(grey, WEIGHTS[:64, :1])), abs=1e-3)


def test_the_exported_configuration_gives_classes_and_preprocessing(tmp_path):
    path = save_linear(tmp_path / "model.onnx", WEIGHTS, FIRST)
    with pytest.raises(InputError, match="a guess would give wrong figures"):
        classifier_of(path)
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"1": "rust", "0": "dent"}}))
    processor = {"size": {"height": 8, "width": 8}, "resample": 2, "image_mean": 0.5, "image_std": 0.25}
    (tmp_path / "preprocessor_config.json").write_text(
        json.dumps(processor | {"image_processor_type": "ViTImageProcessor"})
    )
    classifier = classifier_of(tmp_path, classes=None)
    assert classifier.classes == ["dent", "rust"]
    logits = linear(((PICTURES / 255 - 0.5) / 0.25).transpose(0, 3, 1, 2))
    assert classifier.probabilities(PICTURES) == pytest.approx(softmax(logits, axis=1), abs=1e-5)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor | {"image_processor_type": "Own"}))
    with pytest.raises(InputError, match="cannot be followed"):
        classifier_of(tmp_path)


def test_weights_outside_the_hashed_file_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save_linear(tmp_path / "m.onnx", WEIGHTS, FIRST, save_as_external_data=True, location="weights")
    assert (tmp_path / "weights").is_file()
    with pytest.raises(InputError, match="self-contained"):
        classifier_of(path, preprocessing={})


def test_unusable_models_are_refused(tmp_path):
    (tmp_path / "m.pt").write_bytes(b"not a graph")
    with pytest.raises(InputError, match="never loaded"):
        classifier_of(tmp_path / "m.pt", preprocessing={})
    with pytest.raises(InputError, match="batch of pictures"):
        classifier_of(save_linear(tmp_path / "table.onnx", WEIGHTS, ["n", 192]), preprocessing={})
    path = save_linear(tmp_path / "m.onnx", WEIGHTS, FIRST)
    with pytest.raises(InputError, match="2 classes, but 3 are named"):
        classifier_of(path, classes=list("abc"), preprocessing={})
    with pytest.raises(InputError, match="add up to 1"):
        classifier_of(path, preprocessing={}, output="probabilities").probabilities(PICTURES)


def test_a_label_may_be_any_synonym_that_only_one_class_has(tmp_path):
    classes = ["lesser panda, panda", "giant panda, panda, coon bear", "crane", "crane"]
    path = save_linear(tmp_path / "m.onnx", np.hstack([WEIGHTS, -WEIGHTS]), FIRST)
    outputs = classifier_of(path, classes=classes, preprocessing={}).outputs_by_key()
    assert (outputs["giant panda"], outputs["coon bear"], outputs["crane (output 3)"]) == (1, 1, 3)
    assert not {"panda", "crane"} & set(outputs)
