"""Small fitted models of every supported kind, on one table with missing values and categories."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import compose, ensemble, impute, linear_model, preprocessing, svm, tree
from sklearn.pipeline import make_pipeline

NUMERIC = ["income", "loan size", "arrears"]
MIXED = ["income", "region", "loan size", "grade", "arrears"]


@cache
def _table() -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
    random, size = np.random.default_rng(0), 400
    rows = pd.DataFrame(
        {
            "income": random.normal(size=size),
            "region": pd.Categorical(random.choice(list("nsewxy"), size), categories=list("ysxwen")),
            "loan size": random.integers(-2, 4, size) * 0.1,
            "grade": pd.Categorical(random.choice([10, 20, 30], size)),
            "arrears": random.integers(0, 4, size).astype(float),
        }
    )
    signal = rows["income"] * rows["arrears"] + 2 * rows["region"].isin(["n", "x"]) + 6 * rows["loan size"]
    signal = (signal + (rows["grade"] == 20) + random.normal(size=size)).to_numpy()
    rows.loc[::7, "income"] = np.nan
    rows.loc[::11, "region"] = np.nan
    targets = {
        "binary": (signal > 1).astype(int),
        "words": np.where(signal > 1, "late", "current"),
        "classes": np.digitize(signal, [0, 2]),
        "amount": signal,
        "count": np.exp(signal / 4),
    }
    return rows, targets


def table(columns=MIXED) -> pd.DataFrame:
    return _table()[0][list(columns)].copy()


def target(name: str) -> np.ndarray:
    return _table()[1][name]


def one_hot(**options):
    numbers = make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    labels = preprocessing.OneHotEncoder(handle_unknown="ignore")
    return compose.make_column_transformer((labels, ["region", "grade"]), (numbers, NUMERIC), **options)


@dataclass(frozen=True)
class Specimen:
    """`solver` is the one that `attribute` should choose."""

    fitted: Any
    rows: pd.DataFrame
    solver: str

    def served(self) -> np.ndarray:
        """What the library itself predicts for the training rows, (rows, outputs)."""
        if not hasattr(self.fitted, "predict_proba"):
            return np.reshape(self.fitted.predict(self.rows), (len(self.rows), -1))
        chances = self.fitted.predict_proba(self.rows)
        return chances[:, 1:] if chances.shape[1] == 2 else chances


def _xgb(kind=xgboost.XGBClassifier, **options):
    return kind(**{"n_estimators": 6, "max_depth": 4, "enable_categorical": True, "n_jobs": 1, **options})


def _lgb(kind=lightgbm.LGBMClassifier, **options):
    small = {"min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
    return kind(n_estimators=6, num_leaves=12, verbose=-1, n_jobs=1, **small, **options)


def _cat(kind=catboost.CatBoostClassifier, iterations=6, **options):
    return kind(iterations, depth=4, verbose=0, allow_writing_files=False, thread_count=1, **options)


COMPLETE = ["loan size", "arrears"]
LABELS = ["region", "grade"]
XGBRegressor, LGBMRegressor = xgboost.XGBRegressor, lightgbm.LGBMRegressor
# Name: the unfitted model, its columns, its target and the expected solver.
RECIPES = {
    "xgboost": (_xgb(), MIXED, "binary", "tree"),
    "xgboost numeric": (_xgb(), NUMERIC, "binary", "tree"),
    "xgboost zero is missing": (_xgb(missing=0), NUMERIC, "binary", "tree"),
    "xgboost stopped early": (_xgb(n_estimators=30, early_stopping_rounds=8), NUMERIC, "binary", "tree"),
    "xgboost classes": (_xgb(max_cat_to_onehot=1), MIXED, "classes", "tree"),
    "xgboost two-class softmax": (_xgb(objective="multi:softmax", num_class=2), NUMERIC, "binary", "tree"),
    "xgboost poisson": (_xgb(XGBRegressor, objective="count:poisson"), MIXED, "count", "tree"),
    "xgboost dart": (_xgb(booster="dart", rate_drop=0.5), NUMERIC, "binary", "tree"),
    "xgboost pruned": (_xgb(tree_method="exact", gamma=6, enable_categorical=False), NUMERIC, "binary", "tree"),
    "xgboost forest": (_xgb(xgboost.XGBRFRegressor), NUMERIC, "amount", "tree"),
    "xgboost linear": (_xgb(booster="gblinear", max_depth=None), NUMERIC, "binary", "linear"),
    "xgboost vector leaves": (_xgb(multi_strategy="multi_output_tree"), NUMERIC, "classes", "enumeration"),
    "lightgbm": (_lgb(), MIXED, "words", "tree"),
    "lightgbm numeric": (_lgb(), NUMERIC, "binary", "tree"),
    "lightgbm zero is missing": (_lgb(zero_as_missing=True), NUMERIC, "binary", "tree"),
    "lightgbm stopped early": (_lgb(learning_rate=1, early_stopping_round=3), NUMERIC, "binary", "tree"),
    "lightgbm classes": (_lgb(), MIXED, "classes", "tree"),
    "lightgbm steep sigmoid": (_lgb(sigmoid=2.5), NUMERIC, "binary", "tree"),
    "lightgbm forest": (_lgb(boosting_type="rf", subsample=0.7, subsample_freq=1), MIXED, "binary", "tree"),
    "lightgbm no splits": (_lgb(min_split_gain=1e9), NUMERIC, "binary", "tree"),
    "lightgbm tweedie": (_lgb(LGBMRegressor, objective="tweedie"), MIXED, "count", "tree"),
    "lightgbm square root": (_lgb(LGBMRegressor, reg_sqrt=True), NUMERIC, "count", "enumeration"),
    "lightgbm linear leaves": (_lgb(LGBMRegressor, linear_tree=True), NUMERIC, "amount", "enumeration"),
    "catboost": (_cat(cat_features=LABELS, one_hot_max_size=3), MIXED, "words", "tree"),
    "catboost numeric": (_cat(nan_mode="Max"), NUMERIC, "binary", "tree"),
    "catboost classes": (_cat(), NUMERIC, "classes", "tree"),
    "catboost depthwise": (_cat(catboost.CatBoostRegressor, grow_policy="Depthwise"), NUMERIC, "amount", "tree"),
    "catboost combinations": (
        _cat(iterations=40, cat_features=LABELS, max_ctr_complexity=2),
        MIXED,
        "binary",
        "enumeration",
    ),
    "decision tree": (tree.DecisionTreeRegressor(random_state=0), NUMERIC, "amount", "tree"),
    "random forest": (ensemble.RandomForestClassifier(4, random_state=0), NUMERIC, "words", "tree"),
    "extra trees": (ensemble.ExtraTreesClassifier(3, random_state=0), NUMERIC, "classes", "tree"),
    "gradient boosting": (ensemble.GradientBoostingClassifier(n_estimators=4), COMPLETE, "classes", "tree"),
    "exponential loss": (
        ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=4),
        COMPLETE,
        "binary",
        "tree",
    ),
    "histogram boosting": (ensemble.HistGradientBoostingClassifier(max_iter=5), MIXED, "binary", "tree"),
    "histogram poisson": (ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=5), NUMERIC, "count", "tree"),
    "support vectors": (svm.SVR(), COMPLETE, "amount", "enumeration"),
    "logistic pipeline": (make_pipeline(one_hot(), linear_model.LogisticRegression()), MIXED, "words", "linear"),
    "multinomial pipeline": (
        make_pipeline(one_hot(sparse_threshold=1), linear_model.LogisticRegression()),
        MIXED,
        "classes",
        "linear",
    ),
    "ridge pipeline": (make_pipeline(one_hot(), linear_model.Ridge()), MIXED, "amount", "linear"),
    "poisson pipeline": (make_pipeline(one_hot(), linear_model.PoissonRegressor()), MIXED, "count", "linear"),
    "tweedie pipeline": (make_pipeline(one_hot(), linear_model.TweedieRegressor(power=1.5)), MIXED, "count", "linear"),
    "forest pipeline": (
        make_pipeline(one_hot(), ensemble.RandomForestRegressor(3, random_state=0)),
        MIXED,
        "amount",
        "tree",
    ),
    "sparse xgboost pipeline": (make_pipeline(one_hot(sparse_threshold=1), _xgb()), MIXED, "binary", "tree"),
    "lightgbm pipeline": (make_pipeline(one_hot(), _lgb()), MIXED, "binary", "tree"),
    "mixing pipeline": (
        make_pipeline(one_hot(), preprocessing.Normalizer(), linear_model.Ridge()),
        MIXED,
        "amount",
        "enumeration",
    ),
}
if "categorical_features" in tree.DecisionTreeRegressor().get_params():
    native = {"n_estimators": 3, "categorical_features": "from_dtype", "random_state": 0}
    RECIPES["forest with categories"] = (ensemble.RandomForestClassifier(**native), MIXED, "binary", "tree")
    RECIPES["hashed categories"] = (ensemble.ExtraTreesRegressor(**native), MIXED, "amount", "enumeration")


@cache
def specimen(name: str) -> Specimen:
    model, columns, task, solver = RECIPES[name]
    rows, options = table(columns), {}
    if name.startswith("catboost") and "region" in columns:
        rows["region"] = rows["region"].astype(object).fillna("nan")
    if name.endswith("stopped early"):
        # Shuffled labels stop improving almost at once, which leaves trees after the best one.
        options["eval_set"] = [(rows, np.random.default_rng(0).permutation(target(task)))]
        options |= {"verbose": False} if name.startswith("xgboost") else {}
    with warnings.catch_warnings():
        # Some of these kinds are deprecated, but banks still hold such models.
        warnings.simplefilter("ignore")
        return Specimen(model.fit(rows, target(task), **options), rows, solver)
