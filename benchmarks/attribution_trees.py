"""Tree cases of the attribution benchmark: the models, the peers, and how they are timed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import shap
import shapiq
import xgboost
from attribution_timing import Result, credit, timed, working_memory
from sklearn.ensemble import RandomForestRegressor
from woodelf import WoodelfExplainer

from governance import attribute

GAMES = {"interventional": "interventional", "path": "tree_path_dependent"}
# A peer that explains rows one by one is timed on about this many seconds' worth, and scaled up.
PEER_SECONDS = 0.7
# A peer further than this from the library's own predictions has solved another problem.
SAME_ANSWER = 1e-2


@cache
def fitted(kind: str, depth: int = 6):
    """A model and its training rows."""
    rows, target = credit()
    random = np.random.default_rng(0)
    if kind == "lightgbm":
        return lightgbm.LGBMClassifier(verbose=-1).fit(rows, target), rows
    if kind == "forest":
        rows, target = rows[:10_000], target[:10_000]
        return RandomForestRegressor(20, max_features="sqrt", random_state=0).fit(rows, target), rows
    if kind == "categories":
        rows = rows.mask(random.random(rows.shape) < 0.1)
        coded = ["SEX", "EDUCATION", "MARRIAGE", "PAY_0", "PAY_2", "PAY_3"]
        rows = rows.astype(dict.fromkeys(coded, "Int64")).astype(dict.fromkeys(coded, "category"))
    if kind == "wide":
        mixes = (rows.rank(pct=True).to_numpy() @ random.normal(size=(23, 177))).astype(np.float32)
        rows = rows.join(pd.DataFrame(mixes + random.normal(size=mixes.shape)).add_prefix("mix_"))
    model = xgboost.XGBClassifier(n_estimators=300, max_depth=depth, learning_rate=0.05, enable_categorical=True)
    return model.fit(rows, target), rows


def _woodelf(model, rows, background, game):
    return WoodelfExplainer(model, background, feature_perturbation=GAMES[game]).shap_values(rows, verbose=False)


def _shap(model, rows, background, game):
    masker = None if background is None else shap.maskers.Independent(background, max_samples=len(background))
    explainer = shap.TreeExplainer(model, masker, feature_perturbation=GAMES[game])
    return explainer.shap_values(rows, check_additivity=False)


def _shapiq(model, rows, background, game):
    # Its default backend hands large jobs to Woodelf, which is timed by itself.
    explainer = shapiq.TreeExplainer(
        model,
        mode="pathdependent" if background is None else "interventional",
        reference_dataset=None if background is None else background.to_numpy(dtype=float),
        backend="shapiq",
    )
    return np.array([explainer.explain(row).get_n_order_values(1) for row in rows.to_numpy(dtype=float)])


def _own(model, rows, background, game):
    if isinstance(model, lightgbm.LGBMModel):
        return model.predict(rows, pred_contrib=True)[:, :-1]
    return model.get_booster().predict(xgboost.DMatrix(rows, enable_categorical=True), pred_contribs=True)[:, :-1]


def _time_row_by_row(peer: Callable, model, rows, background, game) -> tuple[float, np.ndarray, bool]:
    """Seconds for all rows, the values of those that were explained, and whether the time is scaled up."""
    first, values = timed(lambda: peer(model, rows[:1], background, game), repeat_within=0.5)
    seconds, count = first, 1
    while count < len(rows) and seconds - first < PEER_SECONDS:
        count = min(len(rows), count * (2 if seconds > PEER_SECONDS / 2 else 4))
        seconds, values = timed(lambda count=count: peer(model, rows[:count], background, game))
    if count == len(rows):
        return seconds, values, False
    return first + (seconds - first) * (len(rows) - 1) / (count - 1), values, True


@dataclass(frozen=True)
class TreeCase:
    kind: str
    game: str
    target: float
    depth: int = 6
    n_rows: int = 30_000
    n_background: int = 30_000
    # Against 30,000 background rows, shap and shapiq take seconds per row. A few cases suffice to show that.
    all_peers: bool = False

    def run(self, with_peers: bool) -> Result:
        model, training = fitted(self.kind, self.depth)
        rows = training[: self.n_rows]
        if self.n_rows > len(training):
            rows = training.sample(self.n_rows, replace=True, random_state=0, ignore_index=True)
        background = training[-self.n_background :] if self.game == "interventional" else None

        def ours():
            return attribute(model, rows, background, method=self.game)

        memory = working_memory(ours)
        seconds, explanation = timed(ours, repeat_within=1)
        result = Result(seconds, memory, self.target)
        peers = {"woodelf": _woodelf} if with_peers else {}
        if with_peers and (self.game == "path" or self.all_peers):
            peers |= {"shap": _shap, "shapiq": _shapiq}
        if with_peers and self.game == "path" and self.kind != "forest":
            peers["library"] = _own
        output_range = np.ptp(attribute(model, training[:500], method="path").values.sum(axis=1))
        for name, peer in peers.items():
            try:
                if name == "woodelf":
                    taken, values = timed(lambda peer=peer: peer(model, rows, background, self.game))
                    scaled = False
                else:
                    taken, values, scaled = _time_row_by_row(peer, model, rows, background, self.game)
            except Exception as error:
                result.notes[name] = f"fails ({type(error).__name__})"
                continue
            gap = np.abs(values - explanation.values[: len(values)]).max() / output_range
            result.add_peer(name, taken, scaled, gap, counts=gap <= SAME_ANSWER)
        return result


CASES = {
    f"{name}/{game}": TreeCase(kind, game, target, **sizes)
    for name, kind, target, sizes in [
        ("depth-6", "xgboost", 10, {"all_peers": True}),
        ("million", "xgboost", 10, {"n_rows": 1_000_000}),
        ("depth-4", "xgboost", 3, {"depth": 4}),
        ("depth-8", "xgboost", 3, {"depth": 8}),
        ("depth-10", "xgboost", 3, {"depth": 10}),
        ("lightgbm", "lightgbm", 3, {}),
        ("categories", "categories", 3, {"all_peers": True}),
        ("200-features", "wide", 3, {}),
        ("forest", "forest", 1, {"n_rows": 1000, "n_background": 500, "all_peers": True}),
        ("one-row", "xgboost", 1, {"n_rows": 1, "all_peers": True}),
    ]
    for game in GAMES
}
