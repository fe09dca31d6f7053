"""Eight float64 numbers that kernels hold and combine as one value.

Numba vectorises long loops, but not the short sums that the tree kernels are made of. This type maps to an
LLVM vector, which becomes whatever vector instructions the processor has.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from governance.models.base import Floats

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="governance_vector")


_vector = _VectorType()
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled: Callable[..., Any] = intrinsic(function)
    return compiled


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


@_intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The `index`-th vector of a contiguous float64 array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _vector(array, types.intp), build


@_intrinsic
def strided(typing: Any, array: Any, start: Any, step: Any) -> Any:
    """Every `step`-th number from `start`. Left to itself, LLVM uses slower gather instructions."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        vector, at = _VECTOR(None), arguments[1]
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, builder.load(builder.gep(data, [at])), _INDEX(lane))
            at = builder.add(at, arguments[2])
        return vector

    return _vector(array, types.intp, types.intp), build


@_intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Overwrite the `index`-th vector of a contiguous float64 array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.intp, _vector), build


@_intrinsic
def filled(typing: Any, number: Any) -> Any:
    """A vector with `number` in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _shuffle(builder, builder.insert_element(_VECTOR(None), arguments[0], _INDEX(0)), [0] * WIDTH)

    return _vector(types.float64), build


@_intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = arguments[0]
        for half in (4, 2, 1):
            lanes = list(range(2 * half))
            rest = builder.fadd(_shuffle(builder, rest, lanes[:half]), _shuffle(builder, rest, lanes[half:]))
        return builder.extract_element(rest, _INDEX(0))

    return types.float64(_vector), build


@_intrinsic
def bit_count(typing: Any, number: Any) -> Any:
    """The number of set bits in an integer, for which Numba has no function."""
    return types.uint64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    lower_builtin(operation, _VectorType, _VectorType)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )
    type_callable(operation)(lambda context: lambda a, b: _vector if a == b == _vector else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def vector_space(count: int) -> Floats:
    """Room for `count` vectors, none of which straddles two cache lines."""
    room = np.empty((count + 1) * WIDTH)
    skip = -room.ctypes.data % (8 * WIDTH) // 8
    return room[skip : skip + count * WIDTH]


@cache
def quadrature(n_vectors: int) -> Floats:
    """Gauss-Legendre points on (0, 1) and their weights, as alternating vectors.

    A leaf's Shapley values are integrals of a polynomial whose degree is below its number of players, so one
    vector of points is exact for 16 players.
    """
    points, weights = np.polynomial.legendre.leggauss(n_vectors * WIDTH)
    return np.hstack([(points.reshape(-1, WIDTH) + 1) / 2, weights.reshape(-1, WIDTH) / 2]).ravel()
