"""An ONNX model's preprocessing, from the audit file or from the configuration exported beside it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from governance import limits
from governance.errors import InputError
from governance.images.pictures import Pixels
from governance.spec.images import Preprocessing

CONFIG_FILE = "config.json"
PROCESSOR_FILE = "preprocessor_config.json"
# Those that do nothing but resize, crop, rescale and normalise.
_PLAIN_PROCESSORS = ("ViT", "ConvNext", "DeiT", "Beit", "Bit", "MobileNetV1", "MobileNetV2")
# From this size up, ConvNeXt's processor stretches the picture instead of cropping it.
_CONVNEXT_STRETCHES = 384


def framed(picture: Image.Image, size: tuple[int, int], steps: Preprocessing) -> Pixels:
    (height, width), resize = size, steps.resize or size
    if isinstance(resize, int):
        shorter = min(picture.size)
        resize = (resize * picture.height // shorter, resize * picture.width // shorter)
    resized = picture.resize((resize[1], resize[0]), Image.Resampling[steps.resample.upper()])
    top, left = (resized.height - height) // 2, (resized.width - width) // 2
    return np.asarray(resized.crop((left, top, left + width, top + height)))


def read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes()) if path.stat().st_size <= 10 * limits.SETTINGS_BYTES else None
    except (OSError, ValueError, RecursionError):
        config = None
    if not isinstance(config, dict):
        raise InputError(f"{path} is missing, or is not a model's configuration. Export the model again.")
    return config


def configured_classes(path: Path) -> list[str] | None:
    names = read_config(path).get("id2label")
    if not isinstance(names, dict) or set(names) != set(map(str, range(len(names)))):
        return None
    return [str(names[str(at)]) for at in range(len(names))]


def exported_preprocessing(path: Path) -> Preprocessing:
    """Read a Hugging Face processor's file without its library. A step that is not known is refused, not skipped."""
    config = read_config(path)
    kind = str(config.get("image_processor_type") or config.get("feature_extractor_type"))
    family = kind.removesuffix("Fast").removesuffix("ImageProcessor").removesuffix("FeatureExtractor")
    try:
        if family in _PLAIN_PROCESSORS and config.get("do_resize", True):
            return Preprocessing.model_validate(_geometry(config, family) | _levels(config))
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        pass
    raise InputError(f"{path} has steps that cannot be followed here. State them in 'images.preprocessing'.")


def _geometry(config: dict[str, Any], family: str) -> dict[str, object]:
    def sides(size: Any) -> tuple[int, int]:
        return (size, size) if isinstance(size, int) else (size["height"], size["width"])

    size, resample = config["size"], {"resample": Image.Resampling(config["resample"]).name.lower()}
    shorter = size.get("shortest_edge") if isinstance(size, dict) else None
    if family == "ConvNext":
        side = shorter or size
        resize = int(side / config["crop_pct"]) if side < _CONVNEXT_STRETCHES else None
        return resample | {"size": (side, side), "resize": resize}
    if family == "ViT" or not config["do_center_crop"]:
        return resample | {"size": sides(size)}
    if isinstance(size, int) and family not in ("DeiT", "Beit"):
        shorter = size
    return resample | {"size": sides(config["crop_size"]), "resize": shorter or sides(size)}


def _levels(config: dict[str, Any]) -> dict[str, object]:
    white = 255 * (config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 1)
    if not config.get("do_normalize", True):
        return {"white": white}
    return {"white": white, "mean": config["image_mean"], "std": config["image_std"]}
