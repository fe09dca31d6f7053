"""explanation.additivity for pictures: do the parts add up to the probability that was served?"""

import numpy as np

from governance.checks.measurement import Audited, Limits, Measurement, Observation, Topic
from governance.exhibits import Estimate
from governance.images.attributions import explained_pictures
from governance.images.served import served_images
from governance.wording import counted, styled


def measure(audited: Audited, limits: Limits) -> Measurement:
    served, explained = served_images(audited).collection.probabilities, audited.once(explained_pictures)
    gap = max(
        float(np.abs(found.base + found.cells.sum(axis=(0, 1)) - served[each.picture.position, each.outputs]).max())
        for each in explained
        for found in each.by_mask.values()
    )
    adds_up = gap <= limits["residual"]
    observation = Observation(
        f"The contributions {'add up' if adds_up else 'do not add up'} to the served probabilities in the "
        f"{counted(len(explained), 'explained picture')}: the largest gap is {styled(gap, 'tiny')}.",
        material=not adds_up,
        figure=Estimate(value=gap),
        limit="residual",
    )
    advice = "Give no reasons from these attributions. Check that the model scores a picture the same way every time."
    method = (
        "For every explained picture, class and mask, the contributions were added to the probability of the fully "
        "masked picture, and compared with the probability that the picture got when all were scored."
    )
    return Measurement([Topic([observation], advice)], method)
