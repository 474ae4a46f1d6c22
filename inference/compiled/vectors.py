"""Eight-lane vectors for Numba, in generic LLVM that any processor can run.

Vectors of float32 support + - * and /, and vectors of int32 support + and -. The right operand may
be a scalar. An array's topic axis is padded to a whole number of vectors.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8

_INT32 = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT32, LANES)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_NEGLIGIBLE_EXPONENT = -90


def padded_size(num_topics: int) -> int:
    return -(-num_topics // LANES) * LANES


def lane_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros with the last axis padded, on cache lines that no other thread's array shares."""
    shape = (*shape[:-1], padded_size(shape[-1]))
    size, line = math.prod(shape), 16
    buffer = np.zeros(size + 2 * line, dtype)
    start = -(buffer.ctypes.data // buffer.itemsize) % line
    return buffer[start : start + size].reshape(shape)


def in_lanes(values: np.ndarray) -> np.ndarray:
    """The values as float32, with zeros in the padding."""
    padded = lane_zeros(values.shape)
    padded[..., : values.shape[-1]] = values
    return padded


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector({dtype})")


_floats, _ints = _Vector(types.float32), _Vector(types.int32)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _FLOATS if vector == _floats else _INTS)


def _constant(value: int) -> Any:
    return ir.Constant(_INTS, [value] * LANES)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(_INTS, lanes))


def _broadcast(context: Any, builder: Any, value: Any, source: Any, vector: _Vector) -> Any:
    if isinstance(source, _Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    scalar = context.cast(builder, value, source, vector.dtype)
    return _shuffle(builder, builder.insert_element(blank, scalar, _INT32(0)), blank, [0] * LANES)


def _prefix_sums(builder: Any, vector: Any) -> Any:
    # Each round adds the first half's total to the second half of ever wider groups.
    for width in (1, 2, 4):
        sources = [n // width * width - 1 if n & width else LANES for n in range(LANES)]
        vector = builder.fadd(
            vector, _shuffle(builder, vector, ir.Constant(_FLOATS, None), sources)
        )
    return vector


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _register_operator(function: Any, for_floats: str, for_ints: str | None = None) -> None:
    @type_callable(function)
    def infer(_: Any) -> Callable[..., Any]:
        def typer(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
            supported = left == _floats or (left == _ints and for_ints)
            return left if supported and (right == left or right in types.number_domain) else None

        return typer

    @lower_builtin(function, _Vector, _Vector)
    @lower_builtin(function, _Vector, types.Number)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, other = signature.args
        instruction = getattr(builder, for_floats if vector == _floats else str(for_ints))
        return instruction(values[0], _broadcast(context, builder, values[1], other, vector))


_register_operator(operator.add, "fadd", "add")
_register_operator(operator.sub, "fsub", "sub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A pointer to the vector at `array[index]`, checked when Numba's bounds checks are on."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    if isinstance(index_type, types.BaseTuple):
        given = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    else:
        given = zip([values[1]], [index_type], strict=True)
    index = [context.cast(builder, value, source, types.intp) for value, source in given]
    if context.enable_boundscheck:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(LANES - 1))]
        cgutils.get_item_pointer(context, builder, array_type, array, last, boundscheck=True)
    pointer = cgutils.get_item_pointer(
        context, builder, array_type, array, index, boundscheck=context.enable_boundscheck
    )
    return builder.bitcast(pointer, context.get_value_type(_Vector(array_type.dtype)).as_pointer())


def _holds_vectors(array: Any) -> bool:
    return array.layout == "C" and array.dtype in (types.float32, types.int32)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_Vector(array.dtype)(array, index), generate) if _holds_vectors(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector, or a scalar to every lane, starting at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _broadcast(context, builder, values[2], value, _Vector(array.dtype))
        builder.store(vector, _address(context, builder, signature, values), align=4)

    return (types.void(array, index, value), generate) if _holds_vectors(array) else None


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of `array[index]` ahead of its use."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *map(_INT32, (0, 3, 1)))

    return types.void(array, index), generate


@intrinsic
def zeros(_: Any) -> Any:
    return _floats(), lambda *_: ir.Constant(_FLOATS, None)


@intrinsic
def floats(_: Any, vector: Any) -> Any:
    return _floats(_ints), lambda _, builder, __, values: builder.sitofp(values[0], _FLOATS)


@intrinsic
def scaled_plus(_: Any, counts: Any, slope: Any, offset: Any) -> Any:
    """counts * slope + offset. The slope is 0 or a power of two, so fusing changes no result."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        scalars = [
            _broadcast(context, builder, each, types.float32, _floats) for each in values[1:]
        ]
        vector = builder.sitofp(values[0], _FLOATS)
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", _FLOATS, vector, *scalars)

    return _floats(_ints, types.float32, types.float32), generate


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *values), *values)

    return _ints(_ints, _ints), generate


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _call(builder, f"llvm.vector.reduce.smax.v{LANES}i32", _INT32, values[0])

    return types.int32(_ints), generate


@intrinsic
def split_exponent(_: Any, vector: Any) -> Any:
    """Positive floats as mantissas in [1, 2) and integer powers of two. 0 becomes 2^-127."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], _INTS)
        biased = builder.lshr(bits, _constant(_MANTISSA_BITS))
        fraction = builder.and_(bits, _constant((1 << _MANTISSA_BITS) - 1))
        mantissa = builder.or_(fraction, _constant(_EXPONENT_BIAS << _MANTISSA_BITS))
        parts = [builder.bitcast(mantissa, _FLOATS), builder.sub(biased, _constant(_EXPONENT_BIAS))]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.Tuple([_floats, _ints])(_floats), generate


@intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """For exponents of at most 0. Negligible powers become 0, so that no product is subnormal."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        biased = builder.add(values[0], _constant(_EXPONENT_BIAS))
        matters = builder.icmp_signed(">", values[0], _constant(_NEGLIGIBLE_EXPONENT))
        bits = builder.select(matters, builder.shl(biased, _constant(_MANTISSA_BITS)), _constant(0))
        return builder.bitcast(bits, _FLOATS)

    return _floats(_ints), generate


@intrinsic
def at_most(_: Any, left: Any, right: Any) -> Any:
    """1 in the lanes where `left <= right`, and 0 in the others."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.zext(builder.fcmp_ordered("<=", *values), _INTS)

    return _ints(_floats, _floats), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(_prefix_sums(builder, values[0]), _INT32(LANES - 1))

    return types.float32(_floats), generate


@intrinsic
def lane(_: Any, vector: Any, position: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, types.intp), generate


@intrinsic
def choose_lane(_: Any, weights: Any, uniform: Any) -> Any:
    """A lane drawn in proportion to its weight, by a prefix sum in the register."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        prefix = _prefix_sums(builder, values[0])
        total = _shuffle(builder, prefix, prefix, [LANES - 1] * LANES)
        fraction = _broadcast(context, builder, values[1], types.float32, _floats)
        passed = builder.fcmp_ordered(">", prefix, builder.fmul(total, fraction))
        mask = builder.bitcast(passed, ir.IntType(LANES))
        mask = builder.or_(builder.zext(mask, cgutils.intp_t), cgutils.intp_t(1 << (LANES - 1)))
        return builder.cttz(mask, cgutils.true_bit)

    return types.intp(_floats, types.float32), generate
