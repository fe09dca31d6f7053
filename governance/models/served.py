"""A model together with the preparation of its rows and the order of its classes.

Each registered version carries a copy of this package's modules, and MLflow calls `_load_pyfunc` in that
copy. A plain MLflow client therefore scores with the very code that the audit used.
"""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from governance.models.base import Floats, Model
from governance.models.encoding import Input, encode, restore, without_markers
from governance.models.files import load_model, save_model

SETTINGS_FILE = "scorer.json"


@dataclass(frozen=True)
class Scorer:
    model: Model
    inputs: list[Input]
    # Whether rows pass through our encoding. A model trained elsewhere gets them as they are.
    encoded: bool
    # The labels in the order of the model's outputs, and in the order that the audit reports them.
    model_classes: list[str]
    classes: list[str]
    # What the audit file declares to stand for a missing value.
    missing: list[str] = field(default_factory=list)

    def prepare(self, frame: pd.DataFrame) -> pd.DataFrame:
        return encode(frame, self.inputs) if self.encoded else restore(frame, self.inputs)

    def predict(self, frame: pd.DataFrame) -> Floats:
        """One column for a binary or regression task, else one per class."""
        return self.aligned(self.model.predict(self.prepare(frame)), total=1.0)

    def aligned(self, outputs: Floats, total: float = 0.0) -> Floats:
        """Put the last axis in the audit's class order. The outputs for two classes add up to `total`."""
        if self.classes == self.model_classes:
            return outputs
        if len(self.classes) == 2:
            return total - outputs
        return outputs[..., [self.model_classes.index(name) for name in self.classes]]

    def save(self, folder: Path) -> Path:
        """Write the native model file, whose path is returned, and the settings beside it."""
        path = save_model(self.model, folder)
        settings = {
            "file": path.name,
            "inputs": [asdict(each) for each in self.inputs],
            "encoded": self.encoded,
            "model_classes": self.model_classes,
            "classes": self.classes,
            "missing": self.missing,
        }
        (folder / SETTINGS_FILE).write_text(json.dumps(settings, indent=1))
        return path

    @classmethod
    def load(cls, folder: Path, *, trust_code: bool) -> "Scorer":
        settings = json.loads((folder / SETTINGS_FILE).read_text())
        model = load_model(folder / Path(settings.pop("file")).name, trust_code=trust_code)
        return cls(model, [Input(**each) for each in settings.pop("inputs")], **settings)


@dataclass(frozen=True)
class _PyfuncModel:
    scorer: Scorer

    def predict(self, rows: pd.DataFrame, params: Any = None) -> Floats:
        names = [each.name for each in self.scorer.inputs]
        predictions = self.scorer.predict(without_markers(rows, names, self.scorer.missing))
        return predictions[:, 0] if predictions.shape[1] == 1 else predictions


def _load_pyfunc(folder: str) -> _PyfuncModel:
    # Whoever loads a pyfunc model has already chosen to run its code.
    return _PyfuncModel(Scorer.load(Path(folder), trust_code=True))
