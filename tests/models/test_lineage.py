import numpy as np
import pandas as pd
import pytest
from sklearn import compose, decomposition, feature_selection, impute, preprocessing
from sklearn.pipeline import make_pipeline, make_union

from governance.models.lineage import Lineage

STEPS = {
    "rare and dropped categories": preprocessing.OneHotEncoder(drop="first", max_categories=3, sparse_output=False),
    "bins": preprocessing.KBinsDiscretizer(3, encode="onehot-dense", strategy="uniform"),
    "splines": preprocessing.SplineTransformer(),
    "products": preprocessing.PolynomialFeatures(),
    "target means": preprocessing.TargetEncoder(target_type="multiclass"),
    "selection": make_pipeline(preprocessing.MinMaxScaler(), feature_selection.SelectKBest(k=2)),
    "union": make_union(
        preprocessing.FunctionTransformer(np.log1p), impute.SimpleImputer(missing_values=0, add_indicator=True)
    ),
    "remainder": compose.make_column_transformer(
        (preprocessing.StandardScaler(), ["c"]), ("drop", ["a"]), remainder="passthrough"
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_traced_sources_are_the_inputs_that_move_each_column(step):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 5, (200, 4)).astype(float), columns=list("abcd"))
    before = np.asarray(step.fit(rows, random.integers(0, 3, 200)).transform(rows))
    moved = [
        (np.asarray(step.transform(rows.assign(**{name: random.permutation(rows[name])}))) != before).any(axis=0)
        for name in rows
    ]
    assert Lineage.of(step, 4).sources == [frozenset(np.flatnonzero(column)) for column in np.transpose(moved)]


def test_an_imputer_drops_a_column_that_was_empty():
    imputer = impute.SimpleImputer(add_indicator=True).fit([[np.nan, 1, 2], [np.nan, 3, np.nan]])
    assert Lineage.of(imputer, 3).sources == [{1}, {2}, {0}, {2}]


def test_unknown_steps_and_subclasses_are_not_guessed_at():
    class Custom(preprocessing.StandardScaler):
        pass

    for step in (decomposition.PCA(), Custom(), preprocessing.FunctionTransformer(np.fliplr)):
        assert Lineage.of(step.fit(np.eye(3)), 3).sources is None
