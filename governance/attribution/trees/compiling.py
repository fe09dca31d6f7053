"""How the kernels are compiled, cached and spread over threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")

# Kernels get their work space from the caller. Doing without Numba's allocator, and the reference counting
# that comes with it, makes them compile and run faster.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, and keep the result beside the package or else in the user's cache folder."""
    try:
        return cast("Callable[P, R]", numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:
        # Neither place can be written, so each process compiles for itself.
        return cast("Callable[P, R]", numba.njit(**OPTIONS)(function))


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call."""
    return cast("Callable[P, R]", numba.njit(no_cpython_wrapper=True, **OPTIONS)(function))


def default_threads() -> int:
    """All usable cores, unless NUMBA_NUM_THREADS or OMP_NUM_THREADS allows fewer."""
    cores: int = numba.config.NUMBA_NUM_THREADS
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(limit)) if limit.isdigit() and int(limit) > 0 else cores


def in_parallel(work: Callable[[int, int], None], start: int, stop: int, threads: int, least: int = 1) -> None:
    """Call `work(first, last)` on consecutive shares of a range, each of at least `least` items.

    Plain threads rather than Numba's own: those triple the compile time, and are not safe across a fork.
    """
    shares = max(1, min(threads, (stop - start) // least))
    if shares == 1:
        work(start, stop)
        return
    edges = [start + (stop - start) * share // shares for share in range(shares + 1)]
    with ThreadPoolExecutor(shares) as pool:
        for future in [pool.submit(work, first, last) for first, last in pairwise(edges)]:
            future.result()
