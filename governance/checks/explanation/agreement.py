"""explanation.agreement: do interventional, conditional and LIME explanations give the same main reasons?"""

import numpy as np

from governance.attribution import Players
from governance.checks.explanation.reasons import DEFINITION, Comparison, comparison_table
from governance.checks.explanation.study import Study, study
from governance.checks.measurement import Audited, Check, Limits, Measurement, Topic
from governance.data.rows import Floats
from governance.portfolio.methods import engine_groups
from governance.spec.policy import Limit, Rule
from governance.wording import percent

ADVICE = (
    "The reasons given depend on the method. Check the named inputs by hand before quoting them to a customer, "
    "group inputs that belong together, or simplify the model."
)


def measure(audited: Audited, limits: Limits) -> Measurement:
    sample = audited.once(study)
    if not sample.enough_data:
        return sample.too_small()
    cast, lime = sample.cast, sample.by("lime") * _unlikeness(sample)
    pairs = {
        ("interventional", "conditional"): (sample.interventional, sample.conditional),
        ("interventional", "LIME"): (sample.interventional, lime),
        ("conditional", "LIME"): (sample.conditional, lime),
    }
    compared = {names: Comparison.of(*values, cast, sample.weight) for names, values in pairs.items()}
    worst_first = sorted(compared.items(), key=lambda each: -each[1].lost.value)
    observations = [
        each.observation(f"Going from the {first} to the {second} explanation loses", cast, limits["lost"], "lost")
        for (first, second), each in worst_first
    ]
    all_clear = f"The three methods mostly agree. {observations[0].statement} No pair loses more."
    method = (
        f"Each of {sample.extent} was explained by interventional values, by conditional values (ctree) and by "
        f"LIME, at quick settings and against {len(sample.background):,} training rows. LIME's weights were counted "
        f"from the average row, as Shapley values are. {DEFINITION}{cast.cap}"
    )
    named = {f"{first.capitalize()} to {second}": each for (first, second), each in compared.items()}
    differing = 1 - min(each.same_first for each in compared.values())
    noted = (
        f"The order of reasons depends on the method: two methods differ on the first in {percent(differing)} of rows."
    )
    return Measurement(
        [Topic(observations, ADVICE, all_clear=all_clear)],
        method,
        [comparison_table("Main reasons under three methods", "From one method to another", named)],
        limits_of_use=[noted] if differing else [],
    )


def _unlikeness(sample: Study) -> Floats:
    """For each row and player, the share of the background that lies in another of LIME's bins.

    A LIME weight sets the row's bin against all others, and a Shapley value sets it against the average, which
    includes that bin. Without this factor, LIME would call "no arrears" a main reason for nearly everyone.
    """
    from governance.attribution.dependent.background import Background
    from governance.attribution.dependent.lime.neighbourhood import Neighbourhoods

    scorer, rows = sample.audited.require_model().scorer, sample.background
    frame, weights = scorer.prepare(rows.frame), rows.weight / rows.weight.sum()
    players = Players.of(scorer.model, list(frame.columns), engine_groups(scorer, sample.cast.players))
    background = Background.of(scorer.model, players.select(frame), players, weights, np.zeros((len(frame), 1)))
    bins = Neighbourhoods(background)
    own, others = bins.codes(background.encode(scorer.prepare(sample.scored.rows.frame))), bins.codes(background.matrix)
    by_column = np.array([(ours[:, None] != theirs) @ weights for ours, theirs in zip(own, others, strict=True)])
    return np.array([by_column[players.of_column == player].mean(axis=0) for player in range(len(players))]).T


CHECK = Check(
    "explanation.agreement",
    "Agreement between methods",
    Rule(
        alarm="warn",
        limits={"lost": Limit(value=0.5, meaning="Largest share of main reasons that another method does not give")},
    ),
    measure,
)
