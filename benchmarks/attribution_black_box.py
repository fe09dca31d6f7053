"""The black-box case of the attribution benchmark: the time to reach the same error with 23 features.

The black box is a boosted model behind a function, so the exact answer is known from its trees.
"""

from dataclasses import dataclass

import numpy as np
import shap
import shapiq
from attribution_timing import Result, timed, working_memory
from attribution_trees import fitted

from governance import attribute

N_ROWS, N_BACKGROUND = 6, 100
PEER_COALITIONS = 1024


def _shap_kernel(score, rows, background):
    np.random.seed(0)
    explainer = shap.KernelExplainer(score, background)
    return explainer.shap_values(rows, nsamples=PEER_COALITIONS, l1_reg=False, silent=True)


def _shap_permutation(score, rows, background):
    explainer = shap.PermutationExplainer(score, shap.maskers.Independent(background, N_BACKGROUND), seed=0)
    return explainer(rows, max_evals=PEER_COALITIONS, silent=True).values


def _shapiq(approximator):
    def explain(score, rows, background):
        values = []
        for seed, row in enumerate(rows):
            game = shapiq.MarginalImputer(score, background, x=row, sample_size=N_BACKGROUND, random_state=0)
            solver = approximator(n=len(row), pairing_trick=True, random_state=seed)
            values.append(solver.approximate(PEER_COALITIONS, game).get_n_order_values(1))
        return np.array(values)

    return explain


PEERS = {
    "shap": {"Kernel": _shap_kernel, "Permutation": _shap_permutation},
    "shapiq": {name: _shapiq(getattr(shapiq.approximator, name)) for name in ("KernelSHAP", "LeverageSHAP", "OddSHAP")},
}


@dataclass(frozen=True)
class BlackBoxCase:
    target: float = 2

    def run(self, with_peers: bool) -> Result:
        model, training = fitted("xgboost", 6)
        rows, background = training[:N_ROWS].astype(float), training[-N_BACKGROUND:].astype(float)
        truth = attribute(model, rows, background).values

        def score(table):
            return model.get_booster().inplace_predict(
                np.ascontiguousarray(table, dtype=np.float32), predict_type="margin", validate_features=False
            )

        def error(values):
            return float(np.sqrt(np.mean((values - truth) ** 2)))

        def ours(budget):
            return attribute(score, rows, background, budget=budget, tolerance=0)

        best = {}
        for library, estimators in PEERS.items() if with_peers else ():
            for name, peer in estimators.items():
                peer(score, rows[:1].to_numpy(), background.to_numpy())  # Some compile on first use.
                seconds, values = timed(lambda peer=peer: peer(score, rows.to_numpy(), background.to_numpy()))
                # Squared error falls in proportion to time, so their product ranks the estimators.
                run = (seconds * error(values) ** 2, seconds, error(values), name)
                best[library] = min(best.get(library, run), run)

        # Our budget grows until we are at least as accurate as the best peer. Nothing of ours is scaled.
        goal, budget = min(best.values())[2] if best else np.inf, 12_400
        while True:
            seconds, explanation = timed(lambda budget=budget: ours(budget))
            if error(explanation.values) <= goal or budget > 400_000:
                break
            budget = int(budget * 1.25)
        result = Result(seconds, working_memory(lambda: ours(budget)), self.target)
        result.notes["library"] = f"RMSE {error(explanation.values):.2g}"
        for library, (_, taken, reached, name) in best.items():
            result.add_peer(library, taken * (reached / goal) ** 2, scaled=reached != goal)
            result.notes[library] += f" ({name}, RMSE {goal:.2g})"
        return result


CASES = {"black-box": BlackBoxCase()}
