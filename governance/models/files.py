"""Reading and writing model files. A file's content decides how it is read, never its name."""

import io
import json
import pickletools
import zipfile
from pathlib import Path
from typing import Any

from governance.errors import InputError
from governance.models.adapters import adapt
from governance.models.base import Model

TRUST_FLAG = "--trust-model-code"
# joblib can wrap a pickle in zlib, gzip, bz2, xz, lzma or lz4.
COMPRESSED = (b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x5d\x00", b"\x04\x22\x4d\x18", b"ZF")

# What skops does not trust by itself, but ordinary fitted models are made of. None of these runs code taken
# from the file. Like the boosters' native files, the tree types hold offsets that compiled code follows.
REVIEWED_TYPES = frozenset(
    {
        "collections.OrderedDict",
        "collections.defaultdict",
        "numpy.dtype",
        "scipy.interpolate._bsplines.BSpline",
        "scipy.interpolate._bsplines._BSpline",
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
        "xgboost.core.Booster",
        "xgboost.sklearn.XGBClassifier",
        "xgboost.sklearn.XGBRegressor",
        "xgboost.sklearn.XGBRFClassifier",
        "xgboost.sklearn.XGBRFRegressor",
        "sklearn._loss.loss.HalfTweedieLoss",
        "sklearn._loss.loss.HalfTweedieLossIdentity",
        "sklearn.calibration._CalibratedClassifier",
        "sklearn.calibration._SigmoidCalibration",
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
        "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "sklearn.feature_selection._univariate_selection.f_classif",
        "sklearn.feature_selection._univariate_selection.f_regression",
        "sklearn.metrics._scorer._PassthroughScorer",
        "sklearn.model_selection._split.KFold",
        "sklearn.model_selection._split.StratifiedKFold",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.tree._tree.Tree",
        "sklearn.utils._bunch.Bunch",
        "sklearn.utils.validation.check_array",
    }
)


def load_model(path: str | Path, *, trust_code: bool = False) -> Model:
    """Read an XGBoost (JSON, UBJ), LightGBM (text), CatBoost (cbm) or skops file, or a trusted pickle.

    A tree model's reading is compared with its library's predictions before it is returned.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. Check the path.")
    try:
        model = adapt(_read(path, path.read_bytes(), trust_code))
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} could not be read as a model ({type(error).__name__}). It may be damaged, or need a "
            "library that is missing or of another version. Export it again in its library's native format."
        ) from error
    _ = model.forest
    return model


def _read(path: Path, content: bytes, trust_code: bool) -> Any:
    if content.lstrip().startswith(b"{") and b"learner" in content:
        import xgboost

        booster = xgboost.Booster(model_file=bytearray(content.lstrip()))
        # An older XGBoost reads a newer DART file without complaint, but drops the weights of its trees.
        if b"weight_drop" in content and b"weight_drop" not in booster.save_raw():
            raise InputError(f"{path} was written by a newer XGBoost, and would be misread. Upgrade XGBoost.")
        return booster
    if content.startswith((b"tree\n", b"tree\r\n")):
        from governance.models.lightgbm_model import LightGBMModel

        text = content.decode().replace("\r\n", "\n")
        # LightGBM aborts the whole process on a file that stops among the trees.
        if "\nend of trees" not in text:
            raise InputError(f"{path} is a LightGBM model that is cut short. Copy or export it again.")
        return LightGBMModel.from_text(text)
    if content.startswith(b"CBM1"):
        try:
            import catboost
        except ImportError:
            raise InputError(f"{path} is a CatBoost model. Install the catboost package to read it.") from None
        return catboost.CatBoost().load_model(blob=content)
    if zipfile.is_zipfile(io.BytesIO(content)) and content.startswith(b"PK"):
        return _read_skops(path, content, trust_code)
    if _is_pickle(content):
        if not trust_code:
            raise InputError(
                f"{path} is a pickle, which can run any code when it is opened. If you trust its source, "
                f"pass {TRUST_FLAG}. Otherwise ask for the model in its library's native format, or as skops."
            )
        import joblib

        return joblib.load(io.BytesIO(content))
    raise InputError(
        f"{path} is in no known model format. Use XGBoost JSON or UBJ, LightGBM text, CatBoost cbm or skops."
    )


def _is_pickle(content: bytes) -> bool:
    if content.startswith((b"\x80", *COMPRESSED)):
        return True
    try:
        # The two oldest protocols have no signature. Listing the instructions runs none of them.
        return len(list(pickletools.genops(content))) > 1
    except ValueError:
        return False


def _partials_only_validate(content: bytes) -> bool:
    """Histogram boosting holds a partial of `check_array`. Any other could call a type as it likes."""
    bound = []

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if node.get("__loader__") == "PartialNode":
            function = node["content"]["func"]
            bound.append(f"{function['__module__']}.{function['__class__']}")
        return node

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        json.loads(archive.read("schema.json"), object_hook=note)
    return set(bound) == {"sklearn.utils.validation.check_array"}


def _read_skops(path: Path, content: bytes, trust_code: bool) -> Any:
    import skops.io

    found = skops.io.get_untrusted_types(data=content)
    unreviewed = sorted(set(found) - REVIEWED_TYPES)
    if "functools.partial" in unreviewed and _partials_only_validate(content):
        unreviewed.remove("functools.partial")
    if unreviewed and not trust_code:
        raise InputError(
            f"{path} holds types that could run code: {', '.join(unreviewed)}. "
            f"If you trust its source, pass {TRUST_FLAG}."
        )
    return skops.io.loads(content, trusted=found)


def save_model(model: Any, folder: str | Path) -> Path:
    """Write the model into `folder` in its library's native format, so that `load_model` scores the same."""
    adapted: Any = adapt(model)
    if adapted.library == "function":
        raise InputError("A scoring function cannot be saved as a model file. Pass the fitted model instead.")
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if adapted.library == "xgboost":
        path = folder / "model.ubj"
        path.write_bytes(adapted.to_bytes())
    elif adapted.library == "lightgbm":
        path = folder / "model.txt"
        path.write_bytes(adapted.to_text().encode())
    elif adapted.library == "catboost":
        path = folder / "model.cbm"
        adapted.fitted.save_model(str(path))
    else:
        import skops.io

        path = folder / "model.skops"
        skops.io.dump(adapted.fitted, path)
    return path
