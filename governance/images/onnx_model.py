"""An ONNX classifier, run by ONNX Runtime. Its file holds a graph of standard operators, and no code."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from governance.data.rows import Floats
from governance.errors import InputError, SetupError
from governance.images.classifier import Classifier, named_classes, trial_picture
from governance.images.pictures import Pixels
from governance.images.preprocessing import (
    CONFIG_FILE,
    PROCESSOR_FILE,
    configured_classes,
    exported_preprocessing,
    framed,
)
from governance.spec.images import Images, Preprocessing

ONNX_FILE = "model.onnx"
_TYPES = {
    "tensor(float)": "float32",
    "tensor(float16)": "float16",
    "tensor(double)": "float64",
    "tensor(uint8)": "uint8",
}
# ITU-R BT.601, as Pillow and OpenCV turn colours to grey.
_LUMA = np.array([[0.299], [0.587], [0.114]], dtype=np.float32)


@dataclass(frozen=True)
class _Input:
    name: str
    dtype: str
    channels: int
    channels_first: bool
    # None where the graph leaves them open.
    batch: int | None
    size: tuple[int, int] | None


def load_onnx(path: Path, images: Images, classes: list[str] | None) -> Classifier:
    session = _session(path)
    entry, files = _input(session, path), {ONNX_FILE: path}
    steps = images.preprocessing
    if steps is None:
        if not path.with_name(PROCESSOR_FILE).is_file():
            raise InputError(
                f"{path} does not say how its pictures are prepared, and a guess would give wrong figures. "
                f"State it in 'images.preprocessing', or put the model's {PROCESSOR_FILE} beside it."
            )
        files[PROCESSOR_FILE] = path.with_name(PROCESSOR_FILE)
        steps = exported_preprocessing(files[PROCESSOR_FILE])
    own_classes = None
    if not classes and path.with_name(CONFIG_FILE).is_file():
        files[CONFIG_FILE] = path.with_name(CONFIG_FILE)
        own_classes = configured_classes(files[CONFIG_FILE])

    frame, raw = partial(framed, size=_size(entry, steps, path), steps=steps), partial(_raw, session, entry, steps)
    pattern = frame(trial_picture())
    tried = _try(raw, np.stack([pattern, np.zeros_like(pattern), np.full_like(pattern, 255)]), path)
    output = images.output or _kind_of_output(tried, path)
    return Classifier(
        "ONNX",
        named_classes(classes, own_classes, max(2, tried.shape[1])),
        frame,
        lambda pictures: _probabilities(raw(pictures), output),
        files,
        steps.model_dump(mode="json", exclude_none=True) | {"size": list(pattern.shape[:2]), "output": output},
    )


def _session(path: Path) -> Any:
    try:
        import onnxruntime
    except ImportError:
        raise SetupError("Auditing an ONNX model needs the `images` extra. Install model-governance with it.") from None
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Weights in other files would escape the model's hash, so they are looked for where there are none.
    with tempfile.TemporaryDirectory() as empty:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", empty)
        try:
            return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
        # ONNX Runtime's errors share no narrower base.
        except Exception:
            raise InputError(
                f"{path} is not a self-contained ONNX model of standard operators. Export it again as one file. "
                "Pickled weights, such as .pt and .bin files, are never loaded."
            ) from None


def _input(session: Any, path: Path) -> _Input:
    inputs = session.get_inputs()
    shape = [side if isinstance(side, int) else None for each in inputs for side in each.shape]
    if len(inputs) != 1 or len(shape) != 4 or inputs[0].type not in _TYPES or not {shape[1], shape[3]} & {1, 3}:
        raise InputError(f"{path} must take one batch of pictures with 1 or 3 channels. Export it with such an input.")
    first = shape[1] in (1, 3)
    channels, height, width = shape[1:] if first else (shape[3], shape[1], shape[2])
    size = (height, width) if height and width else None
    return _Input(inputs[0].name, _TYPES[inputs[0].type], channels or 3, first, shape[0], size)


def _size(entry: _Input, steps: Preprocessing, path: Path) -> tuple[int, int]:
    size = entry.size or steps.size
    if size is None:
        raise InputError(f"{path} takes pictures of any size. Give the one in use in 'images.preprocessing.size'.")
    if steps.size not in (None, size):
        raise InputError(f"{path} takes pictures of {list(size)}, unlike its preprocessing. Correct 'size'.")
    if steps.resize and (np.array(steps.resize) < size).any():
        raise InputError(f"'images.preprocessing.resize' is smaller than the model's {list(size)}. Correct it.")
    if entry.dtype == "uint8" and (steps.white, steps.mean, steps.std) != (255, 0, 1):
        raise InputError(f"{path} takes whole numbers. Set 'images.preprocessing.white: 255', with no mean or std.")
    return size


def _raw(session: Any, entry: _Input, steps: Preprocessing, pictures: Pixels) -> Floats:
    values: Any = pictures.astype(np.float32)
    if entry.channels == 1:
        values = np.round(values @ _LUMA)
    elif steps.channels == "bgr":
        values = values[..., ::-1]
    values = (values * (steps.white / 255) - np.asarray(steps.mean, np.float32)) / np.asarray(steps.std, np.float32)
    values = np.ascontiguousarray(values.transpose(0, 3, 1, 2) if entry.channels_first else values, entry.dtype)
    step = entry.batch or len(values)
    # A graph with a fixed batch size gets its last batch filled up with repeats.
    batches = (values.take(range(at, at + step), axis=0, mode="clip") for at in range(0, len(values), step))
    answers = [np.asarray(session.run(None, {entry.name: batch})[0]) for batch in batches]
    if answers[0].dtype.kind != "f" or sum(side > 1 for side in answers[0].shape[1:]) > 1:
        raise ValueError("the first output is not one score per class")
    return np.concatenate([each.reshape(step, -1) for each in answers])[: len(values)].astype(float)


def _try(raw: Callable[[Pixels], Floats], pictures: Pixels, path: Path) -> Floats:
    try:
        return raw(pictures)
    except Exception:
        raise InputError(
            f"{path} does not give one score per class as its first output, for pictures prepared as stated. "
            "Check the model and 'images.preprocessing'."
        ) from None


def _kind_of_output(raw: Floats, path: Path) -> str:
    if raw.shape[1] > 1 and _are_probabilities(raw):
        return "probabilities"
    if raw.shape[1] == 1 or (raw.min() >= 0 and raw.max() <= 1):
        raise InputError(f"{path} may give logits or probabilities. Say which in 'images.output'.")
    return "logits"


def _are_probabilities(raw: Floats) -> bool:
    return bool(raw.min() >= 0 and np.allclose(raw.sum(axis=1), 1, atol=1e-2))


def _probabilities(raw: Floats, output: str) -> Floats:
    if raw.shape[1] == 1:
        second = expit(raw) if output == "logits" else raw
        raw = np.hstack([1 - second, second])
    elif output == "logits":
        return np.asarray(softmax(raw, axis=1))
    if not _are_probabilities(raw):
        raise InputError("The model's outputs are not probabilities that add up to 1. Correct 'images.output'.")
    return raw
