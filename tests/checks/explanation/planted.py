"""Small regressions whose inputs have a known dependence, for a function or a trained model to be audited on."""

import numpy as np
import pandas as pd

from tests.support import analyse


def normals(rows=600, correlation=0.0):
    """Standard normal `a`, `b` and `c`, where `b` follows `a` this closely."""
    a, luck, c, error = np.random.default_rng(0).standard_normal((4, rows))
    b = correlation * a + np.sqrt(1 - correlation**2) * luck
    return pd.DataFrame({"a": a, "b": b, "c": c, "default": 2 * a + c + 0.3 * error})


def regression(folder, frame, function=None, **keys):
    return analyse(folder, frame, fitted=function, task="regression", **keys)
