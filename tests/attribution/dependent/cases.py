"""Data with known answers, and those answers computed the slow and obvious way."""

from itertools import permutations

import numpy as np
import pandas as pd

from governance.attribution import explainer


def explain(model, rows, background, method, **options):
    return explainer(model, background, method, **options).explain(rows)


def normal_frame(covariance, n_rows=300, seed=0, mean=0.0):
    """Normal rows whose sample mean and covariance are exactly the given ones."""
    noise = np.random.default_rng(seed).normal(size=(n_rows, len(covariance)))
    noise -= noise.mean(axis=0)
    white = noise @ np.linalg.inv(np.linalg.cholesky(np.cov(noise.T))).T
    return pd.DataFrame(white @ np.linalg.cholesky(covariance).T + mean).add_prefix("x")


def random_covariance(size, seed):
    loadings = np.random.default_rng(seed).normal(size=(size, size))
    return loadings @ loadings.T + np.eye(size) / 2


def linear(slopes):
    return lambda rows: rows.to_numpy(dtype=float) @ slopes


def conditional_means(covariance, rows, present):
    """E[X | the present columns] for a centred normal distribution."""
    present = sorted(present)
    slopes = np.linalg.solve(covariance[np.ix_(present, present)], covariance[present])
    return np.asarray(rows)[:, present] @ slopes


def mean_over_orders(worth, n_players, admissible=lambda order: True):
    """Each player's mean marginal contribution, (rows, players), where `worth` takes a set of players."""
    orders = [order for order in permutations(range(n_players)) if admissible(order)]
    known = {frozenset(order[:size]) for order in orders for size in range(n_players + 1)}
    worths = {coalition: worth(coalition) for coalition in known}
    values = np.zeros((len(worths[frozenset()]), n_players))
    for order in orders:
        for size, player in enumerate(order):
            values[:, player] += worths[frozenset(order[: size + 1])] - worths[frozenset(order[:size])]
    return values / len(orders)


def mixed_frame(n_rows=600, seed=0):
    """Dependent columns of several kinds, with gaps, and a score that uses all of them."""
    random = np.random.default_rng(seed)
    job = random.integers(4, size=n_rows)
    pay = job + random.normal(size=n_rows)
    debt = pay + random.normal(size=n_rows)
    frame = pd.DataFrame(
        {
            "job": pd.Categorical(np.array(["care", "clerk", "trade", None])[job]),
            "pay": pay,
            "debt": np.where(random.random(n_rows) < 0.1 + 0.3 * (job == 0), np.nan, debt),
            "late": random.poisson(np.exp(debt / 4)),
        }
    )
    return frame, pay - frame.debt.fillna(4) + (job == 1) * frame.late
