"""From wherever the audit file says that an image classifier is, to the classifier."""

from pathlib import Path

from governance import environment, limits
from governance.errors import InputError
from governance.images.classifier import Classifier
from governance.images.hugging_face import HUB_PREFIX, WEIGHTS_FILE, download, load_hugging_face
from governance.images.onnx_model import ONNX_FILE, load_onnx
from governance.records import file_digest
from governance.spec.audit import ModelSource
from governance.spec.images import Images


def load_classifier(source: ModelSource, images: Images) -> tuple[Classifier, str]:
    """The classifier, and a sentence on where it came from."""
    environment.prepare()
    if source.path:
        path, origin = source.path, source.path.name
    elif source.uri and source.uri.startswith(HUB_PREFIX):
        path = download(source.uri)
        origin = f"{source.uri} at commit {path.name}"
    else:
        raise InputError(
            "'task: image' audits a trained model. Give an ONNX file or a Hugging Face folder in 'model.path', "
            f"or a Hugging Face name in 'model.uri', as in {HUB_PREFIX}microsoft/resnet-50."
        )
    classifier = _load(path, images, source.classes)
    weights = file_digest(next(iter(classifier.files.values())))
    return classifier, f"Trained elsewhere, and read from {origin} (SHA-256 {weights})."


def _load(path: Path, images: Images, classes: list[str] | None) -> Classifier:
    if (path / ONNX_FILE).is_file() and not (path / WEIGHTS_FILE).is_file():
        path = path / ONNX_FILE
    if path.is_dir():
        if images.preprocessing or images.output:
            raise InputError(
                "A Hugging Face model brings its own preprocessing. Remove 'images.preprocessing' and 'images.output'."
            )
        return load_hugging_face(path, classes)
    if not path.is_file() or path.stat().st_size > limits.MODEL_BYTES:
        raise InputError(f"{path}: no such file, or one above {limits.MODEL_BYTES // 10**9} GB. Correct 'model.path'.")
    return load_onnx(path, images, classes)
