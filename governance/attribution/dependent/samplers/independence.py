"""The test at each node of a conditional inference tree (Hothorn, Hornik and Zeileis, 2006).

Under permutation, the quadratic statistic between two blocks of columns is n - 1 times the sum of their squared
canonical correlations. It is chi-squared, with the product of the blocks' ranks as its degrees of freedom.
"""

import math

import numpy as np

from governance.attribution.dependent.background import Indices
from governance.attribution.dependent.samplers.sums import dot
from governance.attribution.trees.compiling import helper, kernel
from governance.models.base import Floats

# A column counts as a combination of others if they leave less than this share of its variance.
COLLINEAR = 1e-9


@kernel
def log_chi_squared_tail(statistic: float, freedom: int) -> float:
    """The logarithm of the p-value, which still ranks predictors where the p-values themselves underflow."""
    shape, half = freedom / 2, statistic / 2
    if half <= 0:
        return 0.0
    log_front = shape * math.log(half) - half - math.lgamma(shape)
    if half < shape + 1:
        term = total = 1 / shape
        while term > 1e-14 * total:
            shape += 1
            term *= half / shape
            total += term
        return math.log1p(-total * math.exp(log_front))
    # Legendre's continued fraction, evaluated from its far end.
    tail = 0.0
    for depth in range(30 + int(2 * math.sqrt(shape)), 0, -1):
        tail = depth * (shape - depth) / (half + 2 * depth + 1 - shape + tail)
    return log_front - math.log(half + 1 - shape + tail)


@helper
def _factor(block: Floats, size: int, factor: Floats, column: int, first: int, n_responses: int) -> bool:
    """Extend a Cholesky factor by one column of `block`, and say whether it adds to the rank.

    A response is factored against the responses before it. A predictor's column is first freed of the earlier
    columns of its predictor, from `first` on, and then expressed in the whitened responses.
    """
    n_against = min(column, n_responses)
    own = max(first, n_against)
    for other in range(n_against + column - own + 1):
        index = np.uint64(other if other < n_against else own + other - n_against)
        factor[column, index] = dot(block[column], block[index], size)
    variance = left = factor[column, column]
    for start, stop in ((0, n_against), (own, column)):
        for other in range(start, stop):
            value = factor[column, other]
            for inner in range(start, other):
                value -= factor[np.uint64(column), np.uint64(inner)] * factor[np.uint64(other), np.uint64(inner)]
            # The diagonal holds reciprocals, and zero for a column that added nothing.
            factor[column, other] = value * factor[other, other]
            if start >= first:
                left -= factor[column, other] ** 2
    adds = variance > 0 and left > COLLINEAR * variance
    factor[column, column] = 1 / math.sqrt(left) if adds else 0.0
    if column >= n_responses:
        for response in range(n_responses):
            for other in range(own, column):
                factor[column, response] -= factor[column, other] * factor[other, response]
            factor[column, response] *= factor[column, column]
    return bool(adds)


@helper
def log_p_values(
    block: Floats, size: int, bounds: Indices, effective_size: float, factor: Floats, log_p: Floats
) -> None:
    """Fill `log_p` for each predictor against all responses.

    `block` holds centred columns over its first `size` rows: the responses up to `bounds[0]`, and then
    predictor k from `bounds[k]` to `bounds[k + 1]`. `factor` is working space.
    """
    n_responses = bounds[0]
    response_rank = 0
    for predictor in range(-1, len(log_p)):
        first = bounds[predictor] if predictor >= 0 else 0
        rank, association = 0, 0.0
        for column in range(first, bounds[predictor + 1]):
            rank += _factor(block, size, factor, column, first, n_responses)
            for response in range(n_responses if predictor >= 0 else 0):
                association += factor[column, response] ** 2
        if predictor < 0:
            response_rank = rank
        else:
            freedom = rank * response_rank
            log_p[predictor] = log_chi_squared_tail((effective_size - 1) * association, freedom) if freedom else 0
