"""From wherever the audit file says that the model is, to a served model."""

from dataclasses import dataclass, replace
from pathlib import Path

from governance import limits
from governance.data.dataset import Dataset
from governance.errors import InputError
from governance.models import Model, adapt, load_model
from governance.models.served import Scorer
from governance.models.training import train
from governance.records import file_digest
from governance.serving.model import Origin, ServedModel
from governance.serving.version import VersionRecord
from governance.spec.audit import AuditSpec

LIBRARY_NAMES = {
    "xgboost": "XGBoost",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "scikit-learn": "scikit-learn",
    "function": "Python",
}


@dataclass(frozen=True)
class Brought:
    """A model that this audit does not train."""

    model: Model
    origin: Origin
    description: str
    # Both are set for a version that an earlier audit registered.
    scorer: Scorer | None = None
    record: VersionRecord | None = None
    # The inputs that MLflow names, for a model that does not name its own.
    signature: list[str] | None = None

    @property
    def features(self) -> list[str] | None:
        if self.scorer:
            return [each.name for each in self.scorer.inputs]
        return self.signature if self.model.features is None else [str(name) for name in self.model.features]


def from_file(path: Path, *, trust_code: bool) -> Brought:
    if path.is_file() and path.stat().st_size > limits.MODEL_BYTES:
        raise InputError(
            f"{path} is larger than {limits.MODEL_BYTES // 10**9} GB, so it is hardly a model. Check the path."
        )
    model = load_model(path, trust_code=trust_code)
    return Brought(model, "file", f"Trained elsewhere, and read from {path.name} (SHA-256 {file_digest(path)}).")


def from_python(fitted: object) -> Brought:
    name = getattr(fitted, "__qualname__", type(fitted).__name__)
    return Brought(adapt(fitted), "python", f"Trained elsewhere, and passed to the audit in Python as {name}.")


def with_missing_marker(brought: Brought, marker: float | None) -> Brought:
    if marker is None:
        return brought
    if brought.model.library != "xgboost" or brought.scorer:
        raise InputError("'model.missing' only applies to an XGBoost model that was trained elsewhere. Remove it.")
    from governance.models.xgboost_model import MISSING_ATTRIBUTE

    brought.model.fitted.set_attr(**{MISSING_ATTRIBUTE: repr(marker)})
    description = f"{brought.description} It treats {marker:g} as missing."
    return replace(brought, model=adapt(brought.model.fitted), description=description)


def serve_trained(dataset: Dataset, spec: AuditSpec) -> ServedModel:
    trained, classes = train(dataset, spec), list(dataset.target.classes)
    scorer = Scorer(adapt(trained.fit.estimator), trained.inputs, True, classes, classes, spec.data.format.missing)
    return ServedModel("trained", trained.fit.description, dataset.target, scorer, parameters=trained.fit.parameters)


def serve_vendor_score(dataset: Dataset, column: str) -> ServedModel:
    description = f"A vendor's score, read from the column {column}. The model behind it was not available."
    if column == dataset.target.column:
        description = f"Recorded decisions, read from the column {column}: the score is 1 for the positive class."
    return ServedModel("vendor", description, dataset.target, None, score_column=column)
