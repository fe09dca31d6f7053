"""Choosing the adapter for a fitted model, without importing any library that it does not use."""

from typing import Any

from governance.errors import InputError
from governance.models.base import Model
from governance.models.function import FunctionModel


def adapt(fitted: Any) -> Model:
    """Wrap an XGBoost, LightGBM, CatBoost or scikit-learn model, or a function from a DataFrame to scores."""
    if isinstance(fitted, Model):
        return fitted
    packages = {kind.__module__.partition(".")[0] for kind in type(fitted).__mro__}
    if "xgboost" in packages:
        from governance.models.xgboost_model import XGBoostModel

        return XGBoostModel(fitted)
    if "lightgbm" in packages:
        from governance.models.lightgbm_model import LightGBMModel

        return LightGBMModel(fitted)
    if "catboost" in packages:
        from governance.models.catboost_model import CatBoostModel

        return CatBoostModel(fitted)
    if "sklearn" in packages:
        from governance.models.sklearn_model import adapt_estimator

        return adapt_estimator(fitted, adapt)
    if callable(fitted):
        return FunctionModel(fitted)
    raise InputError(
        f"A {type(fitted).__name__} is not a model that can be read. Pass a fitted XGBoost, LightGBM, "
        "CatBoost or scikit-learn model, or a function from a DataFrame to scores."
    )
