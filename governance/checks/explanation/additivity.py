"""explanation.additivity: do the contributions add up to the score that is really served?"""

import numpy as np
from scipy.special import expit, softmax

from governance.checks.measurement import Audited, Check, Limits, Measurement, Observation, Topic
from governance.data.rows import Floats
from governance.exhibits import Estimate
from governance.portfolio.attributions import output_total
from governance.spec.policy import Limit, Rule
from governance.wording import styled


def measure(audited: Audited, limits: Limits) -> Measurement:
    attributions, scale = audited.require_model(), audited.spec.attribution.scale
    scorer, explained = attributions.scorer, attributions.explained
    total = attributions.base + attributions.values.sum(axis=1)
    gaps = [_relative_gap(total, attributions.output)]
    if scale == "raw" and scorer.model.link != "identity":
        # Asked of the library again, because near 0 and 1 a probability would hide a wrong sum.
        raw = scorer.aligned(scorer.model.raw(scorer.prepare(explained.rows.frame)), output_total(scorer, scale))
        gaps.append(_relative_gap(total, raw))
        total = (
            softmax(total, axis=1)
            if scorer.model.link == "softmax"
            else {"logit": expit, "log": np.exp}[scorer.model.link](total)
        )
    gap = max(*gaps, _relative_gap(total, explained.predictions))

    adds_up = gap <= limits["residual"]
    observation = Observation(
        f"The contributions {'add up' if adds_up else 'do not add up'} to the served score"
        f"{' in all' if adds_up else ' in some of the'} {len(total):,} explained rows: the largest gap is "
        f"{styled(gap, 'tiny')} of the output's size.",
        material=not adds_up,
        figure=Estimate(value=gap),
        limit="residual",
    )
    advice = "Give no reasons from these attributions. Check that the model scores a row the same way every time."
    method = (
        "For every explained row, the base value and the contributions were summed, and compared with the output "
        "of the model's own library and with the served score. The output's size is its range or its largest "
        "absolute value, whichever is more."
    )
    return Measurement([Topic([observation], advice)], method)


def _relative_gap(ours: Floats, theirs: Floats) -> float:
    gap = float(np.abs(ours - theirs).max() / (max(np.ptp(theirs), np.abs(theirs).max()) or 1.0))
    return gap if np.isfinite(gap) else 1.0


CHECK = Check(
    "explanation.additivity",
    "Contributions add up",
    Rule(
        alarm="fail",
        required=True,
        limits={
            "residual": Limit(
                value=1e-4, style="tiny", meaning="Largest gap between the sum and the output, by its size"
            )
        },
    ),
    measure,
)
