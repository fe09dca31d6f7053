"""Ways to draw absent players given the present ones."""

from governance.attribution.dependent.samplers.base import Sampler
from governance.attribution.dependent.samplers.ctree import CtreeSampler
from governance.attribution.dependent.samplers.empirical import EmpiricalSampler
from governance.attribution.dependent.samplers.gaussian import CopulaSampler, GaussianSampler

BY_NAME: dict[str, type[Sampler]] = {
    "ctree": CtreeSampler,
    "empirical": EmpiricalSampler,
    "copula": CopulaSampler,
    "gaussian": GaussianSampler,
}
