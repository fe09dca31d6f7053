"""explanation.stability: do a customer's main reasons survive a refit, and a small change of inputs?"""

import numpy as np
import pandas as pd

from governance.checks.explanation.reasons import DEFINITION, Comparison, comparison_table
from governance.checks.explanation.study import Cast, Study, study
from governance.checks.measurement import Audited, Check, Limits, Measurement, NotApplicable, Topic
from governance.checks.refitting import REFIT_SHARE, twin
from governance.checks.robustness.noise import LEVELS, measured_inputs, perturb
from governance.checks.robustness.probing import Probe
from governance.spec.policy import Limit, Rule
from governance.wording import counted, listed, percent

MOST_PLAYERS = 30
NOISE = LEVELS[0]
CAUSES = {"refit": "Training again", "noise": f"An error of about {NOISE:.0%} in the inputs"}
ADVICE = {
    "refit": "The reasons given depend on the luck of training. Regularise the model, train on more rows, or group "
    "inputs that stand in for each other.",
    "noise": "Customers who hardly differ get different reasons. Regularise or smooth the model in the named inputs.",
}


def measure(audited: Audited, limits: Limits) -> Measurement:
    attributions, sample = audited.require_model(), audited.once(study)
    can_refit, measured = audited.model.origin == "trained", audited.once(measured_inputs)
    if not can_refit and not measured:
        raise NotApplicable("The model was trained elsewhere, and no input is a measured quantity to change slightly.")
    if not sample.enough_data:
        return sample.too_small()

    cast, sampler = Cast.of(audited, MOST_PLAYERS), attributions.sampling.sampler if attributions.sampling else "ctree"
    # The same seed throughout, so that an estimate's own noise is not taken for a change.
    engine = sample.engine(attributions.method, cast, sampler=sampler)
    original, altered = sample.values(engine), {}
    method = (
        f"Each of {sample.extent} was explained by the card's method, at quick settings and against "
        f"{len(sample.background):,} training rows."
    )
    if can_refit:
        scorer = audited.once(twin).scorer
        altered["refit"] = sample.values(sample.engine(attributions.method, cast, scorer, sampler), scorer=scorer)
        method += f" So was a model trained with another seed on {REFIT_SHARE:.0%} of the training rows."
    else:
        method += " The model was trained elsewhere, so no refit was tried."
    if measured:
        altered["noise"] = sample.values(engine, _with_noise(sample, measured))
        method += f" Noise was added to {counted(len(measured), 'measured input')} as in robustness.noise."
    else:
        method += " No input is a measured quantity, so no small change was tried."

    compared = {key: Comparison.of(original, values, cast, sample.weight) for key, values in altered.items()}
    topics = [
        Topic([each.observation(f"{CAUSES[key]} loses", cast, limits[key], key)], ADVICE[key])
        for key, each in compared.items()
    ]
    changes = [
        f"{CAUSES[key].lower()} changes it in {percent(1 - each.same_first)} of rows"
        for key, each in compared.items()
        if each.same_first < 1
    ]
    table = comparison_table("Main reasons after a change", "Change", {CAUSES[key]: compared[key] for key in compared})
    return Measurement(
        topics,
        f"{method} {DEFINITION}{cast.cap}",
        [table],
        limits_of_use=[f"The first reason is partly luck: {listed(changes)}."] if changes else [],
    )


def _with_noise(sample: Study, columns: list[str]) -> pd.DataFrame:
    probe, train = Probe(sample.audited, sample.scored), sample.audited.dataset.train.frame
    draws = np.random.default_rng(sample.audited.spec.seed).standard_normal((len(columns), len(probe.frame)))
    noisy = probe.frame.copy()
    for name, draw in zip(columns, draws, strict=True):
        noisy[name] = probe.numbers(name, perturb(noisy[name], train[name], NOISE * draw))
    return noisy


CHECK = Check(
    "explanation.stability",
    "Stability of reasons",
    Rule(
        alarm="warn",
        limits={
            "refit": Limit(value=0.25, meaning="Largest share of main reasons lost by training again"),
            "noise": Limit(value=0.1, meaning="Largest share of main reasons lost to small errors in the inputs"),
        },
    ),
    measure,
)
