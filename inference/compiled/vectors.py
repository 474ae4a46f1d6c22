"""What the kernels do with vectors. An array's topic axis is padded to a whole number of them.

Most loops take `LANES` topics a step. Longer ones take `WIDE`, or a `RUN` of int16.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .vector_type import INT32, Vector, address, broadcast, call, shuffle

LANES, WIDE, RUN = 8, 16, 64

_CACHE_LINE = 64
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_NEGLIGIBLE_EXPONENT = -90


def padded_size(num_topics: Any, lanes: int = LANES) -> Any:
    return -(-num_topics // lanes) * lanes


def lane_zeros(shape: tuple[int, ...], dtype: Any = np.float32, lanes: int = LANES) -> np.ndarray:
    """Zeros with the last axis padded, on cache lines that no other thread's array shares."""
    shape = (*shape[:-1], padded_size(shape[-1], lanes))
    size, line = math.prod(shape), _CACHE_LINE // np.dtype(dtype).itemsize
    buffer = np.zeros(size + 2 * line, dtype)
    start = -(buffer.ctypes.data // buffer.itemsize) % line
    return buffer[start : start + size].reshape(shape)


def in_lanes(values: np.ndarray, dtype: Any = np.float32, lanes: int = LANES) -> np.ndarray:
    """A copy of the values, with zeros in the padding."""
    padded = lane_zeros(values.shape, dtype, lanes)
    padded[..., : values.shape[-1]] = values
    return padded


def _constant(like: Any, value: int) -> Any:
    return ir.VectorType(INT32, like.type.count)([value] * like.type.count)


def prefix_sums(builder: Any, vector: Any, run: int = 0) -> Any:
    """Within each `run` of lanes, or else over the whole vector."""
    # Each round adds the first half's total to the second half of ever wider groups.
    lanes = vector.type.count
    for width in (2**round for round in range((run or lanes).bit_length() - 1)):
        sources = [n // width * width - 1 if n & width else lanes for n in range(lanes)]
        vector = builder.fadd(vector, shuffle(builder, vector, vector.type(None), sources))
    return vector


def _first_true(builder: Any, flags: Any, otherwise: int) -> Any:
    mask = builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), cgutils.intp_t)
    return builder.cttz(builder.or_(mask, cgutils.intp_t(1 << otherwise)), cgutils.true_bit)


def _loading(array: Any, lanes: int, *arguments: Any, integers: Any = types.int32) -> Any:
    if array.layout != "C" or array.dtype not in (
        types.float32,
        types.uint8,
        types.int16,
        integers,
    ):
        return None
    vector = Vector(types.float32 if array.dtype == types.float32 else integers, lanes)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = builder.load(address(context, builder, signature, values, lanes), align=1)
        extend = builder.zext if array.dtype == types.uint8 else builder.sext
        return found if array.dtype == vector.dtype else extend(found, vector.in_llvm)

    return vector(array, *arguments), generate


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at `array[index]`."""
    return _loading(array, LANES, index)


@intrinsic
def load_wide(_: Any, array: Any, index: Any) -> Any:
    return _loading(array, WIDE, index)


@intrinsic
def load_run(_: Any, array: Any, index: Any) -> Any:
    return _loading(array, RUN, index, integers=types.int16)


@intrinsic
def load_like(_: Any, array: Any, index: Any, like: Any) -> Any:
    return _loading(array, like.lanes, index, like)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector, or a scalar to `LANES` lanes, starting at `array[index]`."""
    vector = value if isinstance(value, Vector) else Vector(array.dtype, LANES)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = address(context, builder, signature, values, vector.lanes)
        builder.store(broadcast(context, builder, values[2], value, vector), pointer, align=1)

    is_sound = array.layout == "C" and array.dtype == vector.dtype
    return (types.void(array, index, value), generate) if is_sound else None


@intrinsic
def gather(_: Any, array: Any, positions: Any) -> Any:
    """`array[positions]`, a lane at a time: many processors' own gathers are slower."""
    vector = Vector(array.dtype, positions.lanes)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        found, one = vector.in_llvm(None), types.void(array, types.uint32)
        for lane in map(INT32, range(vector.lanes)):
            position = builder.extract_element(values[1], lane)
            pointer = address(context, builder, one, [values[0], position], 1)
            value = builder.extract_element(builder.load(pointer, align=4), INT32(0))
            found = builder.insert_element(found, value, lane)
        return found

    return vector(array, positions), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for the cache line of `array[index]` ahead of its use."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = address(context, builder, signature, values, 1)
        pointer = builder.bitcast(pointer, cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, *map(INT32, (0, 3, 1)))

    return types.void(array, index), generate


@intrinsic
def zeros(_: Any) -> Any:
    vector = Vector(types.float32, LANES)
    return vector(), lambda *_: vector.in_llvm(None)


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    """A vector of the same kind as `like`, with `value` in every lane."""
    return like(like, value), lambda c, builder, _, args: broadcast(
        c, builder, args[1], value, like
    )


@intrinsic
def width(_: Any, vector: Any) -> Any:
    return types.intp(vector), lambda *_: cgutils.intp_t(vector.lanes)


def _conversion(value: Any, source: Any, dtype: Any, instruction: str) -> Any:
    result = Vector(dtype, value.lanes) if isinstance(value, Vector) else dtype

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return getattr(builder, instruction)(values[0], context.get_value_type(result))

    return result(value if isinstance(value, Vector) else source), generate


@intrinsic
def floats(_: Any, value: Any) -> Any:
    """Like the four conversions after it, this takes a vector or a scalar."""
    return _conversion(value, types.int32, types.float32, "sitofp")


@intrinsic
def truncated(_: Any, value: Any) -> Any:
    return _conversion(value, types.float32, types.int32, "fptosi")


@intrinsic
def bits_of(_: Any, value: Any) -> Any:
    return _conversion(value, types.float32, types.int32, "bitcast")


@intrinsic
def from_bits(_: Any, value: Any) -> Any:
    return _conversion(value, types.int32, types.float32, "bitcast")


@intrinsic
def scaled_plus(_: Any, counts: Any, slope: Any, offset: Any) -> Any:
    """counts * slope + offset. The slope is 0 or a power of two, so fusing changes no result."""
    vector = counts.floats

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = zip(values[1:], (slope, offset), strict=True)
        scalars = [broadcast(context, builder, *each, vector) for each in given]
        name = f"llvm.fmuladd.v{vector.lanes}f32"
        converted = values[0] if counts == vector else builder.sitofp(values[0], vector.in_llvm)
        return call(builder, name, vector.in_llvm, converted, *scalars)

    return vector(counts, slope, offset), generate


@intrinsic
def fused(_: Any, vector: Any, factor: Any, term: Any) -> Any:
    """vector * factor + term, rounded once, even by a processor with no instruction for that."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = zip(values[1:], (factor, term), strict=True)
        others = [broadcast(context, builder, *each, vector) for each in given]
        return call(builder, f"llvm.fma.v{vector.lanes}f32", vector.in_llvm, values[0], *others)

    return vector(vector.floats, factor, term), generate


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pair = values[0], broadcast(context, builder, values[1], right, left)
        compare = builder.fcmp_ordered if left == left.floats else builder.icmp_signed
        return builder.select(compare(">", *pair), *pair)

    return left(left, right), generate


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pair = values[0], broadcast(context, builder, values[1], right, left)
        return builder.select(builder.icmp_signed("<", *pair), *pair)

    return left(left.ints, right), generate


@intrinsic
def where(_: Any, flags: Any, first: Any, second: Any) -> Any:
    """`first` in the lanes where `flags` is not 0. Either choice may be a scalar."""
    kinds = [getattr(each, "dtype", each) for each in (first, second)]
    vector = flags.floats if any(each in types.real_domain for each in kinds) else flags.ints

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given = zip(values[1:], (first, second), strict=True)
        choices = [broadcast(context, builder, *each, vector) for each in given]
        return builder.select(builder.icmp_signed("!=", values[0], values[0].type(None)), *choices)

    return vector(flags.ints, first, second), generate


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        how, kind = ("fmax", "f") if vector == vector.floats else ("smax", "i")
        name = f"llvm.vector.reduce.{how}.v{vector.lanes}{kind}{vector.dtype.bitwidth}"
        return call(builder, name, values[0].type.element, values[0])

    return vector.dtype(vector), generate


@intrinsic
def split_exponent(_: Any, vector: Any) -> Any:
    """Positive floats as mantissas in [1, 2) and integer powers of two. 0 becomes 2^-127."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], vector.ints.in_llvm)
        biased = builder.lshr(bits, _constant(bits, _MANTISSA_BITS))
        fraction = builder.and_(bits, _constant(bits, (1 << _MANTISSA_BITS) - 1))
        mantissa = builder.or_(fraction, _constant(bits, _EXPONENT_BIAS << _MANTISSA_BITS))
        exponent = builder.sub(biased, _constant(bits, _EXPONENT_BIAS))
        parts = [builder.bitcast(mantissa, vector.in_llvm), exponent]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.Tuple([vector, vector.ints])(vector.floats), generate


@intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """For exponents of at most 127. Negligible powers become 0, so that no product is subnormal."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        (given,) = values
        biased = builder.add(given, _constant(given, _EXPONENT_BIAS))
        matters = builder.icmp_signed(">", given, _constant(given, _NEGLIGIBLE_EXPONENT))
        shifted = builder.shl(biased, _constant(given, _MANTISSA_BITS))
        bits = builder.select(matters, shifted, _constant(given, 0))
        return builder.bitcast(bits, exponents.floats.in_llvm)

    return exponents.floats(exponents.ints), generate


@intrinsic
def at_most(_: Any, left: Any, right: Any) -> Any:
    """1 in the lanes where `left <= right`, and 0 in the others."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pair = values[0], broadcast(context, builder, values[1], right, left)
        return builder.zext(builder.fcmp_ordered("<=", *pair), left.ints.in_llvm)

    return left.ints(left.floats, right), generate


@intrinsic
def equal(_: Any, vector: Any, value: Any) -> Any:
    """1 in the lanes that hold this integer, and 0 in the others."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        wanted = broadcast(context, builder, values[1], value, vector)
        return builder.zext(builder.icmp_signed("==", values[0], wanted), vector.in_llvm)

    return vector(vector.ints, value), generate


@intrinsic
def first_lane(_: Any, flags: Any) -> Any:
    """The first lane that is not 0, or else the vector's width."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        is_set = builder.icmp_signed("!=", values[0], _constant(values[0], 0))
        return _first_true(builder, is_set, flags.lanes)

    return types.intp(flags.ints), generate


@intrinsic
def set_lanes(_: Any, flags: Any) -> Any:
    """A bit for each lane that is not 0."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        is_set = builder.icmp_signed("!=", values[0], _constant(values[0], 0))
        return builder.zext(builder.bitcast(is_set, ir.IntType(flags.lanes)), cgutils.intp_t)

    return types.intp(flags.ints), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(prefix_sums(builder, values[0]), INT32(vector.lanes - 1))

    return types.float32(vector.floats), generate


@intrinsic
def lane(_: Any, vector: Any, position: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, types.intp), generate


@intrinsic
def choose_lane(_: Any, weights: Any, uniform: Any) -> Any:
    """A lane drawn in proportion to its weight, by a prefix sum in the register."""
    last = weights.lanes - 1

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        prefix = prefix_sums(builder, values[0])
        total = shuffle(builder, prefix, prefix, [last] * weights.lanes)
        fraction = broadcast(context, builder, values[1], types.float32, weights)
        passed = builder.fcmp_ordered(">", prefix, builder.fmul(total, fraction))
        return _first_true(builder, passed, last)

    return types.intp(weights.floats, types.float32), generate
