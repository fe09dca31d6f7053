"""Domains learnt from the public data sets and from generated tables."""

import numpy as np
import pandas as pd

from governance.data.dataset import load_dataset
from governance.domain.learning import learn_domain
from governance.spec.audit import read_audit
from tests.support import ROOT, write_audit

FILES = {"credit-card": "credit-card/credit.csv", "adult": "adult/adult.data", "california": "california/housing.csv"}


def learnt(spec):
    dataset = load_dataset(spec)
    return learn_domain(dataset.train, dataset.features, [], spec), dataset


def generated(folder, frame, **keys):
    return learnt(read_audit(write_audit(folder, frame, **keys)))


def public(data, name, *, all_inputs=True):
    """An example's audit. By default the inputs are not narrowed to those that it lists."""
    spec = read_audit(ROOT / f"examples/{name}.yaml", data / FILES[name])
    if all_inputs and spec.data.features:
        features = [each for each in spec.data.format.columns if each not in (spec.data.target, *spec.data.exclude)]
        spec = spec.model_copy(update={"data": spec.data.model_copy(update={"features": features})})
    return learnt(spec)


def shuffled(frame, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame({name: cells.array.take(random.permutation(len(frame))) for name, cells in frame.items()})


def rejected(domain, test):
    """The shares rejected among real rows on land, and among shuffled rows."""
    real = domain.assess(test)
    return (~real.inside[~real.because("in water")]).mean(), (~domain.assess(shuffled(test)).inside).mean()
