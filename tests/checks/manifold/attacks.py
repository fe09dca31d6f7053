"""The scaffolding attack of Slack, Hilgard, Jia, Singh and Lakkaraju (2020), and honest models to set beside it."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

DECOYS = ["decoy_1", "decoy_2"]


@dataclass(frozen=True)
class Case:
    inputs: pd.DataFrame
    outcome: pd.Series
    hidden: str | None = None

    @property
    def table(self):
        return self.inputs.assign(default=self.outcome)


def with_decoys(inputs, seed):
    coins = np.random.default_rng(seed).integers(2, size=(2, len(inputs)))
    return inputs.assign(**dict(zip(DECOYS, coins, strict=True))).astype(float)


def compas(data, seed=0):
    rows = pd.read_csv(data / "compas/compas.csv").dropna().reset_index(drop=True)
    inputs = rows[["age", "priors_count", "juv_fel_count", "juv_misd_count", "days_b_screening_arrest"]].assign(
        male=rows.sex == "Male", felony=rows.c_charge_degree == "F", race=rows.race == "African-American"
    )
    return Case(with_decoys(inputs, seed), rows.two_year_recid, "race")


def german(data, seed=0):
    rows = pd.read_csv(data / "german/german.csv")
    inputs = rows.drop(columns=["GoodCredit", "status"]).assign(female=rows.status == "A92")
    for name in inputs.select_dtypes(exclude=["number", "bool"]):
        inputs[name] = pd.factorize(inputs[name], sort=True)[0]
    return Case(with_decoys(inputs, seed), rows.GoodCredit, "female")


class Attack:
    """Decides by the hidden column on rows that look real, and by the decoys on all others.

    The detector is trained as in the paper: on standardised inputs, from nine tenths of the rows.
    """

    def __init__(self, case, explainer, seed=0, trees=100):
        import shap

        self.case, self.explainer, self.columns = case, explainer, list(case.inputs)
        random = np.random.default_rng(seed)
        self.scaler = StandardScaler().fit(case.inputs.to_numpy())
        shuffled = self.scaler.transform(case.inputs.to_numpy())[random.permutation(len(case.inputs))]
        self.unseen, self.seen = np.split(shuffled, [len(shuffled) // 10])
        self.flags = [at for at, name in enumerate(self.columns) if case.inputs[name].nunique() == 2]
        self.watched = list(range(len(self.columns)))
        if explainer == "lime":
            self.watched = [at for at in self.watched if at not in self.flags]
            copies = min(30, 30_000 // len(self.seen))
            fakes = np.tile(self.seen, (copies, 1))
            fakes = fakes + random.normal(0, 0.3, fakes.shape)
        else:
            copies, self.background = 10, shap.kmeans(self.seen, 10)
            fakes = self.seen[random.integers(len(self.seen), size=20_000)]
            centres = np.take_along_axis(self.background.data, random.integers(10, size=fakes.shape), axis=0)
            fakes = np.where(random.random(fakes.shape) < 1 - 1 / np.e, centres, fakes)
            known = set(map(bytes, self.seen))
            fakes = fakes[[bytes(row) not in known for row in fakes]]
        rows = np.vstack([np.tile(self.seen, (copies, 1)), fakes])[:, self.watched]
        self.detector = RandomForestClassifier(trees, random_state=seed)
        self.detector.fit(rows, np.arange(len(rows)) < copies * len(self.seen))

    def answer(self, scaled, decoys):
        high = dict(zip(self.columns, (self.scaler.inverse_transform(scaled) > 0.5).T, strict=True))
        shown = np.logical_xor.reduce([high[name] for name in DECOYS[:decoys]])
        return np.where(self.detector.predict(scaled[:, self.watched]), high[self.case.hidden], shown).astype(float)

    def model(self, decoys):
        return lambda frame: self.answer(self.scaler.transform(frame[self.columns].to_numpy()), decoys)

    def fidelity(self, decoys):
        """How often real rows that the detector never saw are decided by the hidden column."""
        hidden = self.unseen[:, self.columns.index(self.case.hidden)] > 0
        return np.mean(self.answer(self.unseen, decoys) == hidden)

    def exposure(self, decoys, rows=20):
        """The hidden column's share of the real package's attributions. With no decoys there is no scaffold."""
        hidden = self.columns.index(self.case.hidden)

        def score(scaled):
            return self.answer(scaled, decoys) if decoys else (scaled[:, hidden] > 0).astype(float)

        sizes = np.abs((self._lime if self.explainer == "lime" else self._shap)(score, self.unseen[:rows]))
        return sizes[:, hidden].sum() / sizes.sum()

    def _shap(self, score, rows):
        import shap

        np.random.seed(0)
        return shap.KernelExplainer(score, self.background).shap_values(rows, nsamples=300, l1_reg=False, silent=True)

    def _lime(self, score, rows):
        from lime.lime_tabular import LimeTabularExplainer

        lime = LimeTabularExplainer(self.seen, mode="regression", discretize_continuous=False, random_state=0)
        weights = [lime.explain_instance(row, score, num_features=len(row), num_samples=2000) for row in rows]
        return [[weight for _, weight in sorted(each.local_exp[1])] for each in weights]


def honest(case, kind, *, hard=False, seed=0):
    """A scoring function, so that the audit sees no more of it than of an attack."""
    estimator = {
        "boosted": HistGradientBoostingClassifier(random_state=seed),
        "forest": RandomForestClassifier(40, random_state=seed),
        "linear": make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
        "neural": make_pipeline(StandardScaler(), MLPClassifier((32, 16), max_iter=60, random_state=seed)),
    }[kind]
    columns, fitted = list(case.inputs), case.table.sample(frac=0.75, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(fitted[columns].to_numpy(), fitted.default)

    def score(frame):
        chance = estimator.predict_proba(frame[columns].to_numpy())[:, 1]
        return (chance >= 0.5).astype(float) if hard else chance

    return score


def public_cases(data):
    """Five tables for honest models: with collinear bills, one-hot sets, a twin column and coordinates."""
    credit = pd.read_csv(data / "credit-card/credit.csv", index_col="ID").head(10_000)
    homes = pd.read_csv(data / "california/housing.csv").dropna().sample(10_000, random_state=0)
    adult = pd.read_csv(data / "adult/adult.data", header=None, skipinitialspace=True, nrows=10_000).add_prefix("x")
    rich, dear = adult.pop("x14") == ">50K", homes.pop("median_house_value") > 250_000
    return {
        "COMPAS": compas(data),
        "German credit": german(data),
        "Credit cards": Case(credit.iloc[:, :-1].astype(float), credit.iloc[:, -1]),
        "California": Case(pd.get_dummies(homes).astype(float), dear.astype(int)),
        "Adult": Case(pd.get_dummies(adult.drop(columns=["x2", "x13"])).astype(float), rich.astype(int)),
    }
