"""A Hugging Face image classifier, from safetensors and the library's own architectures: never a model's code."""

import tempfile
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from PIL import Image
from scipy.special import softmax

from governance.data.rows import Floats
from governance.errors import InputError, SetupError
from governance.images.classifier import Classifier, named_classes, trial_picture
from governance.images.pictures import Pixels
from governance.images.preprocessing import CONFIG_FILE, PROCESSOR_FILE, configured_classes, read_config

HUB_PREFIX = "hf://"
WEIGHTS_FILE = "model.safetensors"
FILES = (WEIGHTS_FILE, CONFIG_FILE, PROCESSOR_FILE)
# Keys through which a configuration asks for code, for another repository, or for other weights.
_REFUSED_KEYS = {
    "auto_map", "custom_pipelines", "transformers_weights", "quantization_config", "attn_implementation",
    "_attn_implementation", "_attn_implementation_internal", "use_pretrained_backbone",
}  # fmt: skip
_OFFLINE_AND_INERT = {"local_files_only": True, "trust_remote_code": False}


def download(uri: str) -> Path:
    """The folder of hf://OWNER/NAME or hf://OWNER/NAME@REVISION, named after its commit."""
    # Before a download that would be in vain.
    _library("torch")
    name, _, revision = uri.removeprefix(HUB_PREFIX).partition("@")
    hub = _library("huggingface_hub")
    try:
        return Path(hub.snapshot_download(name, revision=revision or None, allow_patterns=list(FILES)))
    # The client raises its own errors, and those of its HTTP library.
    except Exception as error:
        raise InputError(
            f"'model.uri': {uri} cannot be downloaded ({type(error).__name__}). "
            "Check the name and the connection, or give a folder in 'model.path'."
        ) from None


def load_hugging_face(folder: Path, classes: list[str] | None) -> Classifier:
    _require_inert(folder)
    torch = _library("torch")
    processor, network = _load(folder)

    def prepared(picture: Image.Image, **steps: bool) -> Floats:
        values = processor(images=picture, return_tensors="pt", **steps)["pixel_values"][0]
        return np.asarray(values.permute(1, 2, 0).numpy(), dtype=float)

    def frame(picture: Image.Image) -> Pixels:
        return np.round(prepared(picture, do_rescale=False, do_normalize=False)).clip(0, 255).astype(np.uint8)

    # What is left of the preprocessing is a straight line per colour, which black and white pin down.
    pattern = trial_picture()
    black, white = (prepared(Image.new("RGB", pattern.size, colour))[0, 0] for colour in ("black", "white"))
    offset, slope = black.astype(np.float32), ((white - black) / 255).astype(np.float32)
    seen = frame(pattern)
    if seen.shape != frame(pattern.transpose(Image.Transpose.TRANSPOSE)).shape or not np.allclose(
        seen * slope + offset, prepared(pattern), atol=float(np.abs(slope).max())
    ):
        raise InputError(f"{folder / PROCESSOR_FILE} does more than resize, crop and normalise. Export it to ONNX.")

    def run(pictures: Pixels) -> Floats:
        with torch.inference_mode():
            logits = network(pixel_values=torch.from_numpy(pictures * slope + offset).permute(0, 3, 1, 2)).logits
        return np.asarray(softmax(logits.double().numpy(), axis=1))

    names = named_classes(classes, configured_classes(folder / CONFIG_FILE), network.config.num_labels)
    settings: dict[str, Any] = {"architecture": type(network).__name__, "size": list(seen.shape[:2])}
    return Classifier("Transformers", names, frame, run, {name: folder / name for name in FILES}, settings)


def _require_inert(folder: Path) -> None:
    if not (folder / WEIGHTS_FILE).is_file():
        raise InputError(
            f"{folder} has no {WEIGHTS_FILE}. Pickled weights can run code, so they are never loaded. "
            "Save the model as one safetensors file, or as ONNX."
        )
    for name in (CONFIG_FILE, PROCESSOR_FILE):
        if asked := _REFUSED_KEYS & _keys_in_use(read_config(folder / name)):
            raise InputError(
                f"{folder / name} sets '{min(asked)}', which can bring in code or other files. "
                "Remove that key, or export the model to ONNX."
            )
    config = read_config(folder / CONFIG_FILE)
    if config.get("problem_type") not in (None, "single_label_classification"):
        raise InputError(f"{folder} is not a model that picks one class per picture. Name one that is.")


def _keys_in_use(config: dict[str, Any]) -> set[str]:
    nested = (_keys_in_use(value) for value in config.values() if isinstance(value, dict))
    return {key for key, value in config.items() if value}.union(*nested)


def _load(folder: Path) -> tuple[Any, Any]:
    transformers = _library("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # The package's own name for this class asks for torchvision, which its Pillow processors do not need.
    processors = _library("transformers.models.auto.image_processing_auto").AutoImageProcessor
    with tempfile.TemporaryDirectory() as only_these:
        # The library also acts on other files that it finds, such as an adapter's, and no hash would cover those.
        for name in FILES:
            Path(only_these, name).symlink_to((folder / name).resolve())
        try:
            processor = processors.from_pretrained(only_these, **_OFFLINE_AND_INERT)
            network, report = transformers.AutoModelForImageClassification.from_pretrained(
                only_these, use_safetensors=True, dtype="float32", output_loading_info=True, **_OFFLINE_AND_INERT
            )
        except Exception as error:
            raise InputError(
                f"{folder} cannot be loaded as an image classifier ({type(error).__name__}). "
                "Check its files, or export it to ONNX."
            ) from None
    # The library fills gaps with random weights, and the audit would be of another model.
    if report["missing_keys"] or report["mismatched_keys"] or network.config.num_labels < 2:
        raise InputError(f"{folder} lacks the weights of a classifier with two or more classes. Name a trained one.")
    return processor, network.eval()


def _library(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise SetupError(
            f"A Hugging Face model needs the `images` extra and PyTorch, and {name.partition('.')[0]} is missing. "
            "Install both (PyTorch's CPU build is enough), or export the model to ONNX."
        ) from None
