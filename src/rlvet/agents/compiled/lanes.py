"""`Lanes`: 32 float32 values that kernels hold in SIMD registers and treat as one number.

Loops over arrays keep their sums in memory and make LLVM work out how to vectorise each one.
Explicit vectors run faster, compile sooner, and let a layer read like its formula. LLVM splits
them to suit the processor. `+`, `-`, `*` and `/` work on two Lanes, or on Lanes and a number.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_CACHE_LINE = 64

Lanes = Any  # The type exists only inside compiled code.


def aligned_zeros(size: int) -> np.ndarray:
    """Return a float32 array that starts on a cache line, so that no load straddles two."""
    spare = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[start : start + size]


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="rlvet_lanes")  # type: ignore[no-untyped-call]


_lanes = _LanesType()


@register_model(_LanesType)  # type: ignore[no-untyped-call]
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)  # type: ignore[no-untyped-call]


def _shuffle(builder: Any, vector: Any, indices: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(_INDEX, len(indices)), indices)
    return builder.shuffle_vector(vector, vector, order)


def _vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return the arguments as vectors, repeating a plain number in every lane."""
    vectors = []
    for kind, value in zip(signature.args, arguments, strict=True):
        if kind != _lanes:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(ir.Constant(_VECTOR, None), number, _INDEX(0))
            value = _shuffle(builder, first, [0] * LANES)
        vectors.append(value)
    return vectors


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _is_flat(array: Any) -> bool:
    return array == types.float32[::1]


def _define_operator(function: Any, instruction: str, in_place: Any) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _lanes if _lanes in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = _vectors(context, builder, signature, arguments)
        return getattr(builder, instruction)(left, right, flags=("contract",))

    for form in (function, in_place):
        type_callable(form)(lambda context: result_type)  # type: ignore[no-untyped-call]
        for pair in ((_lanes, _lanes), (_lanes, types.Number), (types.Number, _lanes)):
            lower_builtin(form, *pair)(generate)  # type: ignore[no-untyped-call]


_define_operator(operator.add, "fadd", operator.iadd)
_define_operator(operator.sub, "fsub", operator.isub)
_define_operator(operator.mul, "fmul", operator.imul)
_define_operator(operator.truediv, "fdiv", operator.itruediv)

_operation: Callable[[Any], Callable[..., Any]] = intrinsic


@_operation
def load(typing: Any, array: Any, offset: Any) -> Any:
    """`load(array, offset)` reads `array[offset : offset + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_lanes(array, types.intp), generate) if _is_flat(array) else None


@_operation
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """`store(array, offset, value)` writes `array[offset : offset + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, _lanes), generate) if _is_flat(array) else None


@_operation
def add_to(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """`add_to(array, offset, value)` adds to `array[offset : offset + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        result = builder.fadd(builder.load(address, align=4), arguments[2], flags=("contract",))
        builder.store(result, address, align=4)
        return context.get_dummy_value()

    return (types.void(array, types.intp, _lanes), generate) if _is_flat(array) else None


@_operation
def repeat(typing: Any, number: Any) -> Any:
    """`repeat(number)` puts a number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _vectors(context, builder, signature, arguments)[0]

    return _lanes(number), generate


@_operation
def total(typing: Any, value: Any) -> Any:
    """`total(value)` is the sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, width = arguments[0], LANES
        while width > 1:
            width //= 2
            lower = _shuffle(builder, vector, list(range(width)))
            vector = builder.fadd(lower, _shuffle(builder, vector, list(range(width, 2 * width))))
        return builder.extract_element(vector, _INDEX(0))

    return types.float32(_lanes), generate


@_operation
def if_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """`if_greater(left, right, then, otherwise)` picks lane by lane. Any may be a number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second, chosen, other = _vectors(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered(">", first, second), chosen, other)

    return _lanes(left, right, then, otherwise), generate


@_operation
def square_root(typing: Any, value: Any) -> Any:
    """`square_root(value)` takes the root of each lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function = cgutils.get_or_insert_function(  # type: ignore[no-untyped-call]
            builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), f"llvm.sqrt.v{LANES}f32"
        )
        return builder.call(function, arguments)

    return _lanes(_lanes), generate
