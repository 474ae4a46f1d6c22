"""Vectors that hold several chains side by side.

A *narrow* vector has one lane for each chain. A *wide* one has `LANES` topics of the first chain,
then those of the second, and so on. A *woven* one has a narrow vector for each of `WOVEN` topics.
No instruction here mixes two chains' lanes.

The functions that touch memory do so once for each chain. Their target is an array, or a tuple with
one for each chain. A member of their index is a number, or a narrow vector of each chain's own.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from .draws import FIRST_MIXER, SECOND_MIXER, STRIDE
from .vector_type import INT32, Vector, address_in, call, members, shuffle
from .vectors import LANES, prefix_sums

WOVEN = 4  # topics in a woven vector


def _num_chains(target: Any, index: Any) -> int:
    if isinstance(target, types.UniTuple):
        return len(target)
    given = index if isinstance(index, types.BaseTuple) else [index]
    return next(each.lanes for each in given if isinstance(each, Vector))


def _stored_type(target: Any) -> Any:
    return (target.dtype if isinstance(target, types.UniTuple) else target).dtype


def _pointers(context: Any, builder: Any, signature: Any, values: Any, lanes: int) -> list[Any]:
    target, index = signature.args[:2]
    arrays, given = members(builder, values[0], target), members(builder, values[1], index)
    # They all have one shape. Saying so lets them share the arithmetic of an address.
    first = context.make_array(arrays[0][1])(context, builder, arrays[0][0])
    for number, (value, kind) in enumerate(arrays):
        own = context.make_array(kind)(context, builder, value)
        own.shape = first.shape
        arrays[number] = own._getvalue(), kind
    return [
        address_in(
            context,
            builder,
            *arrays[chain % len(arrays)],
            [
                (builder.extract_element(value, INT32(chain)), types.uint32)
                if isinstance(kind, Vector)
                else (value, kind)
                for value, kind in given
            ],
            lanes,
        )
        for chain in range(_num_chains(target, index))
    ]


def _joined(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        order = list(range(2 * parts[0].type.count))
        parts = [shuffle(builder, parts[n], parts[n + 1], order) for n in range(0, len(parts), 2)]
    return parts[0]


def _part(builder: Any, vector: Any, chain: int, lanes: int, like: Any) -> Any:
    part = shuffle(builder, vector, vector, list(range(chain * lanes, (chain + 1) * lanes)))
    return part if part.type == like else builder.trunc(part, like)


def _reading(target: Any, index: Any, lanes: int) -> Any:
    """Narrower integers are taken to have no sign."""
    dtype = types.float32 if _stored_type(target) == types.float32 else types.int32
    vector = Vector(dtype, lanes * _num_chains(target, index))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _pointers(context, builder, signature, values, lanes)
        found = _joined(builder, [builder.load(each, align=1) for each in pointers])
        return found if found.type == vector.in_llvm else builder.zext(found, vector.in_llvm)

    return vector(target, index), generate


def _writing(target: Any, index: Any, vector: Any, lanes: int, adds: bool) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for chain, pointer in enumerate(_pointers(context, builder, signature, values, lanes)):
            part = _part(builder, values[2], chain, lanes, pointer.type.pointee)
            part = builder.add(builder.load(pointer, align=1), part) if adds else part
            builder.store(part, pointer, align=1)

    is_sound = vector.lanes == lanes * _num_chains(target, index)
    return (types.void(target, index, vector), generate) if is_sound else None


@intrinsic
def load_each(_: Any, target: Any, index: Any) -> Any:
    """A wide vector of the topics from `index` on."""
    return _reading(target, index, LANES)


@intrinsic
def store_each(_: Any, target: Any, index: Any, wide: Any) -> Any:
    return _writing(target, index, wide, LANES, adds=False)


@intrinsic
def pick(_: Any, target: Any, index: Any) -> Any:
    """A narrow vector of the values at `index`."""
    return _reading(target, index, 1)


@intrinsic
def put(_: Any, target: Any, index: Any, narrow: Any) -> Any:
    return _writing(target, index, narrow, 1, adds=False)


@intrinsic
def add_to(_: Any, target: Any, index: Any, narrow: Any) -> Any:
    return _writing(target, index, narrow, 1, adds=True)


@intrinsic
def prefetch_each(_: Any, target: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for pointer in _pointers(context, builder, signature, values, 1):
            start = builder.bitcast(pointer, cgutils.voidptr_t)
            call(builder, "llvm.prefetch.p0", ir.VoidType(), start, *map(INT32, (0, 3, 1)))

    return types.void(target, index), generate


@intrinsic
def chain_numbers(_: Any, arrays: Any) -> Any:
    """The narrow vector 0, 1, and so on, for a tuple with an array for each chain."""
    vector = Vector(types.int32, len(arrays))
    return vector(arrays), lambda *_: vector.in_llvm(list(range(len(arrays))))


@intrinsic
def topic_numbers(_: Any, narrow: Any) -> Any:
    """The wide vector of each chain's first topics."""
    vector = Vector(types.int32, LANES * narrow.lanes)
    return vector(narrow), lambda *_: vector.in_llvm(list(range(LANES)) * narrow.lanes)


@intrinsic
def spread(_: Any, narrow: Any) -> Any:
    """A wide vector with each chain's value in all its lanes."""
    order = [lane // LANES for lane in range(LANES * narrow.lanes)]

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return shuffle(builder, values[0], values[0], order)

    return Vector(narrow.dtype, len(order))(narrow), generate


def _narrowing(wide: Any, gather: Callable[[Any, Any], Any]) -> Any:
    """`gather` must leave each chain's result in its last lane."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        found = gather(builder, values[0])
        return shuffle(builder, found, found, list(range(LANES - 1, wide.lanes, LANES)))

    return Vector(wide.dtype, wide.lanes // LANES)(wide), generate


@intrinsic
def total_of_each(_: Any, wide: Any) -> Any:
    """It equals the last of `running_sums`."""
    return _narrowing(wide.floats, lambda builder, value: prefix_sums(builder, value, LANES))


@intrinsic
def largest_of_each(_: Any, wide: Any) -> Any:
    def gather(builder: Any, value: Any) -> Any:
        for step in (1, 2, 4):
            other = shuffle(builder, value, value, [lane ^ step for lane in range(wide.lanes)])
            value = builder.select(builder.icmp_signed(">", value, other), value, other)
        return value

    return _narrowing(wide.ints, gather)


@intrinsic
def running_sums(_: Any, wide: Any) -> Any:
    """Over each chain's lanes. They never fall."""
    return wide(wide.floats), lambda _, builder, __, values: prefix_sums(builder, values[0], LANES)


@intrinsic
def uniform_pair(_: Any, keys: Any, counter: Any, narrow: Any) -> Any:
    """Two narrow vectors in [0, 1), from the halves of each chain's `random_bits(key, counter)`."""
    count, vector = narrow.lanes, narrow.floats
    bits_type = ir.VectorType(ir.IntType(64), count)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def all_of(value: int) -> Any:
            return bits_type([value] * count)

        first = [(cgutils.intp_t(0), types.intp)]
        own = builder.load(address_in(context, builder, values[0], keys, first, count), align=1)
        step = builder.mul(values[1], values[1].type(STRIDE))
        step = builder.insert_element(bits_type(None), step, INT32(0))
        bits = builder.add(own, shuffle(builder, step, step, [0] * count))
        for shift, mixer in ((30, FIRST_MIXER), (27, SECOND_MIXER)):
            bits = builder.mul(builder.xor(bits, builder.lshr(bits, all_of(shift))), all_of(mixer))
        bits = builder.xor(bits, builder.lshr(bits, all_of(31)))
        halves = builder.lshr(bits, all_of(40)), builder.and_(bits, all_of(0xFFFFFF))
        whole = (
            builder.sitofp(builder.trunc(h, narrow.ints.in_llvm), vector.in_llvm) for h in halves
        )
        shares = [builder.fmul(each, vector.in_llvm([2.0**-24] * count)) for each in whole]
        return context.make_tuple(builder, signature.return_type, shares)

    return types.UniTuple(vector, 2)(keys, types.int64, narrow), generate


@intrinsic
def tiled(_: Any, narrow: Any) -> Any:
    """`WOVEN` copies of a narrow vector, end to end."""
    order = list(range(narrow.lanes)) * WOVEN

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return shuffle(builder, values[0], values[0], order)

    return Vector(narrow.dtype, len(order))(narrow), generate


@intrinsic
def tiles_of(_: Any, woven: Any) -> Any:
    """The narrow vectors that lie end to end in this one."""
    narrow = Vector(woven.dtype, woven.lanes // WOVEN)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [_part(builder, values[0], n, narrow.lanes, narrow.in_llvm) for n in range(WOVEN)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(narrow, WOVEN)(woven), generate
