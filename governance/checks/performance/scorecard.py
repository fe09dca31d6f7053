"""The simple model that a bank would otherwise use: one regression, with no interactions."""

from dataclasses import dataclass

import numpy as np

from governance.checks.data.signals import BinnedInputs, bin_means, binned_inputs, explained
from governance.checks.measurement import Audited
from governance.checks.performance.responses import Response, responses
from governance.data.rows import Floats, Rows
from governance.statistics.glm import fit_glm, to_link

MOST_INPUTS = 40
# In events: how far a thin bin is pulled towards the average.
PRIOR_EVENTS = 5
RIDGE = 10
NAMES = {"logit": "logistic regression", "log": "Poisson regression", "identity": "linear regression"}


@dataclass(frozen=True)
class Scorecard:
    name: str
    inputs: int
    # In the shape of the model's own predictions: for `binned_inputs`' rows, and for the test rows.
    on_train: Floats
    on_test: Floats


def scorecard(audited: Audited) -> Scorecard | None:
    """None for a vendor's score, whose inputs are unknown. Ask for it with `audited.once(scorecard)`."""
    if audited.model.origin == "vendor":
        return None
    inputs, test = audited.once(binned_inputs), audited.dataset.test
    targets = responses(audited, inputs.rows)
    on_train, on_test = (np.tile([each.average for each in targets], (len(rows), 1)) for rows in (inputs.rows, test))
    used: set[int] = set()
    for target in targets:
        if target.can_be_judged and inputs.bins:
            chosen = _strongest(inputs, target)
            fitting, testing = _terms(inputs, chosen, target, test)
            fit = fit_glm(fitting, target.value, target.weight, target.link, RIDGE)
            on_train[:, target.output], on_test[:, target.output] = fit.predict(fitting), fit.predict(testing)
            used.update(chosen)
    return Scorecard(NAMES[targets[0].link], len(used), on_train, on_test)


def _prior(target: Response) -> float:
    return PRIOR_EVENTS * len(target.value) / target.events


def _strongest(inputs: BinnedInputs, target: Response) -> list[int]:
    if len(inputs.codes) <= MOST_INPUTS:
        return list(range(len(inputs.codes)))
    fits = [-explained(target, inputs.cross_fitted(codes, target, _prior(target))) for codes in inputs.codes]
    return [int(position) for position in np.argsort(fits, kind="stable")[:MOST_INPUTS]]


def _terms(inputs: BinnedInputs, chosen: list[int], target: Response, test: Rows) -> tuple[Floats, Floats]:
    """Each input as the mean outcome of its bin, and a number also as itself; all standardised."""
    pairs, prior = [], _prior(target)
    for position in chosen:
        bins, codes = inputs.bins[position], inputs.codes[position]
        means = to_link(bin_means(codes, bins.size, target, prior), target.link)
        # Cross-fitted, or the regression would trust bins that have only memorised their rows.
        pairs.append((to_link(inputs.cross_fitted(codes, target, prior), target.link), means[bins.assign(test.frame)]))
        if len(bins.edges):
            own, later = (rows.frame[bins.column].to_numpy(dtype=float) for rows in (inputs.rows, test))
            low, middle, high = np.nanquantile(own, [0.005, 0.5, 0.995])
            own, later = (np.nan_to_num(np.clip(values, low, high), nan=middle) for values in (own, later))
            pairs.append((own, later))
    fitting, testing = (np.array(side).T for side in zip(*pairs, strict=True))
    centre = fitting.mean(axis=0)
    spread = np.where(np.ptp(fitting, axis=0) > 1e-9 * np.abs(centre), fitting.std(axis=0), np.inf)
    return (fitting - centre) / spread, (testing - centre) / spread
