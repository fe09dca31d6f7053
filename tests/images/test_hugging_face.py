"""PyTorch is no dependency of the project, so the tests that run a network are skipped without it."""

import json

import numpy as np
import pytest
from PIL import Image

from governance.errors import InputError
from governance.images.preprocessing import exported_preprocessing, framed
from tests.images.scenes import classifier_of

PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (75, 110, 3), dtype=np.uint8))
LEVELS = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4], "resample": 3}
CROP = {"do_center_crop": True, "crop_size": {"height": 32, "width": 32}}
CONVNEXT = {"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 32}, "crop_pct": 0.875}


def processor_of(folder, config):
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    (folder / "preprocessor_config.json").write_text(json.dumps(LEVELS | config))
    return AutoImageProcessor.from_pretrained(folder)


def test_pickled_weights_are_refused(tmp_path):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(InputError, match="never loaded"):
        classifier_of(tmp_path)


@pytest.mark.parametrize(
    "config",
    [
        {"auto_map": {"AutoConfig": "own.Config"}},
        {"transformers_weights": "adapter_model.bin"},
        {"vision_config": {"_attn_implementation": "someone/kernel"}},
    ],
)
def test_a_configuration_that_asks_for_code_is_refused(tmp_path, config):
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="can bring in code"):
        classifier_of(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "config",
    [
        CONVNEXT,
        CONVNEXT | {"size": {"shortest_edge": 384}},
        {"image_processor_type": "ViTImageProcessor", "size": {"height": 32, "width": 40}},
        {"image_processor_type": "DeiTImageProcessor", "size": {"height": 41, "width": 41}, **CROP},
        {"image_processor_type": "BeitImageProcessor", "size": {"height": 41, "width": 41}, **CROP},
        {"image_processor_type": "BitImageProcessor", "size": {"shortest_edge": 37}, **CROP},
        {"image_processor_type": "MobileNetV1ImageProcessor", "size": {"shortest_edge": 37}, **CROP},
        {"image_processor_type": "MobileNetV2ImageProcessor", "size": {"shortest_edge": 37}, **CROP},
    ],
)
def test_an_export_is_prepared_as_the_library_would(tmp_path, config):
    expected = processor_of(tmp_path, config)(PHOTO, return_tensors="np")["pixel_values"][0].transpose(1, 2, 0)
    steps = exported_preprocessing(tmp_path / "preprocessor_config.json")
    ours = (framed(PHOTO, steps.size, steps) * (steps.white / 255) - steps.mean) / steps.std
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.slow
def test_a_folder_scores_as_the_library_does_and_needs_its_last_layer(tmp_path):
    torch = pytest.importorskip("torch")
    from transformers import ResNetConfig, ResNetForImageClassification

    torch.manual_seed(0)
    config = ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], id2label=dict(enumerate("abc")))
    network = ResNetForImageClassification(config).eval()
    network.save_pretrained(tmp_path)
    expected = network(**processor_of(tmp_path, CONVNEXT)(PHOTO, return_tensors="pt")).logits.softmax(1)
    classifier = classifier_of(tmp_path, classes=None)
    assert classifier.classes == list("abc")
    assert classifier.probabilities(classifier.frame(PHOTO)[None]) == pytest.approx(expected.detach().numpy(), abs=1e-5)

    network.resnet.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="lacks the weights"):
        classifier_of(tmp_path, classes=None)
