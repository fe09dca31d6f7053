"""The one sum that kernels may regroup, so that it runs on vector instructions."""

from collections.abc import Callable

import numba

from governance.attribution.trees.compiling import OPTIONS
from governance.models.base import Floats


def _dot(left: Floats, right: Floats, size: int) -> float:
    total = 0.0
    for at in range(size):
        total += left[at] * right[at]
    return total


#: The inner product of the first `size` entries of two vectors.
dot: Callable[[Floats, Floats, int], float] = numba.njit(no_cpython_wrapper=True, fastmath={"reassoc"}, **OPTIONS)(_dot)
