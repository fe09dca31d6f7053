"""Generated pictures of a square on a plain ground, and small networks trained on them."""

import json
from functools import cache

import numpy as np
import onnx
import pandas as pd
from onnx import TensorProto, helper, numpy_helper
from PIL import Image
from sklearn.linear_model import LogisticRegression

from governance.images.loading import load_classifier
from governance.pipeline import analysis
from governance.spec.audit import ModelSource
from governance.spec.images import Images
from tests.support import Analysed, taken_in

SIDE, OBJECT = 24, 8
CLASSES = ["dent", "rust"]
BOX = ["left", "top", "right", "bottom"]


def scenes(count, agreement, seed):
    """The object's redness gives the label. The background is green or blue, and agrees with it this often."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    green = np.where(random.random(count) < agreement, labels, 1 - labels)
    pixels = np.where(green[:, None, None, None], [110, 160, 70], [110, 70, 160]) + np.zeros((1, SIDE, SIDE, 1))
    corners = random.integers(2, SIDE - OBJECT - 1, (count, 2))
    for picture, label, (left, top) in zip(pixels, labels, corners, strict=True):
        picture[top : top + OBJECT, left : left + OBJECT] = [random.normal(220 if label else 35, 10), 128, 128]
    pixels = (pixels + random.normal(0, 6, pixels.shape)).clip(0, 255).astype(np.uint8)
    return pixels, labels, np.hstack([corners, corners + OBJECT])


def save_graph(path, nodes, weights, shape, outputs, kind=TensorProto.FLOAT, **saving):
    graph = helper.make_graph(
        nodes,
        "classifier",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [shape[0], outputs])],
        [numpy_helper.from_array(np.asarray(value, np.float32), name) for name, value in weights.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path, **saving)
    return path


def save_linear(path, weights, shape, last="Identity", kind=TensorProto.FLOAT, **saving):
    """A model whose outputs are the flattened input times `weights`."""
    nodes = [
        helper.make_node("Cast", ["x"], ["numbers"], to=TensorProto.FLOAT),
        helper.make_node("Flatten", ["numbers"], ["flat"]),
        helper.make_node("MatMul", ["flat", "w"], ["z"]),
        helper.make_node(last, ["z"], ["y"]),
    ]
    return save_graph(path, nodes, {"w": weights}, shape, weights.shape[1], kind, **saving)


FILTERS = np.random.default_rng(0).normal(size=(24, 3))
THRESHOLDS = -np.random.default_rng(1).random(24) * 0.2


def features(pixels):
    return np.maximum((pixels / 255 - 0.5) @ FILTERS.T + THRESHOLDS, 0).mean(axis=(1, 2))


@cache
def trained(agreement):
    """The last layer of a network of random filters and average pooling."""
    pixels, labels, _ = scenes(400, agreement, seed=1)
    # Python 3.11 gets a scikit-learn that knows the penalty only as C.
    penalty = {"alpha": 0.01} if "alpha" in LogisticRegression().get_params() else {"C": 100 / len(labels)}
    return LogisticRegression(**penalty, max_iter=1000).fit(features(pixels), labels)


def save_network(path, agreement):
    fitted = trained(agreement)
    weights = {
        "filters": FILTERS[:, :, None, None],
        "thresholds": THRESHOLDS,
        "w": np.hstack([np.zeros((len(FILTERS), 1)), fitted.coef_.T]),
        "b": [0, fitted.intercept_[0]],
    }
    nodes = [
        helper.make_node("Conv", ["x", "filters", "thresholds"], ["filtered"]),
        helper.make_node("Relu", ["filtered"], ["active"]),
        helper.make_node("GlobalAveragePool", ["active"], ["pooled"]),
        helper.make_node("Flatten", ["pooled"], ["flat"]),
        helper.make_node("Gemm", ["flat", "w", "b"], ["y"]),
    ]
    return save_graph(path, nodes, weights, ["n", 3, SIDE, SIDE], 2)


def classifier_of(path, classes=CLASSES, **images):
    return load_classifier(ModelSource(path=path, classes=classes), Images(**images))[0]


def write_scenes(folder, count=80, agreement=1.0, *, seed=2, change=None, images=None, data=None, **keys):
    """Pictures, their table, a network trained on others like them, and the audit file."""
    folder.mkdir(exist_ok=True)
    pixels, labels, boxes = scenes(count, agreement, seed)
    table = pd.DataFrame(boxes, columns=BOX).assign(
        file=[f"claim-{number:04}.png" for number in range(count)], label=np.array(CLASSES)[labels]
    )
    for name, picture in zip(table.file, pixels, strict=True):
        Image.fromarray(picture).save(folder / name)
    (change(table) if change else table).to_csv(folder / "labels.csv", index=False)
    save_network(folder / "damage.onnx", agreement)
    audit = {
        "name": "damage",
        "task": "image",
        "data": {"path": "labels.csv", "target": "label"} | (data or {}),
        "model": {"path": "damage.onnx", "classes": CLASSES},
        "images": {"box": BOX, "preprocessing": {"mean": 0.5}, "explain": 20, "evaluations": 40} | (images or {}),
    }
    (folder / "audit.yaml").write_text(json.dumps(audit | keys))
    return folder / "audit.yaml"


def analysed(audit_file):
    with taken_in(audit_file) as intake:
        return Analysed(intake, analysis.explain(intake, analysis.validate(intake), *analysis.serve(intake)))
