"""Fit a model that was trained elsewhere to the audit's table, so that it sees rows as it did in training."""

from dataclasses import replace

import pandas as pd

from governance.data.dataset import Dataset
from governance.data.tables import BOOLEANS
from governance.data.target import Target
from governance.errors import InputError
from governance.labels import MISSING_MARKERS, label_key, label_text
from governance.models.encoding import Input
from governance.models.served import Scorer
from governance.serving.model import ServedModel
from governance.serving.sources import Brought
from governance.spec.audit import AuditSpec
from governance.wording import listed, percent

# Shares of a column's cells that the model has no category for: worth a caveat, and too many to be chance.
SOME_UNKNOWN, MOSTLY_UNKNOWN = 0.01, 0.5


def adjusted_for(brought: Brought, spec: AuditSpec) -> AuditSpec:
    """The audit file, changed so that the table is read as the model needs it."""
    data, model = spec.data, brought.model
    if brought.features is None and model.library != "function" and not data.features:
        raise InputError(
            f"The model has {model.n_features} inputs without names. "
            "List their columns in 'data.features', in the order that it was trained on."
        )
    if data.exposure in (brought.features or data.features or []):
        raise InputError(
            f"The model takes '{data.exposure}' as an input, so it predicts totals and not rates. "
            "Remove 'data.exposure'."
        )
    # To a model that has a category called NA, that is a region and not a gap.
    known = {label.strip() for label in model.known_labels() if isinstance(label, str)}
    kept = [*data.format.not_missing, *sorted(label for label in known if label and label.lower() in MISSING_MARKERS)]
    changes = {
        "format": data.format.model_copy(update={"not_missing": list(dict.fromkeys(kept))}),
        "exclude": [name for name in data.exclude if name not in (brought.features or [])],
    }
    return spec.model_copy(update={"data": data.model_copy(update=changes)})


def serve_brought(brought: Brought, dataset: Dataset, spec: AuditSpec) -> ServedModel:
    model, target, earlier = brought.model, dataset.target, brought.scorer
    if spec.task == "regression" and model.is_classifier:
        raise InputError("The model is a classifier, but the audit file says 'task: regression'. Correct 'task'.")
    model_classes, caveats = _matched_classes(brought, target, spec)
    if earlier:
        inputs = [replace(each, name=name) for each, name in zip(earlier.inputs, dataset.features, strict=True)]
        scorer = replace(earlier, inputs=inputs, model_classes=model_classes, classes=list(target.classes))
    else:
        inputs = _inputs(brought, dataset, spec)
        scorer = Scorer(model, inputs, False, model_classes, list(target.classes), spec.data.format.missing)
        caveats += _unknown_categories(scorer, dataset.train.frame, spec)
        if model.library == "xgboost" and brought.origin != "python" and spec.model.missing is None:
            caveats.append(
                "XGBoost's files do not say which number, if any, stood for a missing value in training. "
                "None was assumed; 'model.missing' declares one."
            )
        if model.library in ("function", "catboost"):
            caveats.append(
                "The model was given text without surrounding spaces, and gaps such as NA as missing values."
            )
    return ServedModel(brought.origin, brought.description, target, scorer, caveats=caveats)


def _inputs(brought: Brought, dataset: Dataset, spec: AuditSpec) -> list[Input]:
    model, frame = brought.model, dataset.train.frame
    kinds = dict.fromkeys(frame.attrs.get(BOOLEANS, ()) if model.library == "function" else (), "bool")
    # LightGBM tells its categories by their type, which a table's whole numbers do not have.
    kinds |= dict.fromkeys(spec.data.categorical if model.library == "lightgbm" else (), "category")
    names = zip(dataset.features, brought.features or dataset.features, strict=True)
    inputs = [Input(name, alias, kind=kinds.get(name)) for name, alias in names]
    stored = model.stored_categories(Scorer(model, inputs, False, [], []).prepare(frame))
    for position, labels in stored.items():
        plain = pd.Series(list(labels), dtype=object).dropna().infer_objects().tolist()
        if plain and all(isinstance(label, str | int | float) for label in plain):
            inputs[position] = replace(inputs[position], labels=plain)
    return inputs


def _unknown_categories(scorer: Scorer, frame: pd.DataFrame, spec: AuditSpec) -> list[str]:
    """Libraries score a category that they do not know without a word, and the figures would be another model's."""
    prepared, caveats = scorer.prepare(frame), []
    for each in (each for each in scorer.inputs if each.labels):
        cells = prepared[each.alias].dropna()
        share = float((~cells.isin(each.labels or [])).mean()) if len(cells) else 0.0
        if share > MOSTLY_UNKNOWN:
            raise InputError(
                f"The model has no category for {percent(share)} of the values in '{each.name}'. "
                "Spell or code them as in its training."
            )
        if share > SOME_UNKNOWN:
            caveats.append(f"The model has no category for {percent(share)} of the values of {spec.label(each.name)}.")
    return caveats


def _matched_classes(brought: Brought, target: Target, spec: AuditSpec) -> tuple[list[str], list[str]]:
    """The target's classes in the order of the model's outputs, and a caveat if that order is assumed."""
    named = spec.model.classes or (brought.scorer.model_classes if brought.scorer else None)
    labels = named or [label_text(each) for each in brought.model.classes or ()]
    by_key = {label_key(name): name for name in target.classes}
    keys = [label_key(label) for label in labels]
    if not target.classes or sorted(keys) == sorted(by_key):
        return [by_key[key] for key in keys if key in by_key], []
    if keys and (named or keys != [str(position) for position in range(len(target.classes))]):
        raise InputError(
            f"The model predicts the classes {listed(labels)}, but '{target.column}' holds {listed(target.classes)}. "
            "Correct 'data.target', or give the table's labels in 'model.classes', in the model's order."
        )
    # A library's model scores the class 1. A function is written to give the audit's score.
    if set(by_key) == {"0", "1"} and brought.model.library != "function":
        return [by_key["0"], by_key["1"]], []
    if len(target.classes) == 2 and brought.model.library == "function":
        return list(target.classes), []
    order = listed([f"“{name}”" for name in target.classes], 50)
    return list(target.classes), [
        f"The model does not name its classes, so they were assumed to be, in order, {order}. "
        "'model.classes' declares their order."
    ]
